#include "engine/recording/tick_recorder.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "engine/protocol/update_format.hpp"
#include "engine/schema/description.hpp"
#include "engine/schema/value_codec.hpp"
#include "engine/server/connections/connection.hpp"

namespace throng::recording {
namespace {

using server::Actor;
using server::Lifecycle;
using server::ObjectStore;

// What a checkpoint may add to one tick.
constexpr std::size_t actors_per_tick = 4096;
constexpr std::size_t actor_bytes_per_tick = std::size_t{256} * 1024;
constexpr std::size_t entries_per_tick = 256;

}  // namespace

GameRecord describe_game(server::ServerInternals internals) {
  const ServerConfig& config = internals.config();
  return {.game_version = config.server.game_version,
          .tick_rate = config.server.tick_rate,
          .bytes_per_second = config.connection.bytes_per_second,
          .server_message_bytes = config.limits.server_message_bytes,
          .reliable_queue_bytes = config.limits.reliable_queue_bytes,
          .description = std::string(wire::as_text(schema::describe(internals.world().layout())))};
}

TickRecorder::TickRecorder(server::ServerInternals internals, Tick checkpoint_ticks)
    : internals_(internals),
      world_(internals.world()),
      checkpoint_ticks_(checkpoint_ticks),
      assets_{.written = internals.assets().count()},
      travels_(internals.travels()) {}

BlockHead TickRecorder::write_tick(wire::BitBuffer& out) {
  out_ = &out;
  tick_ = internals_.tick();
  next_slot_ = 0;
  positions_.resize(world_.actors().index_limit());
  const bool opens =
      !in_checkpoint_ && (!checkpoint_opened_ || tick_ >= *checkpoint_opened_ + checkpoint_ticks_);
  if (opens) {
    checkpoint_opened_ = tick_;
    in_checkpoint_ = true;
    restated_ = 0;
  }

  write_server(opens);
  write_players(opens);
  const bool has_assets =
      write_list(assets_, internals_.assets().count(), opens, [&](std::size_t index) {
        const AssetId asset{static_cast<std::uint32_t>(index + 1)};
        begin(Record::asset);
        pack(AssetRecord{asset.number, std::string(internals_.assets().name(asset))}, out);
      });
  const bool has_gone = write_placed(opens);
  write_changes();
  write_calls();
  const bool closes = in_checkpoint_ && restate_actors() && has_assets && has_gone;
  in_checkpoint_ = in_checkpoint_ && !closes;
  begin(Record::stop);
  return {.opens_checkpoint = opens, .closes_checkpoint = closes, .tick = tick_};
}

void TickRecorder::begin(Record kind) {
  out_->write(wire::gamma(static_cast<std::uint8_t>(kind)));
}

void TickRecorder::begin(Record kind, ActorIndex actor) {
  begin(kind);
  out_->number(wire::zigzag(std::int64_t{actor} - std::exchange(next_slot_, actor + 1)));
}

void TickRecorder::write_server(bool all) {
  const bool travelled = std::exchange(travels_, internals_.travels()) != internals_.travels();
  if (travelled || all) {
    begin(Record::level);
    pack(LevelRecord{travels_, std::string(internals_.level())}, *out_);
  }
  if (std::exchange(policy_revision_, internals_.policy_changes()) != internals_.policy_changes() ||
      all) {
    begin(Record::policy);
    pack(PolicyRecord{policy_revision_, internals_.config().policy}, *out_);
    SharesRecord capped;
    for (const auto& [name, rules] : internals_.config().policy.classes) {
      if (rules.max_share < 1) {
        capped.shares[name] = rules.max_share;
      }
    }
    if (!capped.shares.empty()) {
      begin(Record::shares);
      pack(capped, *out_);
    }
  }
}

void TickRecorder::write_players(bool all) {
  const std::vector<server::Player>& players = internals_.players().all();
  const auto plays = [&](std::size_t slot) {
    return players[slot].stage == server::Player::Stage::joined;
  };
  players_.resize(players.size());
  // First the numbers, since one player's record may name another.
  for (std::size_t slot = 0; slot < players.size(); ++slot) {
    SeenPlayer& seen = players_[slot];
    const bool same = seen.generation == players[slot].generation;
    if (seen.revision && !(same && plays(slot))) {
      begin(Record::left);
      out_->number(seen.number);
      seen.revision.reset();
    }
    if (!same && players[slot].stage != server::Player::Stage::free) {
      seen = {.generation = players[slot].generation, .number = ++last_number_};
    }
  }
  for (std::size_t slot = 0; slot < players.size(); ++slot) {
    SeenPlayer& seen = players_[slot];
    if (plays(slot) && (follow_viewpoints(players[slot], seen) || all ||
                        seen.revision != players[slot].viewer_settings_revision)) {
      seen.revision = players[slot].viewer_settings_revision;
      write_player(players[slot], seen);
    }
  }
}

bool TickRecorder::follow_viewpoints(const server::Player& player, SeenPlayer& seen) {
  const std::vector<Viewpoint>& viewpoints = player.viewer_settings.viewpoints;
  seen.viewpoints.resize(viewpoints.size());
  bool changed = false;
  for (std::size_t index = 0; index < viewpoints.size(); ++index) {
    const Viewpoint& viewpoint = viewpoints[index];
    SeenViewpoint& last = seen.viewpoints[index];
    const Actor* actor = world_.find(viewpoint.actor);
    if (!viewpoint.actor) {
      last = {};
    } else if (actor != nullptr && actor->lifecycle != Lifecycle::torn_off) {
      const Vec3 at = world_.graph().position(viewpoint.actor.slot);
      const Vec3 offset = viewpoint.position;
      last = {.position = Vec3{at.x + offset.x, at.y + offset.y, at.z + offset.z}};
    } else {
      const std::span live = viewpoints_of(player);
      const std::optional position = index < live.size() ? live[index].position : last.position;
      changed = changed || !last.actor_gone || position != last.position;
      last = {.position = position, .actor_gone = true};
    }
  }
  return changed;
}

std::span<const relevancy::WorldViewpoint> TickRecorder::viewpoints_of(
    const server::Player& player) {
  const server::Players& players = internals_.players();
  const server::Peer& peer = internals_.peer(player);
  // A connection's viewpoints are those of each of its players in seat order.
  std::span<const relevancy::WorldViewpoint> viewpoints = peer.replicator.viewer().viewpoints;
  for (const PlayerId id : peer.seats) {
    if (!id || players[id].stage != server::Player::Stage::joined) {
      continue;
    }
    const server::Player* target = players.find_present(players[id].viewer_settings.spectating);
    const server::Player& viewing_player = target != nullptr ? *target : players[id];
    if (&viewing_player == &player) {
      return viewpoints;
    }
    const server::ViewerSettings& viewer_settings = viewing_player.viewer_settings;
    const Actor* pawn = world_.find(viewer_settings.possessed);
    const bool has_one = viewer_settings.point || viewer_settings.last_possessed_position ||
                         (pawn != nullptr && world_.layout().classes[pawn->class_index].position);
    const std::size_t count =
        std::max<std::size_t>(viewer_settings.viewpoints.size(), has_one ? 1 : 0);
    viewpoints = viewpoints.subspan(std::min(count, viewpoints.size()));
  }
  return {};
}

void TickRecorder::write_player(const server::Player& player, const SeenPlayer& seen) {
  const server::ViewerSettings& viewer_settings = player.viewer_settings;
  player_.number = seen.number;
  player_.connection = player.connection;
  player_.possessed = viewer_settings.possessed;
  player_.point =
      viewer_settings.point ? viewer_settings.point : viewer_settings.last_possessed_position;
  player_.viewpoints = viewer_settings.viewpoints;
  for (std::size_t index = 0; index < seen.viewpoints.size(); ++index) {
    if (const SeenViewpoint& viewpoint = seen.viewpoints[index];
        viewpoint.actor_gone && viewpoint.position) {
      player_.viewpoints[index].actor = {};
      player_.viewpoints[index].position = *viewpoint.position;
    }
  }
  player_.team = viewer_settings.team;
  player_.groups = viewer_settings.groups;
  player_.shown = viewer_settings.shown.list();
  player_.hidden = viewer_settings.hidden.list();
  player_.paused = viewer_settings.paused.list();
  player_.spectating = number_of(viewer_settings.spectating);
  begin(Record::player);
  pack(player_, *out_);
  if (viewer_settings.space != 0) {
    begin(Record::player_space);
    out_->number(seen.number);
    out_->number(viewer_settings.space);
  }
}

template <class Write>
bool TickRecorder::write_list(Progress& progress, std::size_t size, bool restart, Write write) {
  if (restart) {
    progress = {.written = progress.written, .to_restate = progress.written};
  }
  const std::size_t end = std::min(progress.to_restate, progress.restated + entries_per_tick);
  while (progress.restated < end) {
    write(progress.restated++);
  }
  while (progress.written < size) {
    write(progress.written++);
  }
  return progress.restated == progress.to_restate;
}

bool TickRecorder::write_placed(bool restart) {
  for (const server::PlacedActors::Change& change : world_.placed().changes()) {
    begin(change.gone ? Record::placed_gone : Record::placed_back);
    out_->number(change.key);
  }
  next_gone_key_ = restart ? 0 : next_gone_key_;
  const std::set<std::uint64_t>& gone = world_.placed().gone();
  auto next = next_gone_key_ ? gone.lower_bound(*next_gone_key_) : gone.end();
  for (std::size_t count = 0; next != gone.end() && count < entries_per_tick; ++count) {
    begin(Record::placed_gone);
    out_->number(*next++);
  }
  next_gone_key_ = next == gone.end() ? std::nullopt : std::optional(*next);
  return !next_gone_key_;
}

void TickRecorder::write_space(ActorIndex index) {
  if (const std::uint32_t space = world_.graph().settings(index).space; space != 0) {
    begin(Record::space, index);
    out_->number(space);
  }
}

void TickRecorder::write_changes() {
  for (const ActorIndex index : world_.encoder().encoded()) {
    if (world_.actor(index).spawned_at == tick_) {
      write_actor(index);
    } else if (world_.encoder().shared()[index].changed == tick_) {
      write_update(index);
    }
  }
  // Whatever changes an actor's settings, or ends the actor, lists it in the tick's changes.
  for (const ActorIndex index : world_.changes().actors()) {
    const Actor& actor = world_.actor(index);
    if (actor.lifecycle >= Lifecycle::torn_off) {
      continue;
    }
    if (actor.spawned_at != tick_) {
      begin(Record::settings, index);
      write_settings(index);
      write_space(index);
    }
    if ((world_.changes().flags(index) & server::TickChanges::forced) != 0) {
      begin(Record::forced, index);
    }
    if (actor.lifecycle != Lifecycle::replicated) {
      begin(actor.torn ? Record::torn_off : Record::destroyed, index);
    }
  }
}

// | slot | call:gamma | subobject key:number | size:number | that many bits of arguments |
// A broadcast has no slot.
void TickRecorder::write_calls() {
  const server::TickChanges& changes = world_.changes();
  for (const std::span calls : {changes.calls(), changes.broadcasts()}) {
    for (const server::QueuedCall& call : calls) {
      wire::BitReader reader(changes.bytes(call));
      static_cast<void>(protocol::read_message_head(reader, tick_));
      const SubobjectId target = protocol::read_call_head(reader, world_.layout(), false).target;
      target.actor ? begin(Record::call, target.actor.slot) : begin(Record::broadcast);
      out_->write(wire::gamma(call.call));
      out_->number(target.key);
      out_->number(reader.remaining());
      wire::copy_bits(reader, reader.remaining(), *out_);
    }
  }
}

bool TickRecorder::restate_actors() {
  const std::size_t most_bits = out_->size() + (8 * actor_bytes_per_tick);
  for (std::size_t passed = 0; restated_ < world_.actors().index_limit() &&
                               passed < actors_per_tick && out_->size() < most_bits;
       ++restated_) {
    const Actor& actor = world_.actor(restated_);
    if (actor.lifecycle == Lifecycle::replicated && actor.spawned_at < *checkpoint_opened_) {
      write_actor(restated_);
    }
    // Actors spawned in this tick are already written, and do not count against the limit. So a
    // world recorded from its start completes its first checkpoint in one tick.
    passed += actor.spawned_at == tick_ ? 0 : 1;
  }
  return restated_ == world_.actors().index_limit();
}

// | slot | class:gamma | identity | settings | every field | parts |
void TickRecorder::write_actor(ActorIndex index) {
  const Actor& actor = world_.actor(index);
  const ObjectStore& store = *world_.actors().stores()[actor.class_index];
  begin(Record::actor, index);
  out_->write(wire::gamma(actor.class_index));
  pack(Identity{.generation = actor.generation,
                .archetype = actor.archetype,
                .placed_key = actor.extras ? actor.extras->placed_key : 0,
                .temporary = actor.temporary},
       *out_);
  write_settings(index);
  write_fields(actor.class_index, actor.row, true);
  write_parts(actor, true);
  write_space(index);
  if (store.layout().position) {
    positions_[index] = store.track(actor.row).steps();
  }
}

// | slot | class:gamma | for each field | changed:1 | value | | has parts:1 | parts |
void TickRecorder::write_update(ActorIndex index) {
  const Actor& actor = world_.actor(index);
  const ObjectStore& store = *world_.actors().stores()[actor.class_index];
  begin(Record::update, index);
  out_->write(wire::gamma(actor.class_index));
  for (std::size_t field = 0; field < store.layout().fields.size(); ++field) {
    const bool changed = store.changed(actor.row, field) == tick_;
    out_->flag(changed);
    if (changed && field == store.layout().position) {
      write_position(index);
    } else if (changed) {
      store.write_value(actor.row, field, *out_);
    }
  }
  const bool has_parts = actor.extras && actor.extras->subobjects.changed() == tick_;
  out_->flag(has_parts);
  if (has_parts) {
    write_parts(actor, false);
  }
}

void TickRecorder::write_fields(std::uint32_t class_index, std::uint32_t row, bool whole) {
  const ObjectStore& store = *world_.actors().stores()[class_index];
  for (std::size_t field = 0; field < store.layout().fields.size(); ++field) {
    const bool present = whole || store.changed(row, field) == tick_;
    if (!whole) {
      out_->flag(present);
    }
    if (present) {
      store.write_value(row, field, *out_);
    }
  }
}

// | is a step from the last:1 | position |
void TickRecorder::write_position(ActorIndex index) {
  const Actor& actor = world_.actor(index);
  const schema::Steps& now = world_.actors().stores()[actor.class_index]->track(actor.row).steps();
  const schema::Steps before = std::exchange(positions_[index], now);
  const schema::Steps step{now[0] - before[0], now[1] - before[1], now[2] - before[2]};
  const bool fits =
      std::max({std::abs(step[0]), std::abs(step[1]), std::abs(step[2])}) <= schema::max_steps;
  out_->flag(fits);
  schema::write_position(fits ? step : now, *out_);
}

// For each subobject: | 1 | key:number | class:gamma | whole:1 | parent:number, needs:number, if
// whole | fields |. After the last: | 0 |
void TickRecorder::write_parts(const Actor& actor, bool whole) {
  using Parts = std::span<const server::Subobject>;
  for (const auto& part : actor.extras ? actor.extras->subobjects.all() : Parts()) {
    const bool whole_part = whole || part.spawned_at == tick_;
    out_->flag(true);
    out_->number(part.key);
    out_->write(wire::gamma(part.class_index));
    out_->flag(whole_part);
    if (whole_part) {
      out_->number(part.parent);
      out_->number(part.needs);
    }
    write_fields(part.class_index, part.row, whole_part);
  }
  out_->flag(false);
}

void TickRecorder::write_settings(ActorIndex index) {
  const Actor& actor = world_.actor(index);
  const relevancy::Actor& in_graph = world_.graph().settings(index);
  settings_.owner = number_of(actor.owner.player);
  settings_.possessed = actor.owner.possessed;
  settings_.team = actor.team;
  settings_.group = in_graph.group;
  settings_.parent = world_.actors().id(in_graph.parent);
  settings_.dependency = world_.actors().id(in_graph.dependency);
  settings_.cull_distance = in_graph.cull_distance;
  settings_.priority = in_graph.priority;
  settings_.switches = actor.extras ? actor.extras->switches : 0;
  settings_.members.clear();
  if (actor.extras) {
    for (const server::Extras::Member& member : actor.extras->members) {
      settings_.members.push_back({.player = number_of(member.player), .sets = member.sets});
    }
  }
  pack(settings_, *out_);
}

PlayerNumber TickRecorder::number_of(PlayerId player) const {
  const bool known = player && player.slot < players_.size() &&
                     players_[player.slot].generation == player.generation;
  return known ? players_[player.slot].number : 0;
}

}  // namespace throng::recording
