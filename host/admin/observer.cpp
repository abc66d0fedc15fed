#include "host/admin/observer.hpp"

#include <algorithm>
#include <iterator>

#include "engine/server/server_core.hpp"

namespace throng::host::admin {
namespace {

// Each of these parts takes some tens of microseconds.
constexpr std::uint32_t actors_per_part = 2048;
constexpr std::uint32_t players_per_part = 64;
constexpr std::size_t max_tick_samples = 1024;

/// Null unless the player is here.
const replication::View* view_of(detail::ServerCore& core, PlayerId id) {
  const engine::Player* player = core.roster().players().find_present(id);
  return player == nullptr ? nullptr : &core.peer(*player).view;
}

void measure(ViewMeter& meter, const replication::View& view, Tick tick) {
  meter.sample(view.slots(), tick, [&](std::uint32_t number) { return view.slot(number).sent; });
}

/// Whether the graph has it. One that was spawned after the last tick has not been placed yet.
bool is_live(const replication::Actor& actor) {
  return actor.life == replication::Life::replicated && actor.born != 0;
}

std::optional<Vec3> position_of(const replication::World& world, replication::ActorIndex slot) {
  return world.layout().classes[world.actor(slot).class_index].position
             ? std::optional(world.graph().position(slot))
             : std::nullopt;
}

void count_bytes(detail::ServerCore& core, bool on) {
  core.with_network(
      [on](engine::Network& network) { network.count_bytes(engine::Accountant::inspector, on); });
}

UpAxis up_axis_of(const Policy& policy) {
  for (const auto& [name, node] : policy.nodes) {
    if (node.kind == NodeKind::grid && node.up != UpAxis::none) {
      return node.up;
    }
  }
  return UpAxis::z;
}

}  // namespace

Observer::Observer(Server& server) : server_(server), core_(detail::core_of(server)) {}

Observer::~Observer() {
  if (counting_until_ != 0) {
    count_bytes(core_, false);
  }
}

std::uint32_t Observer::tick_rate() const {
  return core_.config().server.tick_rate;
}

double Observer::seconds() const {
  return static_cast<double>(core_.tick()) / tick_rate();
}

Tick Observer::interest_end() const {
  return core_.tick() + Tick{interest_seconds} * tick_rate();
}

const Schema& Observer::schema() const {
  return core_.game_schema();
}

void Observer::follow() {
  const Tick tick = core_.tick();
  if (tick <= timing_until_) {
    if (ticks_.size() == max_tick_samples) {
      ticks_.pop_front();
    }
    ticks_.push_back({.tick = tick, .times = core_.tick_times()});
  }
  if (counting_until_ != 0 && tick > counting_until_) {
    counting_until_ = 0;
    count_bytes(core_, false);
  }
  std::erase_if(views_, [&](const WatchedView& watched) {
    return tick > watched.until || view_of(core_, watched.player) == nullptr;
  });
  for (WatchedView& watched : views_) {
    measure(watched.meter, *view_of(core_, watched.player), tick);
  }
}

StatusCopy Observer::status(Tick after) {
  if (core_.tick() > timing_until_) {
    ticks_.clear();
  }
  timing_until_ = interest_end();
  StatusCopy copy{
      .tick = core_.tick(),
      .tick_rate = tick_rate(),
      .level = std::string(core_.roster().level()),
      .stats = server_.stats(),
      .policy = policy(),
      .ticks = {std::ranges::upper_bound(ticks_, after, {}, &TickSample::tick), ticks_.end()}};
  for (const schema::ClassLayout& layout : core_.world().layout().classes) {
    copy.has_position.push_back(layout.position.has_value());
  }
  return copy;
}

bool Observer::copy_players(PlayersCopy& copy) const {
  const std::vector<engine::Player>& all = core_.roster().players().all();
  const std::size_t end = std::min<std::size_t>(all.size(), copy.next_slot + players_per_part);
  if (copy.next_slot == 0) {
    copy.seconds = seconds();
    copy.players.reserve(all.size());
  }
  for (; copy.next_slot < end; ++copy.next_slot) {
    const engine::Player& player = all[copy.next_slot];
    const PlayerId id{.slot = copy.next_slot, .generation = player.generation};
    if (core_.roster().players().find_present(id) != nullptr) {
      const engine::Peer& peer = core_.peer(player);
      const ConnectionStats stats = server_.stats(id);
      copy.players.push_back({.id = id,
                              .name = player.name,
                              .user = peer.ticket ? peer.ticket->user_id : "",
                              .address = peer.address,
                              .round_trip = stats.round_trip,
                              .loss_ratio = stats.loss_ratio,
                              .bytes_sent = stats.traffic.bytes_sent,
                              .in_view = peer.view.slots().taken()});
    }
  }
  return end == all.size();
}

bool Observer::copy_world(WorldCopy& copy, PlayerId viewer) {
  const replication::World& world = core_.world();
  const std::uint32_t slots = std::min(world.slots(), WorldCopy::max_slots);
  const auto first = static_cast<std::uint32_t>(copy.actors.size());
  const std::uint32_t end = std::min(slots, first + actors_per_part);
  if (first == 0) {
    // With room to spare, since the world may grow before the last part.
    copy.actors.reserve(slots + actors_per_part);
  }
  for (std::uint32_t slot = first; slot < end; ++slot) {
    const replication::Actor& actor = world.actor(slot);
    WorldCopy::Actor& out = copy.actors.emplace_back();
    if (is_live(actor)) {
      const unsigned possessed = actor.owner.possessed ? WorldCopy::possessed_bit : 0U;
      out = {.generation = actor.generation,
             .kind = static_cast<std::uint16_t>(actor.class_index | possessed),
             .position = position_of(world, slot)};
    }
  }
  if (end < slots) {
    return false;
  }
  copy.up = up_axis_of(core_.config().policy);
  copy.is_partial = slots < world.slots();
  copy_view(copy, viewer);
  return true;
}

void Observer::copy_view(WorldCopy& copy, PlayerId viewer) {
  const replication::View* view = view_of(core_, viewer);
  if (view == nullptr) {
    return;
  }
  auto watched = std::ranges::find(views_, viewer, &WatchedView::player);
  if (watched == views_.end()) {
    if (views_.size() == max_views) {
      views_.erase(std::ranges::min_element(views_, {}, &WatchedView::until));
    }
    watched = views_.insert(views_.end(), {.player = viewer, .meter = ViewMeter(tick_rate())});
    measure(watched->meter, *view, core_.tick());
  }
  watched->until = interest_end();
  watched->meter.report(copy.seen, copy.rates_hz);
  copy.has_view = true;
  std::ranges::transform(view->viewer().eyes, std::back_inserter(copy.eyes),
                         [](const auto& eye) { return eye.position; });
}

std::optional<ActorCopy> Observer::actor(ActorId id, PlayerId viewer) const {
  const replication::World& world = core_.world();
  const replication::Actor* found = world.find(id);
  if (found == nullptr || !is_live(*found)) {
    return std::nullopt;
  }
  ActorCopy copy{.tick = core_.tick(),
                 .class_index = found->class_index,
                 .position = position_of(world, id.slot),
                 .owner = found->owner.player,
                 .team = found->team};
  if (view_of(core_, viewer) != nullptr) {
    copy.explanation = server_.explain(viewer, id);
  }
  return copy;
}

BytesCopy Observer::byte_counts() {
  counting_until_ = interest_end();
  count_bytes(core_, true);
  return {.seconds = seconds(), .counts = server_.byte_counts()};
}

Policy Observer::policy() const {
  const Policy& current = core_.config().policy;
  Policy copy{.nodes = current.nodes, .classes = current.classes};
  for (const auto& [name, unused] : current.custom_kinds) {
    copy.custom_kinds[name] = [](PlayerId, std::span<const ActorId>, std::span<std::uint8_t>) {};
  }
  return copy;
}

void Observer::replace_policy(const Policy& edited) {
  Policy policy = core_.config().policy;
  policy.nodes = edited.nodes;
  policy.classes = edited.classes;
  server_.set_policy(policy);
}

}  // namespace throng::host::admin
