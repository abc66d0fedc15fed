#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "engine/server/players/player_manager.hpp"
#include "engine/server/saving/actor_writer.hpp"
#include "engine/server/saving/store_data.hpp"

namespace throng::server {

struct WorldSaverOptions {
  Tick ticks_between_saves = 1;
  std::uint32_t tick_rate = 1;
  std::uint64_t clock_ms = 0;  ///< That of the store's last save.
  /// Reads a level from the file, and waits for that. Throws Error.
  std::function<StoredLevel(std::string_view level)> read_level{};
  std::function<void(LogLevel, const std::string&)> log{};
};

/// The game thread's half of a store. It copies the lasting actors that change, puts away those
/// that leave, and brings back those that return. It touches no file.
///
/// Its owner calls enter_level() first. Then, between ticks, it passes each take_save() to the file
/// and answers with on_committed(), and each of take_fetches() and answers with
/// on_fetched(). The answers must come in the order in which the file did the work.
///
/// A save is the world at its closing tick, though most of it is copied earlier: an actor that is
/// edited after its copy is copied again, and the save closes only in a tick that leaves none over.
class WorldSaver {
 public:
  /// `tick` is the server's.
  WorldSaver(Saving& saving, PlayerManager& players, WorldSaverOptions options, Tick tick);

  // For its owner.

  /// Restores the level's actors. Placed ones wait for the game to place them.
  void enter_level(std::string_view name, StoredLevel stored);
  void save_within(Tick ticks) { due_at_ = std::min(due_at_, tick_ + ticks); }
  /// Between ticks: closes a save at once, whatever that costs.
  void close_save_now();
  [[nodiscard]] std::optional<WorldSave> take_save() {
    return std::exchange(closed_, std::nullopt);
  }
  void on_committed(std::uint64_t number);
  /// `stored` is nothing if the file could not be read.
  void on_fetched(const PlayerManager::Fetch& fetch,
                  std::optional<std::vector<StoredActor>> stored);
  [[nodiscard]] std::vector<PlayerManager::Fetch> take_fetches();
  [[nodiscard]] Saving& saving() { return saving_; }

  // For a cluster.

  /// Is given nothing if the file could not be read.
  using UserReader = std::function<void(std::optional<std::vector<StoredActor>>)>;

  /// Changes a note, in one transaction with the world as it is now or later. Returns the number of
  /// that save.
  std::uint64_t note(std::string key, std::string value);
  /// The number of the last save that is on the disk.
  [[nodiscard]] std::uint64_t committed() const { return committed_; }
  /// How long the file has been at work on a save.
  [[nodiscard]] Tick ticks_behind() const {
    return committed_ + 1 == open_.number ? 0 : tick_ - closed_at_;
  }
  [[nodiscard]] std::uint64_t clock_ms() const;
  /// Reads what is put away under a user who is not here.
  void read_user(std::string user, UserReader reader);
  /// No reader that read_user() has been given is called any more.
  void forget_user_readers() { user_readers_.clear(); }
  /// Takes an actor out of the store.
  void erase(LastingId id);
  /// Saves the actors, and all that goes with them, under a user whose player is on the way.
  void await(const std::string& user, std::span<const ActorId> actors);
  /// Call once they have an owner, or else with `for_good`, which puts them away.
  void end_awaiting(const std::string& user, std::span<const ActorId> actors, bool for_good);

  // For the server.

  void begin_tick(Tick tick) { tick_ = tick; }
  /// Call after LastingActors::end_tick(), before the world is encoded.
  void end_tick();
  /// Whether the store has this key of the level as gone. True only once for each.
  [[nodiscard]] bool take_gone_key(std::uint64_t key) { return gone_keys_.erase(key) != 0; }
  [[nodiscard]] bool has_unplaced(std::uint64_t key) const { return unplaced_.contains(key); }
  /// Gives an actor that has just been placed what the store has under its key. False if nothing.
  bool restore_placed(ActorId actor, std::uint64_t key);
  void on_destroy(ActorIndex index);
  /// Puts away the lasting actors that go with the player.
  void on_leave(PlayerId player);
  /// Puts away the level's lasting actors, but for those in `keep`; the caller destroys them.
  /// Returns what enter_level() needs for the next. Throws Error, and changes nothing, if that is
  /// unreadable.
  [[nodiscard]] StoredLevel leave_level(std::span<const ActorId> keep, std::string_view next);

 private:
  /// A change that the file may not have yet, and that a read of it must be corrected for.
  template <class Change>
  struct Unwritten {
    Change change{};
    std::uint64_t save = 0;
  };

  /// A player, a user who is awaited, or else the level.
  struct Keeper {
    PlayerId player{};
    std::string_view user{};

    explicit operator bool() const { return !user.empty(); }
    friend bool operator==(const Keeper&, const Keeper&) = default;
  };

  /// With whom the actor is put away.
  [[nodiscard]] Keeper keeper_of(ActorIndex index) const;
  /// Who has, or is about to have, the actor as their own.
  [[nodiscard]] Keeper owner_of(ActorIndex index) const;
  /// Puts away those of the actors, and of all below them, that the keeper has. Destroys those that
  /// no player owns.
  void put_away_kept(std::vector<ActorIndex> actors, const Keeper& keeper);
  /// Adds all that is attached to those listed, or owned by them, once each.
  void add_all_below(std::vector<ActorIndex>& list) const;
  /// Whether an actor and its parent or owner are put away together.
  [[nodiscard]] bool goes_with(ActorIndex index, Hierarchy::Tree tree) const;

  /// Queues the actors that have changed. Returns how many were not queued before.
  std::size_t queue_changes();
  void queue(ActorIndex index);
  void copy_queued(std::size_t count);
  /// The result is valid until the next call.
  StoreChange copy(ActorIndex index);
  void put_away(std::span<const ActorIndex> actors);
  void log_change(const StoreChange& change);
  void log_placed(std::uint64_t key, bool gone);
  void end_log_piece();
  void close_save();

  /// Corrects what was read from the file to what is so now. `belongs(actor)` tells the unwritten
  /// ones that the read was for.
  template <class Belongs>
  void bring_up_to_date(std::vector<StoredActor>& stored, Belongs belongs) const;
  /// False if a record is malformed. The others are restored all the same, unless they are a
  /// user's.
  bool restore(std::span<const StoredActor> stored, const Owner& owner, ActorId placed = {});

  Saving& saving_;
  World& world_;
  PlayerManager& players_;
  WorldSaverOptions options_;
  ActorWriter writer_;
  std::string level_;

  Tick first_tick_;
  Tick tick_;
  Tick due_at_;
  Tick closed_at_ = 0;
  std::size_t late_ticks_ = 0;  ///< In which the open save was due, and could not close.
  std::uint64_t committed_ = 0;
  std::vector<ActorIndex> queue_;  ///< Of changed actors.
  std::vector<bool> queued_;       ///< By actor.
  std::size_t placed_noted_ = 0;   ///< Of this tick's PlacedActors::changes().
  /// The keys of placed actors that go only since their owner has left. The next run has them
  /// again.
  std::unordered_set<std::uint64_t> left_with_player_;
  std::vector<ActorIndex> scratch_;
  wire::Encoder piece_;  ///< The end of the open save's log.
  WorldSave open_{.number = 1};
  std::optional<WorldSave> closed_;

  std::map<ActorId, std::string> awaited_;        ///< With the user who will own each.
  std::vector<PlayerManager::Fetch> user_reads_;  ///< Not yet taken. They name no player.
  std::deque<UserReader> user_readers_;

  std::unordered_map<LastingId, Unwritten<StoredActor>> unwritten_;
  std::map<std::pair<std::string, std::uint64_t>, Unwritten<bool>> unwritten_keys_;
  /// Until the game places them: the level's gone keys, and by key its placed actors, each followed
  /// by all that hangs on it.
  std::unordered_set<std::uint64_t> gone_keys_;
  std::unordered_multimap<std::uint64_t, std::vector<StoredActor>> unplaced_;
};

}  // namespace throng::server
