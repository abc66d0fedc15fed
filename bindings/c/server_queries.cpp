// throng_server_*: asking the world.
#include "bindings/c/server.hpp"

using namespace throng;
using namespace throng::capi;

throng_status throng_server_get_actors(throng_server* server, throng_key class_key,
                                       throng_array* actors) {
  return guard(__func__, server, [&](throng_server& self) {
    need(actors, "actors") =
        self.binding.to_array(self.server.actors(self.binding.class_or_any(class_key)));
  });
}

throng_status throng_server_get_related(throng_server* server, throng_actor actor,
                                        uint32_t relation, throng_array* actors) {
  return guard(__func__, server, [&](throng_server& self) {
    throng_array& related = need(actors, "actors");
    const ActorId id = self.present(actor);
    switch (up_to(std::uint32_t{THRONG_OWNED_ACTORS}, relation, "relation")) {
      case THRONG_CHILDREN:
        related = self.binding.to_array(self.server.children(id));
        break;
      case THRONG_SUBOBJECTS:
        related = self.binding.to_array(self.server.subobjects(id));
        break;
      default:
        related = self.binding.to_array(self.server.owned_by(id));
    }
  });
}

throng_status throng_server_get_owned(throng_server* server, throng_player player,
                                      throng_array* actors) {
  return guard(__func__, server, [&](throng_server& self) {
    need(actors, "actors") = self.binding.to_array(self.server.owned_by(self.present(player)));
  });
}

throng_status throng_server_get_players(throng_server* server, throng_array* players) {
  return guard(__func__, server, [&](throng_server& self) {
    need(players, "players") = self.binding.to_array(self.server.players());
  });
}

throng_status throng_server_search(throng_server* server, const throng_search* search,
                                   throng_array* found) {
  return guard(__func__, server, [&](throng_server& self) {
    const auto given = take(&need(search, "search"), "search");
    const SearchOptions options{.class_id = self.binding.class_or_any(given.class_key),
                                .space = given.space,
                                .as_seen_by = self.present_or_none(given.as_seen_by)};
    const Vec3 from = from_c(given.from);
    need(found, "found") = self.binding.arena().allocate(
        given.is_ray != 0 ? self.server.along_ray(from, from_c(given.to), given.radius, options)
                          : self.server.in_sphere(from, given.radius, options),
        [](const SearchResult& result) {
          return throng_found{.actor = to_c(result.actor),
                              .position = to_c(result.position),
                              .distance = result.distance};
        });
  });
}
