#include "engine/recording/recorded_world.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

#include "engine/schema/quantize.hpp"
#include "engine/schema/value_codec.hpp"

namespace throng::recording {
namespace {

/// Reads what TickRecorder wrote for one tick.
class TickReader {
 public:
  TickReader(const schema::Layout& layout, wire::Bytes records, RecordedWorld& recorded)
      : layout_(layout), reader_(records), recorded_(recorded) {}

  bool read() {
    while (reader_.ok()) {
      const std::uint32_t kind = reader_.gamma();
      if (kind == static_cast<std::uint32_t>(Record::stop)) {
        break;
      }
      if (reader_.check(kind <= static_cast<std::uint32_t>(Record::broadcast))) {
        read_record(static_cast<Record>(kind));
      }
    }
    return reader_.ok();
  }

 private:
  void read_record(Record kind) {
    switch (kind) {
      case Record::update:
        read_update();
        break;
      case Record::actor:
        read_actor();
        break;
      case Record::settings:
        read_settings(mark_changed(read_slot()));
        break;
      case Record::call:
        read_call(&mark_changed(read_slot()));
        break;
      case Record::broadcast:
        read_call(nullptr);
        break;
      case Record::space: {
        RecordedActor& actor = mark_changed(read_slot());
        actor.settings.space = read_space();
        break;
      }
      case Record::player_space:
        read_player_space();
        break;
      case Record::placed_back:
        recorded_.placed_gone.erase(reader_.number());
        break;
      case Record::forced:
        mark_changed(read_slot()).forced = recorded_.stamp;
        break;
      case Record::destroyed:
      case Record::torn_off:
        mark_changed(read_slot()).lifecycle =
            kind == Record::destroyed ? RecordedLifecycle::destroyed : RecordedLifecycle::torn_off;
        break;
      case Record::player: {
        const auto record = unpack<PlayerRecord>(reader_);
        recorded_.players[record.number] = {.record = record, .changed = recorded_.stamp};
        break;
      }
      case Record::left:
        recorded_.players.erase(schema::read_number32(reader_));
        break;
      case Record::asset: {
        const auto asset = unpack<AssetRecord>(reader_);
        recorded_.assets[asset.number] = asset.name;
        break;
      }
      case Record::placed_gone:
        recorded_.placed_gone.insert(reader_.number());
        break;
      case Record::level:
        read_level();
        break;
      case Record::policy:
        recorded_.policy = unpack<PolicyRecord>(reader_);
        break;
      case Record::shares:
        read_shares();
        break;
      case Record::stop:
        break;
    }
  }

  std::uint32_t read_space() {
    const std::uint32_t space = schema::read_number32(reader_);
    return reader_.check(space != std::numeric_limits<std::uint32_t>::max()) ? space : 0;
  }

  void read_player_space() {
    const auto found = recorded_.players.find(schema::read_number32(reader_));
    if (reader_.check(found != recorded_.players.end())) {
      found->second.record.space = read_space();
    }
  }

  void read_shares() {
    for (const auto& [name, share] : unpack<SharesRecord>(reader_).shares) {
      const auto found = recorded_.policy.policy.classes.find(name);
      if (reader_.check(found != recorded_.policy.policy.classes.end())) {
        found->second.max_share = share;
      }
    }
  }

  std::uint32_t read_slot() {
    const std::uint64_t slot =
        next_slot_ + static_cast<std::uint64_t>(wire::unzigzag(reader_.number()));
    reader_.check(slot < std::numeric_limits<std::uint32_t>::max());
    next_slot_ = slot + 1;
    return static_cast<std::uint32_t>(slot);
  }

  /// Reads a class index. Returns null, and fails the reader, unless the class exists and its
  /// `is_subobject` equals `subobject`.
  const schema::ClassLayout* read_class(std::uint32_t& index, bool subobject) {
    index = reader_.gamma();
    const bool sound = reader_.ok() && index < layout_.classes.size() &&
                       layout_.classes[index].is_subobject == subobject;
    return reader_.check(sound) ? &layout_.classes[index] : nullptr;
  }

  /// Lists the actor as changed, and returns it. For an unknown slot returns `unknown_actor_`, a
  /// dummy that absorbs the record.
  RecordedActor& mark_changed(std::uint32_t slot) {
    const auto found = recorded_.actors.find(slot);
    if (found == recorded_.actors.end()) {
      return unknown_actor_;
    }
    if (std::exchange(found->second.changed, recorded_.stamp) != recorded_.stamp) {
      recorded_.changed.push_back(&found->second);
    }
    return found->second;
  }

  void read_actor() {
    const std::uint32_t slot = read_slot();
    std::uint32_t class_index = 0;
    const schema::ClassLayout* layout = read_class(class_index, false);
    const auto identity = unpack<Identity>(reader_);
    if (layout == nullptr || !reader_.check(identity.archetype <= layout->archetypes.size())) {
      return;
    }
    recorded_.actors.try_emplace(slot, RecordedActor{.slot = slot,
                                                     .class_index = class_index,
                                                     .identity = identity,
                                                     .spawned_at = recorded_.stamp});
    RecordedActor& actor = mark_changed(slot);
    if (reader_.check(actor.class_index == class_index &&
                      actor.identity.generation == identity.generation)) {
      read_settings(actor);
      read_fields(*layout, actor.fields, true);
      read_parts(actor);
    }
  }

  void read_update() {
    RecordedActor& actor = mark_changed(read_slot());
    std::uint32_t class_index = 0;
    const schema::ClassLayout* layout = read_class(class_index, false);
    if (layout != nullptr &&
        reader_.check(&actor == &unknown_actor_ || actor.class_index == class_index)) {
      read_fields(*layout, actor.fields, false, &actor == &unknown_actor_);
      if (reader_.flag()) {
        read_parts(actor);
      }
    }
  }

  void read_settings(RecordedActor& actor) {
    actor.settings = unpack<ActorSettings>(reader_);
    actor.settings_changed = recorded_.stamp;
  }

  void read_fields(const schema::ClassLayout& layout, std::vector<RecordedField>& fields,
                   bool whole, bool forget = false) {
    fields.resize(layout.fields.size());
    for (std::size_t index = 0; index < fields.size() && reader_.ok(); ++index) {
      if (!whole && !reader_.flag()) {
        continue;
      }
      bits_.clear();
      if (!whole && index == layout.position && reader_.flag()) {
        read_step(fields[index], forget);
      } else {
        const wire::BitReader start = reader_;
        schema::decode(layout.fields[index], reader_, nullptr, resolver_);
        wire::copy_bits(start, reader_.ok() ? reader_.position() - start.position() : 0, bits_);
      }
      if (!(bits_ == fields[index].bits)) {
        std::swap(bits_, fields[index].bits);
        fields[index].changed = recorded_.stamp;
      }
    }
  }

  void read_step(const RecordedField& from, bool forget) {
    wire::BitReader last = from.bits.reader();
    const schema::Steps before = forget ? schema::Steps{} : schema::read_position(last);
    schema::Steps steps = schema::read_position(reader_);
    for (std::size_t axis = 0; axis < steps.size(); ++axis) {
      const std::int64_t sum = std::int64_t{before[axis]} + steps[axis];
      steps[axis] =
          reader_.check(std::abs(sum) <= schema::max_steps) ? static_cast<std::int32_t>(sum) : 0;
    }
    schema::write_position(steps, bits_);
  }

  void read_parts(RecordedActor& actor) {
    std::vector<RecordedSubobject> old = std::exchange(actor.parts, {});
    actor.subobjects_changed = recorded_.stamp;
    while (reader_.flag()) {
      RecordedSubobject part{.key = schema::read_number32(reader_)};
      const schema::ClassLayout* layout = read_class(part.class_index, true);
      const bool whole = reader_.flag();
      if (layout == nullptr ||
          !reader_.check(part.key > (actor.parts.empty() ? 0 : actor.parts.back().key))) {
        return;
      }
      const auto same = std::ranges::lower_bound(old, part.key, {}, &RecordedSubobject::key);
      if (same != old.end() && same->key == part.key && same->class_index == part.class_index) {
        part = std::move(*same);
      } else {
        reader_.check(whole || &actor == &unknown_actor_);
      }
      if (whole) {
        part.parent = schema::read_number32(reader_);
        part.needs = schema::read_number32(reader_);
      }
      read_fields(*layout, part.fields, whole);
      actor.parts.push_back(std::move(part));
    }
  }

  /// With a null `actor`, a broadcast.
  void read_call(const RecordedActor* actor) {
    RecordedCall call{.call = reader_.gamma(),
                      .target = {.actor = actor == nullptr ? ActorId{} : actor->id(),
                                 .key = schema::read_number32(reader_)}};
    const std::uint64_t size = reader_.number();
    if (!reader_.check(size <= reader_.remaining() && call.call < layout_.calls.size() &&
                       layout_.calls[call.call].options.to != To::server &&
                       (actor != nullptr || layout_.calls[call.call].can_be_broadcast()))) {
      return;
    }
    wire::copy_bits(reader_, size, call.arguments);
    reader_.skip(size);
    wire::BitReader arguments = call.arguments.reader();
    schema::decode(layout_.calls[call.call].arguments, arguments, nullptr, resolver_);
    if (reader_.check(arguments.ok()) && actor != &unknown_actor_) {
      recorded_.calls.push_back(std::move(call));
    }
  }

  void read_level() {
    const std::uint64_t travels = recorded_.level.travels;
    recorded_.level = unpack<LevelRecord>(reader_);
    if (recorded_.level.travels != travels) {
      recorded_.placed_gone.clear();
      for (auto& [slot, actor] : recorded_.actors) {
        actor.identity.placed_key = 0;
      }
    }
  }

  const schema::Layout& layout_;
  wire::BitReader reader_;
  RecordedWorld& recorded_;
  std::uint64_t next_slot_ = 0;
  schema::KeepAll resolver_;
  RecordedActor unknown_actor_;
  wire::BitBuffer bits_;
};

}  // namespace

bool RecordedWorld::apply(const schema::Layout& layout, wire::Bytes records) {
  for (const RecordedActor* actor : changed) {
    if (const std::uint32_t slot = actor->slot; actor->lifecycle != RecordedLifecycle::alive) {
      actors.erase(slot);
    }
  }
  changed.clear();
  calls.clear();
  ++stamp;
  return TickReader(layout, records, *this).read();
}

}  // namespace throng::recording
