#pragma once

#include <algorithm>
#include <utility>

#include "tests/bindings/c/game.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {

/// A server, and a client of its own that is logging in.
struct Rig {
  Game game;
  Owned<throng_server> owned_server;
  throng_server* server = owned_server.get();
  Owned<throng_client> owned_client{nullptr, throng_client_free};
  throng_client* client = nullptr;
  throng_player player{};
  /// Their pointers are not kept; their texts are.
  std::vector<std::pair<throng_event, std::string>> server_events;
  std::vector<std::pair<throng_event, std::string>> client_events;
  OnEvent on_server = [](const throng_event&) {};

  explicit Rig(const std::string& settings = {}, throng_client_options options = {},
               Game declared = {})
      : game(std::move(declared)), owned_server(game.make_server(settings)) {
    options = sized(options);
    ok(throng_server_local_client(server, &options, nullptr, &client));
    owned_client.reset(client);
  }

  void step() {
    run_tick(server, [&](const throng_event& event) {
      server_events.emplace_back(event, event.text.data);
      on_server(event);
    });
    run_frame(client, [&](const throng_event& event) {
      client_events.emplace_back(event, text(event.text) + text(event.address));
    });
  }
  bool until(const std::function<bool()>& done) {
    return run_until([&] { step(); }, done);
  }

  /// Waits for an event of that kind, and forgets it and those before it.
  auto next(decltype(client_events)& events, std::uint32_t kind) {
    const auto find = [&] {
      return std::ranges::find(events, kind, [](const auto& kept) { return kept.first.kind; });
    };
    REQUIRE(until([&] { return find() != events.end(); }));
    auto found = *find();
    events.erase(events.begin(), find() + 1);
    return found;
  }
  throng_event server_hears(std::uint32_t kind) { return next(server_events, kind).first; }
  throng_event client_hears(std::uint32_t kind) { return next(client_events, kind).first; }

  void join() {
    player = server_hears(THRONG_EVENT_JOINED).player;
    const auto origin = sized<throng_viewpoint>();
    ok(throng_server_set_viewpoints(server, player, &origin, 1));
  }
  [[nodiscard]] bool knows(throng_actor actor) const {
    auto info = sized<throng_actor_info>();
    return throng_client_get_actor_info(client, actor, &info) == THRONG_OK;
  }
  bool comes(throng_actor actor) {
    return until([&] { return knows(actor); });
  }
  bool goes(throng_actor actor) {
    return until([&] { return !knows(actor); });
  }
  bool becomes(throng_actor actor, throng_key field, std::int32_t value) {
    return until([&] { return knows(actor) && get<std::int32_t>(client, actor, field) == value; });
  }
  /// Once this returns, the client has all that was sent to it before.
  void settle() {
    const throng_actor probe = spawn(server, game.sampler, {.owner = player});
    REQUIRE(comes(probe));
    ok(throng_server_destroy_actor(server, probe));
    REQUIRE(goes(probe));
  }
};

inline throng_actor_info info_of(throng_server* server, throng_actor actor) {
  auto info = sized<throng_actor_info>();
  ok(throng_server_get_actor_info(server, actor, &info));
  return info;
}

inline throng_actor_info info_of(throng_client* client, throng_actor actor) {
  auto info = sized<throng_actor_info>();
  ok(throng_client_get_actor_info(client, actor, &info));
  return info;
}

}  // namespace throng::test
