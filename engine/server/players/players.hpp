#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <throng/policy.hpp>
#include <throng/types.hpp>

#include "engine/server/players/actor_set.hpp"

namespace throng::server {

/// With a name, the user id of a player without a ticket. Alone, it stands for nobody in
/// particular.
inline constexpr std::string_view guest_prefix = "guest:";

/// What decides a player's view, beyond what they own.
struct ViewerSettings {
  ActorId possessed{};
  std::optional<Vec3> point{};
  std::optional<Vec3> last_possessed_position{};  ///< Where the last actor that they possessed was.
  std::vector<Viewpoint> viewpoints{};
  std::uint32_t team = 0;
  std::vector<std::uint32_t> groups{};
  ActorSet shown{};
  ActorSet hidden{};
  ActorSet paused{};
  PlayerId spectating{};
  std::uint32_t space = 0;
};

struct Player {
  enum class Stage : std::uint8_t {
    free,
    deciding,  ///< Approved when the tick ends, unless the game says otherwise.
    held,      ///< The game has called hold(), and will approve or refuse later.
    approved,
    joined,
    leaving,  ///< Until the game has seen their Left.
  };

  std::uint32_t generation = 0;
  Stage stage = Stage::free;
  Seat seat = 0;
  std::uint32_t connection = 0;
  std::uint64_t user_value = 0;
  std::string name{};        ///< As the client sent it.
  bool replaces = false;     ///< See LoginRequested.
  bool handed_over = false;  ///< Likewise.
  std::string user_id{};     ///< See Server::user_id().
  std::string login_id{};    ///< The user id that the login gave, before any Server::set_user_id().
  std::string options{};     ///< The login's options, kept until the player joins.
  std::uint64_t joined_travels = 0;  ///< PlayerManager::travels() at their last join.
  ViewerSettings viewer_settings{};
  std::uint64_t viewer_settings_revision = 0;  ///< Rises with each edit of `viewer_settings`.
};

class Players {
 public:
  PlayerId add(std::uint32_t connection, Seat seat) {
    if (free_.empty()) {
      free_.push_back(static_cast<std::uint32_t>(players_.size()));
      players_.emplace_back();
    }
    const std::uint32_t slot = free_.back();
    free_.pop_back();
    const std::uint32_t generation = std::max(players_[slot].generation + 1, 1U);
    players_[slot] = {.generation = generation,
                      .stage = Player::Stage::deciding,
                      .seat = seat,
                      .connection = connection};
    return {.slot = slot, .generation = generation};
  }

  void remove(PlayerId id) {
    const ViewerSettings& settings = players_[id.slot].viewer_settings;
    veil_changes_ += settings.hidden.list().size() + settings.paused.list().size();
    players_[id.slot] = {.generation = id.generation};
    free_.push_back(id.slot);
  }

  /// Null for a stale id.
  [[nodiscard]] const Player* find(PlayerId id) const {
    const Player* player = id.slot < players_.size() ? &players_[id.slot] : nullptr;
    const bool live = player != nullptr && player->generation == id.generation &&
                      player->stage != Player::Stage::free;
    return live ? player : nullptr;
  }

  /// Null for a stale id, and for a player who is leaving.
  [[nodiscard]] const Player* find_present(PlayerId id) const {
    const Player* player = find(id);
    return player != nullptr && player->stage != Player::Stage::leaving ? player : nullptr;
  }

  // For an id that is not stale.
  [[nodiscard]] Player& operator[](PlayerId id) { return players_[id.slot]; }
  [[nodiscard]] const Player& operator[](PlayerId id) const { return players_[id.slot]; }

  [[nodiscard]] const std::vector<Player>& all() const { return players_; }

  /// Rises whenever an actor begins or ceases to be hidden from a player, or paused for one.
  [[nodiscard]] std::uint64_t veil_changes() const { return veil_changes_; }
  void on_veil_changed() { ++veil_changes_; }

 private:
  std::vector<Player> players_;
  std::vector<std::uint32_t> free_;
  std::uint64_t veil_changes_ = 0;
};

}  // namespace throng::server
