#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/server/players/viewer_updater.hpp"

namespace throng::server {

/// Something that has happened to a player, which the game is yet to be told.
struct PlayerEvent {
  enum class Kind : std::uint8_t {
    login,
    joined,
    rejoined,
    left,
    spawn_rejected,
    link_lost,
    link_resumed
  };

  Kind kind = Kind::login;
  PlayerId player{};
  CloseReason reason = CloseReason::left;
  ActorId actor{};
  std::string text{};  ///< The player's name, or the reason for a leave or a rejection.
  std::string options{};
  bool fetched = false;  ///< Of a join: the player's saved actors are back.
};

/// Takes each player from login through approval and joining to leaving. It belongs to the game's
/// thread.
///
/// A player joins, or is freed, only once the game has been told through take_event(). So a player
/// who has left still exists, and owns their actors, while the game handles the Left event.
///
/// In each tick, EventPump reports what clients say, and calls take_event() while has_events(). It
/// calls remove_left_player() once the game has handled an event. end_tick() comes last, before the
/// world is encoded.
class PlayerManager {
 public:
  /// A player who joins once their saved actors have been read.
  struct Fetch {
    PlayerId player{};
    std::string user_id{};
    std::uint64_t travels = 0;
    bool has_joined = false;  ///< Then they do not wait. See Admission::now.
  };

  PlayerManager(const ServerConfig& config, Network& network, World& world);

  // What clients say.

  void on_login(std::uint32_t connection, protocol::LoginAs login);
  /// The client has loaded the level.
  void on_join(const Peer& peer);
  /// A connection whose first player has not joined gets no time to resume.
  void on_link_changed(std::uint32_t connection, bool lost);
  void on_spawn_rejected(PlayerId player, ActorId actor, std::string text);

  // What the game is told.

  [[nodiscard]] bool has_events() const { return !events_.empty(); }
  /// Takes the oldest event, which must exist. Returns nothing if that event is the join of a
  /// player who has left since.
  [[nodiscard]] std::optional<PlayerEvent> take_event();
  /// Frees the player of the last Left event, and destroys what they own.
  void remove_left_player();
  /// Approves the logins that the game has not answered, and starts replicating to those who have
  /// joined.
  void end_tick();

  // What the game decides.

  /// False if the player must wait for a seat.
  bool approve(PlayerId id);
  /// Removes a player, who must not be leaving already. Dismissing seat 0 closes the connection.
  void dismiss(PlayerId id, CloseReason reason, std::string_view text);
  /// Ends the connection's session, and makes all its players leave. `text` is for the client, and
  /// `game_text` for the Left events.
  void close(std::uint32_t connection, CloseReason reason, std::string_view text,
             std::string_view game_text);
  void travel(std::string_view level);
  /// From now on, turns new players away with `server_stopped` and this text.
  void refuse_logins(std::string_view text);

  // What a store needs.

  /// From now on each join waits for on_fetched(), a user is in the game only once, and `put_away`
  /// runs before a player's actors are destroyed.
  void use_store(std::function<void(PlayerId)> put_away) { put_away_ = std::move(put_away); }
  [[nodiscard]] std::vector<Fetch> take_fetches() { return std::exchange(fetches_, {}); }
  /// False if the player has left, or the level has changed.
  [[nodiscard]] bool awaits(const Fetch& fetch) const {
    return players_.find_present(fetch.player) != nullptr && fetch.travels == travels_;
  }
  void on_fetched(const Fetch& fetch) {
    if (!fetch.has_joined) {
      events_.push_back(
          {.kind = PlayerEvent::Kind::joined, .player = fetch.player, .fetched = true});
    }
  }

  // What a cluster needs.

  enum class Admission : std::uint8_t {
    fetch,  ///< The player joins once their saved actors have been read.
    now,    ///< What the store may have of theirs follows later.
    wait,   ///< Until resume_join().
  };
  /// From now on `gate` is asked before each player's first join.
  void set_gate(std::function<Admission(PlayerId)> gate) { gate_ = std::move(gate); }
  /// Asks the gate again. For a player who waits, while the level is the same.
  void resume_join(PlayerId id) {
    events_.push_back({.kind = PlayerEvent::Kind::joined, .player = id});
  }
  /// Keeps a seat for the player with this Player::login_id, until they are approved or
  /// end_reservations() has reached `until`.
  void reserve_seat(const std::string& login_id, std::uint64_t until) {
    if (login_id != guest_prefix) {  // That would be anybody's.
      reserved_[login_id] = until;
    }
  }
  void end_reservations(std::uint64_t now);
  /// The seats that are neither taken nor kept.
  [[nodiscard]] std::size_t free_seats() const;
  [[nodiscard]] bool is_reserved(const std::string& login_id) const {
    return reserved_.contains(login_id);
  }
  [[nodiscard]] bool refuses_logins() const { return login_refusal_.has_value(); }

  /// Whether the player has joined the present level. Until then no actor's call can reach them.
  [[nodiscard]] bool is_playing(PlayerId id);
  [[nodiscard]] Players& players() { return players_; }
  [[nodiscard]] ViewerUpdater& viewer_updater() { return viewer_updater_; }
  [[nodiscard]] std::string_view level() const { return level_; }
  /// How often the level has changed.
  [[nodiscard]] std::uint64_t travels() const { return travels_; }
  /// The number of players, without those who are leaving or waiting().
  [[nodiscard]] std::size_t count() const { return count_ - waiting(); }
  /// The players who take no seat yet. Always 0 without a login queue.
  [[nodiscard]] std::size_t waiting() const {
    return config_.server.max_waiting == 0 ? 0 : unapproved_;
  }

 private:
  /// Whether the player's join must wait: for the gate, or for their saved actors.
  [[nodiscard]] bool delays_join(PlayerId id);
  /// Dismisses the other players who are the same user.
  void replace_namesakes(PlayerId id);
  /// Frees the player's seat, and queues their Left event.
  void begin_leave(PlayerId id, CloseReason reason, std::string_view text);

  const ServerConfig& config_;
  Network& network_;
  World& world_;
  std::string level_;
  std::uint64_t travels_ = 0;
  std::optional<std::string> login_refusal_;
  Players players_;
  ViewerUpdater viewer_updater_;
  std::size_t count_ = 0;
  std::size_t unapproved_ = 0;                  ///< Of `count_`.
  std::map<std::string, std::uint32_t> users_;  ///< The connection of each user with a ticket.

  std::function<void(PlayerId)> put_away_;  ///< Empty without a store.
  std::vector<Fetch> fetches_;
  std::function<Admission(PlayerId)> gate_;  ///< Empty without a cluster.
  std::map<std::string, std::uint64_t> reserved_;

  std::deque<PlayerEvent> events_;
  PlayerId left_player_{};           ///< Of the last Left event, until remove_left_player().
  std::vector<PlayerId> undecided_;  ///< Players whose login the game was told of in this tick.
  std::vector<PlayerId> entering_;   ///< Players whose join the game was told of in this tick.
};

}  // namespace throng::server
