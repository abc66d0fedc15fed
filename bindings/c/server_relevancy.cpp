// throng_server_*: who is sent what.
#include "bindings/c/server.hpp"

using namespace throng;
using namespace throng::capi;

static_assert(static_cast<int>(Visibility::hidden) == THRONG_HIDDEN);

throng_status throng_server_set_actor_space(throng_server* server, throng_actor actor,
                                            uint32_t space) {
  return guard(__func__, server,
               [&](throng_server& self) { self.server.set_space(self.present(actor), space); });
}

throng_status throng_server_set_player_space(throng_server* server, throng_player player,
                                             uint32_t space) {
  return guard(__func__, server,
               [&](throng_server& self) { self.server.set_space(self.present(player), space); });
}

throng_status throng_server_set_actor_group(throng_server* server, throng_actor actor,
                                            uint32_t group) {
  return guard(__func__, server,
               [&](throng_server& self) { self.server.set_group(self.present(actor), group); });
}

throng_status throng_server_set_player_groups(throng_server* server, throng_player player,
                                              const uint32_t* groups, uint64_t count) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_groups(self.present(player), items_of(groups, count, "groups"));
  });
}

throng_status throng_server_set_dependency(throng_server* server, throng_actor actor,
                                           throng_actor parent) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_dependency(self.present(actor), self.present_or_none(parent));
  });
}

throng_status throng_server_set_cull_distance(throng_server* server, throng_actor actor,
                                              double distance) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_cull_distance(self.present(actor), unless_zero(distance));
  });
}

throng_status throng_server_set_priority(throng_server* server, throng_actor actor,
                                         double priority) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_priority(self.present(actor), unless_zero(priority));
  });
}

throng_status throng_server_set_visibility(throng_server* server, throng_actor actor,
                                           throng_player player, uint32_t visibility) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_visibility(self.present(actor), self.present(player),
                               up_to(Visibility::hidden, visibility, "visibility"));
  });
}

throng_status throng_server_set_paused(throng_server* server, throng_actor actor,
                                       throng_player player, uint32_t paused) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_paused(self.present(actor), self.present(player), paused != 0);
  });
}

throng_status throng_server_set_viewpoints(throng_server* server, throng_player player,
                                           const throng_viewpoint* viewpoints, uint64_t count) {
  return guard(__func__, server, [&](throng_server& self) {
    check_items(viewpoints, count, "viewpoints");
    self.viewpoints.clear();
    // The caller's structs may be of another size than ours, so each says where the next begins.
    const auto* next = reinterpret_cast<const std::byte*>(viewpoints);
    for (std::uint64_t index = 0; index < count; ++index) {
      const auto given = take(reinterpret_cast<const throng_viewpoint*>(next), "viewpoint");
      self.viewpoints.push_back({.actor = self.present_or_none(given.actor),
                                 .position = from_c(given.position),
                                 .direction = from_c(given.direction),
                                 .cone_degrees = given.cone_degrees,
                                 .cone_scale = given_or(given.cone_scale, 1.0F)});
      next += given.struct_size;
    }
    self.server.set_viewpoints(self.present(player), self.viewpoints);
  });
}

throng_status throng_server_spectate(throng_server* server, throng_player player,
                                     throng_player target) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.spectate(self.present(player), self.present_or_none(target));
  });
}
