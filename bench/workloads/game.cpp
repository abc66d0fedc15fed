#include "bench/workloads/game.hpp"

namespace throng::bench {
namespace {

/// A player's user value is the number of their pawn plus one, which leaves 0 for "none".
std::uint32_t pawn_of(const Event& event) {
  return static_cast<std::uint32_t>(event.player_value() - 1);
}

}  // namespace

Game::Game(Server& server, const Workload& workload) : server_(&server), world_(workload) {
  actors_.reserve(world_.actors());
  for (std::uint32_t actor = 0; actor < world_.actors(); ++actor) {
    actors_.push_back(server.spawn(world_.body(actor, 0), {.class_id = world_.class_of(actor)}));
  }
  for (std::uint32_t pawn = workload.players; pawn > 0; --pawn) {
    free_pawns_.push_back(pawn - 1);
  }
}

void Game::handle_events() {
  // Inputs are decoded and then ignored: a world that followed them could not be checked.
  while (const Event* event = server_->poll()) {
    if (const auto* ping = event->call<Ping>()) {
      server_->call(event->actor(), Echo{.number = ping->number});
    } else if (const auto* login = event->as<LoginRequested>()) {
      reserve_pawn(login->player);
    } else if (const auto* joined = event->as<Joined>()) {
      server_->possess(joined->player, actors_[pawn_of(*event)]);
      ++playing_;
    } else if (const auto* left = event->as<Left>();
               left != nullptr && event->player_value() != 0) {
      release_pawn(left->player, pawn_of(*event));
    }
  }
}

void Game::advance_to(Tick tick) {
  if (tick <= written_) {
    return;
  }
  for (std::uint32_t mover = 0; mover < world_.movers(); ++mover) {
    write(mover, tick);
  }
  for (auto edit = world_.prop_edits(written_); edit < world_.prop_edits(tick); ++edit) {
    write(world_.edited_prop(edit), tick);
  }
  written_ = tick;
}

void Game::reserve_pawn(PlayerId player) {
  if (free_pawns_.empty()) {
    server_->refuse(player, "every pawn is taken");
    return;
  }
  server_->set_user_value(player, free_pawns_.back() + 1);
  free_pawns_.pop_back();
}

void Game::release_pawn(PlayerId player, std::uint32_t pawn) {
  if (server_->owner(actors_[pawn]) == player) {
    // Or the pawn would be destroyed with its player.
    server_->set_owner(actors_[pawn], PlayerId{});
    --playing_;
  }
  free_pawns_.push_back(pawn);
}

void Game::write(std::uint32_t actor, Tick tick) {
  *server_->edit<Body>(actors_[actor]) = world_.body(actor, tick);
}

}  // namespace throng::bench
