#include "engine/protocol/update_format.hpp"

#include "engine/schema/value_codec.hpp"
#include "engine/wire/sequence.hpp"

namespace throng::protocol {
namespace {

constexpr unsigned message_tick_bits = 24;

void write_spawn(const SpawnHead& spawn, wire::BitBuffer& out) {
  out.write(wire::gamma(spawn.class_index));
  schema::write_actor_id(spawn.id, out);
  out.write(wire::gamma(spawn.archetype));
  out.number(spawn.placed_key);
  out.write(spawn.ownership.pack(), spawn.ownership.owned ? 6 : 1);
}

SpawnHead read_spawn(wire::BitReader& reader, const schema::Layout& layout) {
  SpawnHead spawn{.class_index = reader.gamma(),
                  .id = schema::read_actor_id(reader),
                  .archetype = reader.gamma(),
                  .placed_key = reader.number()};
  if (reader.flag()) {
    spawn.ownership = Ownership::unpack((reader.read(5) << 1U) | 1U);
  }
  reader.check(spawn.id && spawn.class_index < layout.classes.size() &&
               !layout.classes[spawn.class_index].is_subobject &&
               spawn.archetype <= layout.classes[spawn.class_index].archetypes.size());
  return spawn;
}

}  // namespace

void write_head(const UpdateHead& head, wire::BitBuffer& out) {
  const bool plain = !head.spawn && !head.parent && !head.has_subobjects;
  out.flag(!plain);
  if (plain) {
    return;
  }
  out.flag(head.spawn.has_value());
  if (head.spawn) {
    write_spawn(*head.spawn, out);
  }
  out.flag(head.parent.has_value());
  if (head.parent) {
    schema::write_actor_id(*head.parent, out);
  }
  out.flag(head.has_subobjects);
}

UpdateHead read_full_head(wire::BitReader& reader, const schema::Layout& layout) {
  UpdateHead head;
  if (reader.flag()) {
    head.spawn = read_spawn(reader, layout);
  }
  if (reader.flag()) {
    head.parent = schema::read_actor_id(reader);
  }
  head.has_subobjects = reader.flag();
  return head;
}

void write_message_head(const MessageHead& head, wire::BitBuffer& out) {
  out.write(static_cast<std::uint8_t>(head.kind), 3);
  out.write(head.tick, message_tick_bits);
}

MessageHead read_message_head(wire::BitReader& reader, Tick latest) {
  const auto kind = static_cast<ActorMessage>(reader.read(3));
  reader.check(kind <= ActorMessage::despawn);
  return {.kind = kind,
          .tick = wire::expand_past(reader.read(message_tick_bits), message_tick_bits, latest)};
}

void write_call_head(const CallHead& head, wire::BitBuffer& out) {
  out.write(wire::gamma(head.call));
  schema::write_actor_id(head.target.actor, out);
  out.number(head.target.key);
}

void write_caller(Seat seat, wire::BitBuffer& out) {
  if (seat != 0) {
    out.flag(true);
    out.number(seat);
  }
}

// Without a seat, the padding reads as a flag that is not set.
std::uint64_t read_caller(wire::BitReader& reader) {
  return reader.remaining() != 0 && reader.flag() ? reader.number() : 0;
}

CallHead read_call_head(wire::BitReader& reader, const schema::Layout& layout, bool to_server) {
  const CallHead head{
      .call = reader.gamma(),
      .target = {.actor = schema::read_actor_id(reader), .key = schema::read_number32(reader)}};
  reader.check(head.call < layout.calls.size() &&
               (layout.calls[head.call].options.to == To::server) == to_server);
  return head;
}

}  // namespace throng::protocol
