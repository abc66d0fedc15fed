#include "engine/client/world/replica_store.hpp"

#include <algorithm>
#include <utility>

#include "engine/protocol/pose.hpp"

namespace throng::client {

void ReplicaStore::add_block(std::size_t block) {
  blocks_.resize(std::max(blocks_.size(), block + 1));
  blocks_[block] = std::make_unique<Block>();
}

bool ReplicaStore::open(std::uint32_t channel, ActorId id, const schema::ClassLayout& layout) {
  Replica& replica = (*this)[channel];
  if (replica.layout != nullptr) {
    return replica.layout == &layout && replica.id == id;
  }
  if (key_of(id) == decltype(by_id_)::reserved_key || find_open(id) != nullptr) {
    return false;
  }
  by_id_.insert(key_of(id), &replica);
  replica.layout = &layout;
  replica.id = id;
  replica.channel = channel;
  replica.user_value = 0;
  replica.ownership = {};
  replica.paused = replica.held_by_game = false;
  return true;
}

void ReplicaStore::close(Replica& replica, bool rejected) {
  std::erase(possessed_, &replica);
  if (rejected) {
    replica.stage = Replica::Stage::ignored;
  } else {
    replica.stage = Replica::Stage::awaiting_spawn;
    by_id_.erase(key_of(replica.id));
  }
}

Replica& ReplicaStore::park(Replica& replica) {
  const auto place = std::ranges::find(parked_, nullptr, &Replica::layout) - parked_.begin();
  if (place == std::ssize(parked_)) {
    parked_.push_back(std::make_unique<Replica>());
  }
  Replica& parked = *parked_[static_cast<std::size_t>(place)];
  parked.layout = std::exchange(replica.layout, nullptr);
  parked.state = std::exchange(replica.state, nullptr);
  parked.id = replica.id;
  parked.user_value = replica.user_value;
  parked.extras = std::move(replica.extras);
  parked.position = replica.position;
  parked.channel = first_parked + static_cast<std::uint32_t>(place);
  parked.stage = std::exchange(replica.stage, Replica::Stage::awaiting_spawn);
  parked.ownership = replica.ownership;
  parked.paused = replica.paused;
  parked.held_by_game = replica.held_by_game;
  parked.epoch = 1;  // The link has 0 for a channel that it lacks, so a call on it gives `gone`.
  std::ranges::replace(possessed_, &replica, &parked);
  by_id_.insert(key_of(parked.id), &parked);
  return parked;
}

void ReplicaStore::set_ownership(Replica& replica, protocol::Ownership ownership) {
  std::erase(possessed_, &replica);
  replica.ownership = ownership;
  if (ownership.possessed) {
    possessed_.push_back(&replica);
  }
}

Replica* ReplicaStore::find_open(ActorId actor) const {
  // For the cache: a game asks for its own pawn far more often than for any other actor.
  if (!possessed_.empty() && possessed_.back()->id == actor) {
    return possessed_.back();
  }
  Replica* const* found = by_id_.find(key_of(actor));
  return found == nullptr ? nullptr : *found;
}

Replica* ReplicaStore::find(ActorId actor) const {
  Replica* replica = find_open(actor);
  return replica != nullptr && replica->stage == Replica::Stage::alive ? replica : nullptr;
}

bool ReplicaStore::contains(SubobjectId target) const {
  const Replica* replica = find(target.actor);
  return replica != nullptr && (target.key == 0 || replica->find_subobject(target.key) != nullptr);
}

std::vector<ActorId> ReplicaStore::actors() const {
  std::vector<ActorId> actors;
  for_each_open([&](const Replica& replica) {
    if (replica.stage == Replica::Stage::alive) {
      actors.push_back(replica.id);
    }
  });
  return actors;
}

ActorId ReplicaStore::possessed(Seat seat) const {
  const auto found =
      std::ranges::find_if(possessed_.rbegin(), possessed_.rend(),
                           [&](const Replica* replica) { return replica->ownership.seat == seat; });
  return found == possessed_.rend() ? ActorId{} : (*found)->id;
}

std::optional<PreciseVec3> ReplicaStore::world_position(ActorId actor) const {
  protocol::Point point{};
  // Updates of different actors may arrive out of step, and then form a cycle for a moment.
  for (std::size_t depth = 0; depth <= by_id_.size(); ++depth) {
    const Replica* replica = find(actor);
    if (replica == nullptr || !replica->layout->position) {
      break;
    }
    point = protocol::to_parent_frame(*replica->layout, replica->state, point);
    actor = replica->extras ? replica->extras->parent : ActorId{};
    if (!actor) {
      return PreciseVec3{point[0], point[1], point[2]};
    }
  }
  return std::nullopt;
}

std::string_view ReplicaStore::asset_name(AssetId asset) const {
  const auto found = assets_.find(asset.number);
  return found == assets_.end() ? std::string_view() : found->second;
}

}  // namespace throng::client
