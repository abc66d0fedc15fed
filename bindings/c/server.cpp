// throng_server_*: the tick, players, and the server as a whole.
#include "bindings/c/server.hpp"

#include <chrono>

#include "bindings/c/client.hpp"
#include "bindings/c/transport.hpp"
#include "host/config/config_origin.hpp"
#include "host/config/config_reader.hpp"
#include "host/config/policy_text.hpp"
#include "host/config/text_file.hpp"

using namespace throng;
using namespace throng::capi;

namespace {

std::vector<std::string> texts_of(const void* items, std::uint64_t count, const char* name) {
  std::vector<std::string> texts;
  for (const char* text : items_of(static_cast<const char* const*>(items), count, name)) {
    texts.emplace_back(text_of(text, (std::string("one of ") + name).c_str()));
  }
  return texts;
}

std::vector<TicketKey> keys_of(const void* items, std::uint64_t count) {
  std::vector<TicketKey> keys;
  for (const std::string& text : texts_of(items, count, "the ticket keys")) {
    keys.push_back(TicketKey::parse(text));
  }
  return keys;
}

host::HostOptions host_options(const throng_server_options& given, const Schema& schema) {
  host::Settings settings{
      .config = {.tickets = {.keys = keys_of(given.ticket_keys.items, given.ticket_keys.count)},
                 .transport = claim(given.transport)}};
  // The Host validates the settings later, once the environment and the arguments are applied.
  const std::string name = "settings";
  host::ConfigOrigin origin(name);
  host::read_toml(host::checked_text(text_or_empty(given.settings), name), &schema, settings,
                  origin);
  return {.defaults = std::move(settings),
          .arguments = texts_of(given.arguments.items, given.arguments.count, "the arguments"),
          .handle_signals = given.handle_signals != 0};
}

void unless_gone(bool done, throng_player player) {
  if (!done) {
    fail_as_gone(player);
  }
}

}  // namespace

PlayerId throng_server::present(throng_player player) const {
  unless_gone(server.exists(from_c(player)), player);
  return from_c(player);
}

throng_status throng_server_create(const throng_schema* schema,
                                   const throng_server_options* options, throng_server** server) {
  return guard(__func__, [&] {
    throng_server*& made = need(server, "server");
    Declared declared = declared_in(schema);
    const host::HostOptions own = host_options(take(options, "options"), declared.schema);
    made = new throng_server(std::move(declared), own);
  });
}

void throng_server_free(throng_server* server) {
  delete server;
}

throng_status throng_server_begin_tick(throng_server* server, uint32_t wait) {
  return guard(__func__, server, [&](throng_server& self) -> throng_status {
    const bool begun = wait != 0 ? self.host.begin_tick() : self.host.try_begin_tick();
    self.binding.arena().reset();
    return begun ? THRONG_OK : self.server.stopped() ? THRONG_STOPPED : THRONG_NOTHING;
  });
}

throng_status throng_server_poll(throng_server* server, throng_event* event) {
  return guard(__func__, server, [&](throng_server& self) -> throng_status {
    const OutStruct answer(event, "event");
    while (const Event* polled = self.server.poll()) {
      const SubobjectId subject{.actor = polled->actor(), .key = polled->subobject().key};
      const throng_event next = self.binding.to_event(*polled, self.class_of(subject));
      if (next.kind != 0) {
        answer.give(next);
        return THRONG_OK;
      }
    }
    return THRONG_NOTHING;
  });
}

throng_status throng_server_end_tick(throng_server* server) {
  return guard(__func__, server, [&](throng_server& self) { self.host.end_tick(); });
}

throng_status throng_server_shut_down(throng_server* server) {
  return guard(__func__, server, [&](throng_server& self) { self.host.shut_down(); });
}

throng_status throng_server_get_info(throng_server* server, throng_server_info* info) {
  return guard(__func__, server, [&](throng_server& self) {
    const std::optional store = self.host.store();
    OutStruct(info, "info")
        .give({.tick_rate = self.internals.config().server.tick_rate,
               .tick = self.server.tick(),
               .address = self.binding.arena().allocate(self.address),
               .seconds_until_stop = self.host.seconds_until_stop().value_or(-1),
               .has_store = store.has_value(),
               .store_is_new = store && store->is_new,
               .saved_tick = store ? store->saved_tick : 0,
               .store_failure =
                   self.binding.arena().allocate(store ? store->failure : std::string())});
  });
}

throng_status throng_server_get_stats(throng_server* server, throng_server_stats* stats) {
  return guard(__func__, server, [&](throng_server& self) {
    const ServerStats all = self.server.stats();
    throng_server_stats result{
        .connections = static_cast<std::uint32_t>(all.connections),
        .players = static_cast<std::uint32_t>(all.players),
        .actors = static_cast<std::uint32_t>(all.actors),
        .tick_seconds = std::chrono::duration<double>(self.server.tick_times().total()).count(),
        .skipped_ticks = all.skipped_ticks,
        .clamped_values = all.clamped_values,
        .waiting_players = all.waiting_players};
    copy_traffic(all.traffic, result);
    OutStruct(stats, "stats").give(result);
  });
}

throng_status throng_server_travel(throng_server* server, const char* level,
                                   const throng_actor* keep, uint64_t count) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.travel(text_of(level, "level"), self.present(items_of(keep, count, "keep")));
  });
}

throng_status throng_server_local_client(throng_server* server,
                                         const throng_client_options* options,
                                         const throng_login* login, throng_client** client) {
  return guard(__func__, server, [&](throng_server& self) {
    throng_client*& made = need(client, "client");
    made = new throng_client(
        self.server.local_client(from_c(take(options, "options")), ticketless_login(login)),
        self.binding.keys());
  });
}

throng_status throng_server_set_ticket_keys(throng_server* server, const char* const* keys,
                                            uint64_t count) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_ticket_keys(keys_of(static_cast<const void*>(keys), count));
  });
}

throng_status throng_server_asset(throng_server* server, const char* name, uint32_t* asset) {
  return guard(__func__, server, [&](throng_server& self) {
    std::uint32_t& number = need(asset, "asset");
    number = self.server.asset(text_of(name, "name")).number;
  });
}

throng_status throng_server_set_policy(throng_server* server, const char* policy) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_policy(host::read_policy_text(
        text_of(policy, "policy"), self.internals.config(), self.internals.game_schema()));
  });
}

throng_status throng_server_hold(throng_server* server, throng_player player) {
  return guard(__func__, server,
               [&](throng_server& self) { self.server.hold(self.present(player)); });
}

throng_status throng_server_approve(throng_server* server, throng_player player) {
  return guard(__func__, server, [&](throng_server& self) {
    if (!self.server.approve(from_c(player))) {
      unless_gone(self.internals.players().find_present(from_c(player)) != nullptr, player);
      fail(THRONG_QUEUE_FULL, "no seat is free");
    }
  });
}

throng_status throng_server_refuse(throng_server* server, throng_player player, const char* text) {
  return guard(__func__, server, [&](throng_server& self) {
    unless_gone(self.server.refuse(from_c(player), text_or_empty(text)), player);
  });
}

throng_status throng_server_kick(throng_server* server, throng_player player, const char* text) {
  return guard(__func__, server, [&](throng_server& self) {
    unless_gone(self.server.kick(from_c(player), text_or_empty(text)), player);
  });
}

throng_status throng_server_redirect(throng_server* server, throng_player player,
                                     const char* address, const char* ticket) {
  return guard(__func__, server, [&](throng_server& self) {
    if (text_of(address, "address").find("://") != std::string_view::npos) {
      unless_gone(self.server.redirect_to_url(from_c(player), address, text_or_empty(ticket)),
                  player);
      return;
    }
    // An unparsable address becomes an empty one, which redirect() refuses with its own message.
    const Address target = Address::parse(text_of(address, "address")).value_or(Address{});
    unless_gone(self.server.redirect(from_c(player), target, text_or_empty(ticket)), player);
  });
}

throng_status throng_server_possess(throng_server* server, throng_player player,
                                    throng_actor actor) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.possess(self.present(player), self.present_or_none(actor));
  });
}

throng_status throng_server_set_player_value(throng_server* server, throng_player player,
                                             uint64_t value) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_user_value(self.present(player), value);
  });
}

throng_status throng_server_set_player_team(throng_server* server, throng_player player,
                                            uint32_t team) {
  return guard(__func__, server,
               [&](throng_server& self) { self.server.set_team(self.present(player), team); });
}

throng_status throng_server_send(throng_server* server, throng_player player, throng_key channel,
                                 const void* data, uint64_t size) {
  return guard(__func__, server, [&](throng_server& self) {
    return self.server.send(from_c(player), self.binding.channel(channel),
                            bytes_of(data, size, "data"));
  });
}

throng_status throng_server_get_player_info(throng_server* server, throng_player player,
                                            throng_player_info* info) {
  return guard(__func__, server, [&](throng_server& self) {
    const PlayerId id = self.present(player);
    OutStruct(info, "info")
        .give({.possessed = to_c(self.server.possessed(id)),
               .user_value = self.server.user_value(id),
               .team = self.server.team(id),
               .space = self.server.space(id),
               .user_id = self.binding.arena().allocate(self.server.user_id(id))});
  });
}

throng_status throng_server_get_player_stats(throng_server* server, throng_player player,
                                             throng_connection_stats* stats) {
  return guard(__func__, server, [&](throng_server& self) {
    OutStruct(stats, "stats").give(to_c(self.server.stats(self.present(player))));
  });
}
