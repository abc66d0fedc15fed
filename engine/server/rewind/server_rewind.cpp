// The public Server: teleports, and what a player saw.
#include "engine/server/rewind/server_rewind.hpp"

#include <algorithm>
#include <cmath>

#include <throng/server.hpp>

#include "engine/server/server_core.hpp"

namespace throng {
namespace {

using server::ChannelState;
using server::Extras;

/// A client's usual delay on a steady link: two ticks of interpolation buffer, and one because
/// frames and ticks are not aligned.
constexpr double usual_delay_ticks = 3;
/// The delay that a client may claim beyond `usual_delay_ticks`, its round trip and its jitter. It
/// allows for loss and long frames.
constexpr double grace_seconds = 0.15;

struct ClientTime {
  double render_time = 0;
  double newest_tick = 0;
  double earliest = 0;  ///< An honest client cannot have been showing an earlier tick.
};

/// The client's clocks, in ticks, when the player made the input or call that the game is handling.
ClientTime client_time_of(detail::ServerCore& core, PlayerId player, std::uint32_t connection) {
  const ConnectionStats link =
      core.with_network([&](const server::Network& network) { return network.stats(connection); });
  const double rate = core.config().server.tick_rate;
  const double usual = (to_seconds(link.round_trip) * rate) + usual_delay_ticks;
  const double most = usual + (((4 * to_seconds(link.jitter)) + grace_seconds) * rate);
  const auto now = static_cast<double>(core.tick());
  const server::InputTiming timing = core.inputs().timing(player);
  if (timing.polled == 0) {
    return {.render_time = now - usual,
            .newest_tick = std::floor(now - usual) + 2,
            .earliest = now - most};
  }
  const auto since = static_cast<double>(core.tick() - timing.polled);
  const double earliest = static_cast<double>(timing.arrived) + since - most;
  return {.render_time = std::min(std::max(timing.render_time + since, earliest), now - 1),
          .newest_tick = std::max(timing.newest_tick + since, std::floor(earliest)),
          .earliest = earliest};
}

}  // namespace

std::optional<protocol::Placement> server::find_drawn(detail::ServerCore& core, ActorId actor,
                                                      PlayerId player,
                                                      std::optional<double> shown_at) {
  const server::World& world = core.world();
  const server::Actor& found = core.require(actor, "rewind");
  const server::Player& viewer = core.require(player, "rewind");
  const schema::ClassLayout& layout = world.layout().classes[found.class_index];
  if (!layout.rewind) {
    throw Error("rewind: class \"" + layout.name + "\" is not rewindable()");
  }
  const ClientTime time = client_time_of(core, player, viewer.connection);
  const server::ConnectionReplicator& replicator = core.peer(viewer).replicator;
  const server::ActorChannels& channels = replicator.channels();
  const std::uint32_t channel = channels.find(actor.slot).value_or(0);
  if (!replicator.has_sent(world, {.actor = actor}) ||
      !channels.has(channel, ChannelState::spawn_acked) ||
      channels.has(channel, ChannelState::any_pause | ChannelState::rejected)) {
    return std::nullopt;
  }

  const double rate = core.config().server.tick_rate;
  const double oldest = static_cast<double>(core.tick()) - (layout.rewind->max_seconds * rate);
  server::ClientScene scene(world, core.history(), channels,
                            {.render_time = {time.render_time, rate},
                             .newest_tick = time.newest_tick,
                             .oldest = static_cast<Tick>(std::max(oldest, 0.0))},
                            core.rewind_scratch());
  const std::optional drawn = scene.world_placement(actor, channels.taken());
  const std::optional shown = scene.time();
  if (!shown) {
    return std::nullopt;
  }
  if (shown_at && !std::isnan(*shown_at)) {
    const double own_delay = std::max(0.0, time.render_time - *shown);
    return core.history().world_at(actor, std::max({*shown_at, time.earliest - own_delay, oldest}));
  }
  return drawn && *shown >= oldest ? drawn
                                   : core.history().world_at(actor, std::max(*shown, oldest));
}

void Server::teleport(ActorId actor) {
  core_->require_replicated(actor, "teleport");
  server::World& world = core_->world();
  // A jump travels as a change of parent does.
  world.hierarchy().attach(actor.slot, world.hierarchy().parent(actor.slot, &Extras::attachment));
}

std::optional<Pose> Server::rewind(ActorId actor, PlayerId player,
                                   std::optional<double> shown_at) const {
  const std::optional drawn = server::find_drawn(*core_, actor, player, shown_at);
  return drawn ? std::optional(protocol::to_pose(*drawn)) : std::nullopt;
}

std::optional<PrecisePose> Server::precise_rewind(ActorId actor, PlayerId player,
                                                  std::optional<double> shown_at) const {
  const std::optional drawn = server::find_drawn(*core_, actor, player, shown_at);
  return drawn ? std::optional(protocol::to_precise_pose(*drawn)) : std::nullopt;
}

}  // namespace throng
