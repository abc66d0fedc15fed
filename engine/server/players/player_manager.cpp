#include "engine/server/players/player_manager.hpp"

#include <algorithm>
#include <utility>

#include "engine/server/log.hpp"
#include "engine/wire/text.hpp"

namespace throng::server {
namespace {

using SessionStage = ServerSession::Stage;

/// For a further player on the connection of the user `first`.
std::string id_of_seat(const std::string& first, const protocol::LoginAs& login) {
  return first == guest_prefix
             ? first
             : first + '\t' + (login.name.empty() ? std::to_string(login.seat) : login.name);
}

}  // namespace

PlayerManager::PlayerManager(const ServerConfig& config, Network& network, World& world)
    : config_(config),
      network_(network),
      world_(world),
      level_(config.server.level),
      viewer_updater_(players_, network, world) {}

void PlayerManager::on_login(std::uint32_t connection, protocol::LoginAs login) {
  Peer& peer = network_.peer(connection);
  if (peer.seats[login.seat]) {
    peer.session.end(CloseReason::protocol_error, "a seat was taken twice");
    return;
  }
  const auto turn_away = [&](CloseReason reason, const std::string& text) {
    if (login.seat == 0) {
      peer.session.end(reason, text);
    } else {
      peer.session.send(protocol::Dismissed{.seat = login.seat, .reason = reason, .text = text});
    }
  };
  if (login_refusal_) {
    turn_away(CloseReason::server_stopped, *login_refusal_);
    return;
  }
  bool replaces = false;
  if (login.seat == 0 && peer.ticket) {
    if (const auto old = users_.find(peer.ticket->user_id); old != users_.end()) {
      constexpr std::string_view text = "the same user has logged in again";
      const Player* before = players_.find_present(network_.peer(old->second).seats[0]);
      replaces = before != nullptr && before->stage >= Player::Stage::approved;
      close(old->second, CloseReason::replaced, text, text);
    }
    users_[peer.ticket->user_id] = connection;
  }
  const auto seated =
      std::ranges::count_if(peer.seats, [](PlayerId id) { return static_cast<bool>(id); });
  const bool no_seat = std::cmp_greater_equal(seated, config_.server.max_seats);
  std::string login_id = login.seat != 0 ? id_of_seat(players_[peer.seats[0]].login_id, login)
                         : peer.ticket   ? peer.ticket->user_id
                                         : std::string(guest_prefix) + login.name;
  const bool handed_over = is_reserved(login_id);
  if (no_seat || (!handed_over && count_ + reserved_.size() >=
                                      config_.server.max_players + config_.server.max_waiting)) {
    turn_away(CloseReason::server_full,
              no_seat ? "this connection has all the players it may" : "the server is full");
    return;
  }
  const PlayerId id = players_.add(connection, login.seat);
  players_[id].name = login.name;
  players_[id].options = login.options;
  players_[id].replaces = replaces;
  players_[id].handed_over = handed_over;
  players_[id].user_id =
      login.seat == 0 ? login_id : id_of_seat(players_[peer.seats[0]].user_id, login);
  players_[id].login_id = std::move(login_id);
  log(config_.log, LogLevel::debug, "login",
      [&] { return peer.address.to_string() + " logs in as \"" + login.name + '"'; });
  peer.seats[login.seat] = id;
  ++peer.references;
  ++count_;
  ++unapproved_;
  events_.push_back({.kind = PlayerEvent::Kind::login,
                     .player = id,
                     .text = std::move(login.name),
                     .options = std::move(login.options)});
}

void PlayerManager::refuse_logins(std::string_view text) {
  login_refusal_ = wire::cut_text(text, protocol::max_reason_bytes);
}

bool PlayerManager::approve(PlayerId id) {
  Player& player = players_[id];
  if (player.stage != Player::Stage::deciding && player.stage != Player::Stage::held) {
    return true;
  }
  if (reserved_.erase(player.login_id) == 0 && config_.server.max_waiting != 0 &&
      free_seats() == 0) {
    return false;
  }
  --unapproved_;
  player.stage = Player::Stage::approved;
  ServerSession& session = network_.peer(player.connection).session;
  if (player.seat == 0) {
    session.welcome(level_);
  }
  if (session.stage() == SessionStage::playing) {
    events_.push_back({.kind = PlayerEvent::Kind::joined, .player = id});
  }
  if (put_away_) {
    replace_namesakes(id);
  }
  return true;
}

void PlayerManager::end_reservations(std::uint64_t now) {
  std::erase_if(reserved_, [&](const auto& entry) { return entry.second <= now; });
}

std::size_t PlayerManager::free_seats() const {
  const std::size_t seats = config_.server.max_players;
  return seats - std::min(seats, count() + reserved_.size());
}

void PlayerManager::replace_namesakes(PlayerId id) {
  const std::string& user_id = players_[id].user_id;
  for (std::uint32_t slot = 0; user_id != guest_prefix && slot < players_.all().size(); ++slot) {
    const Player& other = players_.all()[slot];
    if (slot != id.slot && other.user_id == user_id &&
        (other.stage == Player::Stage::approved || other.stage == Player::Stage::joined)) {
      dismiss({slot, other.generation}, CloseReason::replaced, "the same user has logged in again");
    }
  }
}

void PlayerManager::on_join(const Peer& peer) {
  for (const PlayerId id : peer.seats) {
    if (id && players_[id].stage >= Player::Stage::approved) {
      events_.push_back({.kind = PlayerEvent::Kind::joined, .player = id});
    }
  }
}

void PlayerManager::on_link_changed(std::uint32_t connection, bool lost) {
  const Peer& peer = network_.peer(connection);
  if (!peer.seats[0] || players_[peer.seats[0]].stage != Player::Stage::joined) {
    constexpr std::string_view text = "nothing was heard for too long";
    close(connection, CloseReason::timed_out, text, text);
    return;
  }
  for (const PlayerId id : peer.seats) {
    if (id && players_[id].stage == Player::Stage::joined) {
      events_.push_back(
          {.kind = lost ? PlayerEvent::Kind::link_lost : PlayerEvent::Kind::link_resumed,
           .player = id});
    }
  }
}

void PlayerManager::on_spawn_rejected(PlayerId player, ActorId actor, std::string text) {
  events_.push_back({.kind = PlayerEvent::Kind::spawn_rejected,
                     .player = player,
                     .actor = actor,
                     .text = std::move(text)});
}

std::optional<PlayerEvent> PlayerManager::take_event() {
  PlayerEvent event = std::move(events_.front());
  events_.pop_front();
  Player& player = players_[event.player];
  if (event.kind == PlayerEvent::Kind::login) {
    undecided_.push_back(event.player);
  } else if (event.kind == PlayerEvent::Kind::left) {
    left_player_ = event.player;
  } else if (event.kind == PlayerEvent::Kind::joined) {
    if (player.stage == Player::Stage::leaving) {
      return std::nullopt;
    }
    // Not before, so that the Left of a player who was replaced has put their actors away.
    if (!event.fetched && delays_join(event.player)) {
      return std::nullopt;
    }
    entering_.push_back(event.player);
    player.joined_travels = travels_;
    static_cast<void>(viewer_updater_.edit(event.player));
    event.text = player.name;
    event.options = std::exchange(player.options, {});
    if (std::exchange(player.stage, Player::Stage::joined) == Player::Stage::joined) {
      event.kind = PlayerEvent::Kind::rejoined;
    }
  }
  return event;
}

bool PlayerManager::delays_join(PlayerId id) {
  if (!put_away_ || players_[id].user_id == guest_prefix) {
    return false;
  }
  const Admission admission =
      gate_ && players_[id].stage != Player::Stage::joined ? gate_(id) : Admission::fetch;
  if (admission != Admission::wait) {
    fetches_.push_back({id, players_[id].user_id, travels_, admission == Admission::now});
  }
  return admission != Admission::now;
}

bool PlayerManager::is_playing(PlayerId id) {
  const Player* player = players_.find(id);
  return player != nullptr && player->stage == Player::Stage::joined &&
         network_.peer(player->connection).session.stage() == SessionStage::playing;
}

void PlayerManager::end_tick() {
  remove_left_player();
  for (const PlayerId id : undecided_) {
    if (const Player* player = players_.find(id);
        player != nullptr && player->stage == Player::Stage::deciding && !approve(id)) {
      dismiss(id, CloseReason::server_full, "the server is full");
    }
  }
  undecided_.clear();
  for (const PlayerId id : entering_) {
    if (const Player* player = players_.find_present(id)) {
      Peer& peer = network_.peer(player->connection);
      peer.session.enter(player->seat, id);
      if (!std::exchange(peer.in_level, true)) {
        peer.replicator.start();
      }
    }
  }
  entering_.clear();
  viewer_updater_.apply();
}

void PlayerManager::dismiss(PlayerId id, CloseReason reason, std::string_view text) {
  text = wire::cut_text(text, protocol::max_reason_bytes);
  const Player& player = players_[id];
  if (player.seat == 0) {
    close(player.connection, reason, text, text);
    return;
  }
  network_.peer(player.connection)
      .session.send(protocol::Dismissed{player.seat, id, reason, std::string(text)});
  begin_leave(id, reason, text);
}

void PlayerManager::close(std::uint32_t connection, CloseReason reason, std::string_view text,
                          std::string_view game_text) {
  Peer& peer = network_.peer(connection);
  peer.session.end(reason, text);
  // Seat 0 goes last, so that the player who connected is the last to leave.
  for (std::size_t seat = peer.seats.size(); seat-- > 0;) {
    if (peer.seats[seat]) {
      begin_leave(peer.seats[seat], reason, game_text);
    }
  }
  if (peer.ticket) {
    const auto user = users_.find(peer.ticket->user_id);
    if (user != users_.end() && user->second == connection) {
      users_.erase(user);
    }
  }
}

void PlayerManager::begin_leave(PlayerId id, CloseReason reason, std::string_view text) {
  Player& player = players_[id];
  static_cast<void>(viewer_updater_.edit(id));
  unapproved_ -= player.stage < Player::Stage::approved ? 1 : 0;
  player.stage = Player::Stage::leaving;
  network_.peer(player.connection).seats[player.seat] = {};
  --count_;
  events_.push_back(
      {.kind = PlayerEvent::Kind::left, .player = id, .reason = reason, .text = std::string(text)});
}

void PlayerManager::remove_left_player() {
  if (const PlayerId id = std::exchange(left_player_, {})) {
    if (put_away_) {
      put_away_(id);
    }
    world_.destroy_owned(id);
    --network_.peer(players_[id].connection).references;
    players_.remove(id);
  }
}

void PlayerManager::travel(std::string_view level) {
  level_ = level;
  ++travels_;
  entering_.clear();
  std::erase_if(events_,
                [](const PlayerEvent& event) { return event.kind == PlayerEvent::Kind::joined; });
  for (const Player& player : players_.all()) {
    if (player.seat != 0 || player.stage < Player::Stage::approved ||
        player.stage == Player::Stage::leaving) {
      continue;
    }
    Peer& peer = network_.peer(player.connection);
    peer.placed = {};
    if (std::exchange(peer.in_level, false)) {
      peer.replicator.stop();
      peer.session.unload();
    } else if (peer.session.stage() != SessionStage::unloading) {
      peer.session.welcome(level_);
    }
  }
}

}  // namespace throng::server
