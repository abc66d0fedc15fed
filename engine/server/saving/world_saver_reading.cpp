// From the store back to the world.
#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/server/saving/restorer.hpp"
#include "engine/server/saving/world_saver.hpp"

namespace throng::server {

template <class Belongs>
void WorldSaver::bring_up_to_date(std::vector<StoredActor>& stored, Belongs belongs) const {
  std::erase_if(stored, [&](const StoredActor& actor) { return unwritten_.contains(actor.id); });
  const auto first_unwritten = std::ssize(stored);
  for (const auto& [id, unwritten] : unwritten_) {
    if (!unwritten.change.record.empty() && belongs(unwritten.change)) {
      stored.push_back(unwritten.change);
    }
  }
  std::ranges::sort(stored.begin() + first_unwritten, stored.end(), {}, &StoredActor::id);
  std::erase_if(stored, [&](const StoredActor& actor) { return saving_.lasting.holds(actor.id); });
}

void WorldSaver::enter_level(std::string_view name, StoredLevel stored) {
  level_ = name;
  gone_keys_ = {stored.gone_keys.begin(), stored.gone_keys.end()};
  for (const auto& [place, unwritten] : unwritten_keys_) {
    if (place.first == level_ && unwritten.change) {
      gone_keys_.insert(place.second);
    } else if (place.first == level_) {
      gone_keys_.erase(place.second);
    }
  }
  unplaced_.clear();
  bring_up_to_date(stored.actors, [&](const StoredActor& actor) {
    return actor.user.empty() && actor.level == level_;
  });
  restore(stored.actors, {});
}

void WorldSaver::read_user(std::string user, UserReader reader) {
  user_reads_.push_back({.user_id = std::move(user)});
  user_readers_.push_back(std::move(reader));
}

std::vector<PlayerManager::Fetch> WorldSaver::take_fetches() {
  std::vector fetches = players_.take_fetches();
  std::ranges::move(user_reads_, std::back_inserter(fetches));
  user_reads_.clear();
  return fetches;
}

void WorldSaver::on_fetched(const PlayerManager::Fetch& fetch,
                            std::optional<std::vector<StoredActor>> stored) {
  if (fetch.player ? !players_.awaits(fetch) : user_readers_.empty()) {
    return;
  }
  if (stored) {
    bring_up_to_date(*stored,
                     [&](const StoredActor& actor) { return actor.user == fetch.user_id; });
  }
  if (!fetch.player) {
    const UserReader reader = std::move(user_readers_.front());
    user_readers_.pop_front();
    reader(std::move(stored));
    return;
  }
  const Player& player = players_.players()[fetch.player];
  // A user whose actors cannot be read must not be taken for a new one.
  if (stored && restore(*stored, {fetch.player, player.connection, player.seat})) {
    players_.on_fetched(fetch);
  } else {
    players_.dismiss(fetch.player, CloseReason::join_refused,
                     "the server cannot read what it has saved for this player");
  }
}

bool WorldSaver::restore_placed(ActorId actor, std::uint64_t key) {
  const std::string& class_name = world_.actors().layout_of(actor.slot).name;
  for (auto [next, end] = unplaced_.equal_range(key); next != end; ++next) {
    const StoredActor& first = next->second.front();
    const std::optional saved = read_record(wire::as_bytes(first.record), saving_.shapes);
    if (!saved || saving_.lasting.holds(first.id)) {
      continue;
    }
    if (const std::string& saved_name = saving_.shapes[saved->shape].name;
        saved_name != class_name) {
      std::string line = "key " + std::to_string(key) + " is placed as a \"" + class_name;
      options_.log(LogLevel::warning,
                   line.append("\", so its \"").append(saved_name).append("\" stays saved"));
      continue;
    }
    std::vector stored = std::move(unplaced_.extract(next).mapped());
    std::erase_if(stored, [&](const StoredActor& one) { return saving_.lasting.holds(one.id); });
    return restore(stored, {}, actor);
  }
  return false;
}

bool WorldSaver::restore(std::span<const StoredActor> stored, const Owner& owner, ActorId placed) {
  std::vector<SavedActor> actors;
  std::vector<const StoredActor*> sources;
  actors.reserve(stored.size());
  for (const StoredActor& one : stored) {
    if (std::optional saved = read_record(wire::as_bytes(one.record), saving_.shapes);
        saved && saved->id == one.id && !saved->passing) {
      actors.push_back(std::move(*saved));
      sources.push_back(&one);
    } else {
      options_.log(LogLevel::error,
                   "the record of actor " + to_string(one.id) + " is malformed, and stays saved");
    }
  }
  const bool whole = actors.size() == stored.size();
  if (!whole && owner.player) {
    return false;
  }

  Restorer restorer(saving_, owner, clock_ms());
  const std::vector held = restorer.hold_back(actors, !placed && !owner.player);
  std::vector<const SavedActor*> fitting;
  std::unordered_map<std::size_t, std::vector<StoredActor>> groups;
  for (std::size_t index = 0; index < actors.size(); ++index) {
    if (const std::size_t holder = held[index]; holder == Restorer::not_held) {
      fitting.push_back(&actors[index]);
    } else if (actors[holder].placed_key != 0) {
      std::vector<StoredActor>& group = groups[holder];
      group.insert(holder == index ? group.begin() : group.end(), *sources[index]);
    }
  }
  for (auto& [holder, group] : groups) {
    unplaced_.emplace(actors[holder].placed_key, std::move(group));
  }
  for (const ActorId actor : restorer.restore(fitting, placed)) {
    world_.actor(actor.slot).saved = true;
  }
  for (const std::string& problem : restorer.problems()) {
    options_.log(LogLevel::warning, problem);
  }
  return whole;
}

}  // namespace throng::server
