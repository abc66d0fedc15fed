#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include <throng/host/host.hpp>

#include "bindings/c/binding.hpp"
#include "bindings/c/boundary.hpp"
#include "engine/server/server_internals.hpp"
#include "engine/server/world/world.hpp"

struct throng_server {  // NOLINT(readability-identifier-naming)
  throng_server(throng::capi::Declared declared, const throng::host::HostOptions& options)
      : host(declared.schema, options),
        server(host.server()),
        internals(server),
        binding(std::move(declared.keys), internals.world().layout()),
        address(server.address().to_string()) {}

  /// The class of an actor or a subobject. None if the target is gone.
  [[nodiscard]] throng::ClassId class_of(throng::SubobjectId target) const;

  /// Converts an id. Fails with THRONG_GONE if it is stale, and refuses a subobject.
  [[nodiscard]] throng::ActorId present(throng_actor actor) const;
  [[nodiscard]] throng::PlayerId present(throng_player player) const;
  [[nodiscard]] std::vector<throng::ActorId> present(std::span<const throng_actor> actors) const;
  template <class Id>
  [[nodiscard]] auto present_or_none(Id id) const {
    return id.generation == 0 ? decltype(present(id)){} : present(id);
  }

  throng::host::Host host;
  throng::Server& server;
  throng::server::ServerInternals internals;
  throng::capi::Binding binding;
  std::string address;
  std::vector<throng::Viewpoint> viewpoints;  ///< Kept, so that a moving camera allocates nothing.
};

namespace throng::capi {

/// Like guard(), for a body that takes the server.
template <class Body>
throng_status guard(const char* function, throng_server* server, const Body& body) noexcept {
  return guard(function, [&] { return body(need(server, "server")); });
}

}  // namespace throng::capi
