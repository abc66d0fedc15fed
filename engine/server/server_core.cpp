#include "engine/server/server_core.hpp"

#include <algorithm>
#include <utility>

#include "engine/schema/builtin_fields.hpp"
#include "engine/schema/value_codec.hpp"
#include "engine/server/config_check.hpp"
#include "engine/server/log.hpp"
#include "scheduler/cores.hpp"

namespace throng::detail {
namespace {

using namespace std::chrono_literals;

constexpr Duration keep_alive_period = 100ms;
/// The keep-alive thread serves the links once the game is this far behind its next tick.
constexpr Duration keep_alive_after = 1s;
constexpr Duration stop_timeout = 2s;

ServerConfig checked(const ServerConfig& config, const Schema& schema) {
  if (const std::optional fault = server::check_config(config, &detail::info_of(schema))) {
    throw Error(fault->key + ' ' + fault->problem);
  }
  const link::HandlerChain trial(config.packet_handlers);
  return config;
}

template <class Id>
[[noreturn]] void throw_stale(const char* function, const char* kind, Id id) {
  throw Error(std::string(function) + ": " +
              (id ? std::string(kind) + ' ' + std::to_string(id.slot) + " (generation " +
                        std::to_string(id.generation) + ") is gone"
                  : std::string("no ") + kind + " was given"));
}

[[noreturn]] void throw_copy(const char* function, ActorId actor) {
  throw Error(std::string(function) + ": actor " + std::to_string(actor.slot) +
              " is a copy of another server's; check is_copy(), and ask that with Cluster::call()");
}

/// Throws Error for a core that this process may not use.
std::vector<std::size_t> cores_to_pin(const ServerOptions& options) {
  const std::vector allowed = scheduler::allowed_cores();
  std::vector cores = scheduler::parse_cores(options.pin_cores)
                          .value_or(options.pin_threads ? allowed : std::vector<std::size_t>{});
  for (const std::size_t core : cores) {
    if (!std::ranges::binary_search(allowed, core)) {
      throw Error("server.pin_cores names core " + std::to_string(core) +
                  ", on which this process may not run");
    }
  }
  return cores;
}

}  // namespace

ServerCore::ServerCore(const Schema& game_schema, const ServerConfig& settings,
                       const server::ServerEnvironment& environment)
    : schema_(game_schema),
      config_(checked(settings, game_schema)),
      layout_(schema::compile(detail::info_of(game_schema))),
      clock_(environment.clock),
      workers_(config_.server.threads, cores_to_pin(config_.server)),
      world_(layout_, guard_.guarded(config_.policy), config_.server.tick_rate, workers_.count()),
      history_(world_, config_.server.tick_rate),
      search_index_(world_, config_.policy),
      expiry_(world_, config_.server.tick_rate, environment.first_counter),
      network_(config_, layout_, environment, workers_),
      player_manager_(config_, network_, world_),
      inputs_(world_, player_manager_.players(), config_.server.tick_rate),
      events_(config_, network_, mutex_, world_, assets_, player_manager_, inputs_, expiry_),
      saving_(world_, assets_, expiry_, link::Random(environment.seed).fork().fork()),
      local_clients_(environment.local_clients),
      first_counter_(environment.first_counter),
      tick_(environment.first_counter),
      active_at_(clock_->now()) {
  if (environment.keep_alive_step != nullptr) {
    *environment.keep_alive_step = [this] { keep_alive(); };
  } else {
    keep_alive_thread_.emplace(keep_alive_period, [this] { keep_alive(); });
  }
  world_.set_destroy_hook([this](server::ActorIndex index) { before_destroy(index); });
  log_start();
}

server::WorldSaver& ServerCore::start_saver(server::WorldSaverOptions options) {
  server::WorldSaver& saver = saver_.emplace(saving_, player_manager_, std::move(options), tick_);
  player_manager_.use_store([&saver](PlayerId player) { saver.on_leave(player); });
  return saver;
}

void ServerCore::set_cluster_hooks(server::ClusterHooks hooks) {
  cluster_hooks_ = std::move(hooks);
  events_.set_first_source(cluster_hooks_.poll);
  player_manager_.set_gate(cluster_hooks_.admit);
}

void ServerCore::before_destroy(server::ActorIndex index) {
  filter_before_destroy(index);
  if (saver_) {
    saver_->on_destroy(index);
  }
  saving_.lasting.remove(index);
  const schema::ClassLayout& layout = world_.actors().layout_of(index);
  if (const server::Owner& owner = world_.actor(index).owner;
      layout.prediction && owner.player &&
      !network_.peer(owner.connection)
           .replicator.has_sent(world_, {.actor = world_.actors().id(index)})) {
    end_prediction(owner.player, static_cast<std::uint32_t>(schema::load_builtin(
                                     layout, layout.prediction, world_.actors().state(index))));
  }
}

void ServerCore::end_prediction(PlayerId player, std::uint32_t prediction) {
  if (prediction == 0 || !player_manager_.is_playing(player)) {
    return;
  }
  if (server::ServerSession& session = peer(player_manager_.players()[player]).session;
      session.has(protocol::open_world_feature)) {
    session.send(protocol::PredictionEnded{prediction});
  }
}

void ServerCore::filter_before_destroy(server::ActorIndex index) {
  const server::Actor& actor = world_.actor(index);
  if ((actor.first_call == server::no_call && !actor.torn && !actor.temporary) ||
      actor.lifecycle == server::Lifecycle::torn_off ||
      world_.graph().rules(index).filter == nullptr) {
    return;
  }
  world_.holders().for_each(index, [&](std::uint32_t connection) {
    network_.peer(connection).replicator.run_last_filter(world_, index, player_manager_.players());
  });
}

void ServerCore::log_start() {
  watch_listener();
  for (const schema::CallLayout& call : layout_.calls) {
    const auto takes_it = [&](const schema::ClassLayout& entry) {
      return entry.last_input && call.is_for(entry.local.number - 1);
    };
    if (call.is_input && std::ranges::none_of(layout_.classes, takes_it)) {
      server::log(config_.log, LogLevel::warning, "schema", [&] {
        return "no client can send the input \"" + call.name + "\": give its class takes_input()";
      });
    }
  }
}

void ServerCore::watch_listener() {
  const io::ListenerStats now = network_.listener_stats();
  const io::ListenerStats before = std::exchange(logged_listener_, now);
  if (now.note != before.note) {
    server::log(config_.log, LogLevel::warning, "io",
                [&] { return "using recvmmsg: " + now.note; });
  }
  if (now.websocket_trouble != before.websocket_trouble && !now.websocket_trouble.empty()) {
    server::log(config_.log, LogLevel::error, "websocket", [&] { return now.websocket_trouble; });
  }
  if (now.websocket.refusals != before.websocket.refusals) {
    server::log(config_.log, LogLevel::info, "websocket", [&] {
      return "refused " + std::to_string(now.websocket.refusals - before.websocket.refusals) +
             ", lastly " + now.websocket_refusal;
    });
  }
  if (now.send_overflows != before.send_overflows) {
    server::log(config_.log, LogLevel::warning, "io", [&] {
      return std::to_string(now.send_overflows - before.send_overflows) +
             " datagrams found the send buffer of " + std::to_string(now.send_buffer_bytes) +
             " bytes full; raise net.core.wmem_max, or the link is too slow for the game";
    });
  }
}

ServerCore::~ServerCore() {
  keep_alive_thread_.reset();
  network_.close_at_once(tick_);
}

bool ServerCore::begin_tick(bool wait) {
  if (in_tick_) {
    throw Error("begin_tick: the last tick is still open; call end_tick() first");
  }
  if (stopped_) {
    return false;
  }
  if (!ticks_) {
    ticks_.emplace(config_.server.tick_rate, first_counter_ + 1, clock_->now());
  } else if (wait) {
    clock_->sleep_until(ticks_->next_due());
  } else if (clock_->now() < ticks_->next_due()) {
    return false;
  }

  const std::scoped_lock lock(mutex_);
  const server::TickMark mark;
  stopwatch_.lap();
  tick_started_at_ = stopwatch_.last();
  workers_.reset_times();
  active_at_ = clock_->now();
  if (stop_by_ && (network_.count() == 0 || active_at_ >= *stop_by_)) {
    stopped_ = true;
    return false;
  }
  const Tick previous = std::exchange(tick_, ticks_->advance(active_at_));
  if (tick_ != previous + 1) {
    server::log(config_.log, LogLevel::warning, "overrun", [&] {
      return "tick " + std::to_string(previous) + " ran late; skipped " +
             std::to_string(tick_ - previous - 1);
    });
  }
  network_.read();
  expiry_.begin_tick(tick_);
  if (saver_) {
    saver_->begin_tick(tick_);
  }
  events_.begin_tick(tick_);
  if (stop_requested_.load()) {
    wind_down(active_at_);
  }
  running_times_.read = stopwatch_.lap();
  in_tick_ = true;
  return true;
}

void ServerCore::wind_down(Time now) {
  stop_by_ = stop_by_.value_or(now + stop_timeout);
  network_.acceptor().shut();
  for (const std::uint32_t connection : network_.indices()) {
    constexpr std::string_view text = "the server is stopping";
    player_manager_.close(connection, CloseReason::server_stopped, text, text);
  }
}

void ServerCore::end_tick() {
  if (!std::exchange(in_tick_, false)) {
    throw Error("end_tick: no tick is open; call it once after each begin_tick() that gave true");
  }
  const std::scoped_lock lock(mutex_);
  const server::TickMark mark;
  expiry_.end_tick([&](server::ActorIndex index) {
    player_manager_.viewer_updater().end_possession(index);
    world_.destroy(index);
  });
  player_manager_.end_tick();
  search_index_.end_tick();
  running_times_.game = stopwatch_.lap();

  saving_.lasting.end_tick();
  if (saver_) {
    saver_->end_tick();
  }
  world_.encoder().encode(tick_, workers_);
  history_.record(tick_);
  running_times_.freeze = stopwatch_.lap();

  world_.index_changes();
  if (cluster_hooks_.on_encoded) {
    cluster_hooks_.on_encoded();
  }
  if (tick_hook_) {
    tick_hook_();
  }
  running_times_.index = stopwatch_.lap();

  network_.write({.world = world_,
                  .assets = assets_,
                  .level = player_manager_.level(),
                  .tick = tick_,
                  .ticks_run = ++ticks_run_,
                  .history_ticks = history_.motion_ticks()});
  network_.report_to(world_);
  guard_.report(config_.log);
  if (ticks_run_ % config_.server.tick_rate == 0 && config_.log) {
    watch_listener();
  }
  if (world_.end_tick()) {
    player_manager_.viewer_updater().drop_stale_settings();
  }
  running_times_.write = stopwatch_.lap();
  times_ = running_times_;
  active_at_ = clock_->now();
  if (tick_ended_) {
    tick_ended_();
  }
}

void ServerCore::keep_alive() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  const Duration period = Duration(1s) / config_.server.tick_rate;
  if (lock && clock_->now() - active_at_ >= keep_alive_after + period) {
    network_.keep_alive(tick_);
  }
}

ServerStats ServerCore::stats() {
  ServerStats stats{.players = player_manager_.count(),
                    .actors = world_.count(),
                    .skipped_ticks = ticks_ ? ticks_->skipped() : 0,
                    .clamped_values = world_.encoder().clamps() + call_clamps_,
                    .refused_calls = events_.refused_calls(),
                    .filter_exceptions = guard_.exceptions(),
                    .waiting_players = player_manager_.waiting()};
  with_network([&](const server::Network& network) { network.add_stats(stats); });
  return stats;
}

void ServerCore::set_policy(const Policy& policy) {
  world_.relevancy().set_policy(guard_.guarded(policy));
  const std::scoped_lock lock(mutex_);
  config_.policy = policy;
  ++policy_changes_;
  for (const std::uint32_t connection : network_.indices()) {
    network_.peer(connection).replicator.refresh();
    network_.peer(connection).placed.must_scan = true;
  }
}

Status ServerCore::call(TypeKey type, SubobjectId target, const void* arguments) {
  const std::optional index = layout_.find_call(type);
  if (!index) {
    throw Error("call: this struct is not a call of the schema");
  }
  return call_at(*index, target, arguments);
}

Status ServerCore::call_at(std::uint32_t index, SubobjectId target, const void* arguments) {
  const schema::CallLayout& call = layout_.calls[index];
  if (call.options.to == To::server) {
    throw Error("call: \"" + call.name + "\" is a call that only clients make");
  }
  const server::Actor& actor = require(target.actor, "call");
  server::QueuedCall queued{.call = index,
                            .subobject = target.key,
                            .needs = target.key == 0 ? 0 : require(target, "call").needs};
  if (const std::uint32_t class_index = world_.actors().class_of(target);
      !call.is_for(class_index)) {
    throw Error("call: \"" + call.name + "\" is not declared on() class \"" +
                layout_.classes[class_index].name + '"');
  }
  if (actor.lifecycle != server::Lifecycle::replicated ||
      (call.options.to == To::owner && !player_manager_.is_playing(actor.owner.player))) {
    return Status::gone;
  }
  queued.connection = call.options.to == To::owner ? actor.owner.connection : queued.connection;
  const Status status = encode_call({.call = index, .target = target}, arguments);
  if (status == Status::ok) {
    world_.queue_call(target.actor.slot, queued, call_bits_.bytes());
  }
  return status;
}

Status ServerCore::broadcast_at(std::uint32_t index, const void* arguments) {
  const schema::CallLayout& call = layout_.calls[index];
  if (!call.can_be_broadcast()) {
    throw Error("broadcast: \"" + call.name + "\" must be To::viewers, with no audience");
  }
  const Status status = encode_call({.call = index}, arguments);
  if (status != Status::ok || call_bits_.bytes().size() + protocol::broadcast_overhead_bytes >
                                  config_.limits.server_message_bytes) {
    return Status::too_large;
  }
  world_.queue_broadcast(index, call_bits_.bytes());
  return Status::ok;
}

Status ServerCore::encode_call(const protocol::CallHead& head, const void* arguments) {
  call_bits_.clear();
  protocol::write_message_head({.tick = in_tick_ ? tick_ : tick_ + 1}, call_bits_);
  protocol::write_call_head(head, call_bits_);
  schema::encode(layout_.calls[head.call].arguments, arguments, call_bits_, call_clamps_);
  return call_bits_.bytes().size() > config_.limits.server_message_bytes ? Status::too_large
                                                                         : Status::ok;
}

void ServerCore::move_to_space(server::ActorIndex index, std::uint32_t space) {
  for (const server::ActorIndex moved : world_.set_space(index, space)) {
    if (const server::Owner& owner = world_.actor(moved).owner; owner.possessed) {
      player_manager_.viewer_updater().edit(owner.player).space = space;
    }
  }
}

server::Actor& ServerCore::require(ActorId actor, const char* function) {
  if (world_.find(actor) == nullptr) [[unlikely]] {
    throw_stale(function, "actor", actor);
  }
  return world_.actor(actor.slot);
}

server::Actor& ServerCore::require_own(ActorId actor, const char* function) {
  server::Actor& found = require(actor, function);
  if (found.is_copy()) [[unlikely]] {
    throw_copy(function, actor);
  }
  return found;
}

server::Actor& ServerCore::require_replicated(ActorId actor, const char* function) {
  server::Actor& found = require_own(actor, function);
  if (found.lifecycle != server::Lifecycle::replicated) {
    throw Error(std::string(function) + ": actor " + std::to_string(actor.slot) + " is torn off");
  }
  return found;
}

server::Subobject& ServerCore::require(SubobjectId subobject, const char* function) {
  require(subobject.actor, function);
  server::Subobject* found = world_.actors().find_subobject(subobject.actor.slot, subobject.key);
  if (found == nullptr) {
    throw Error(std::string(function) + ": actor " + std::to_string(subobject.actor.slot) +
                " has no subobject " + std::to_string(subobject.key));
  }
  return *found;
}

server::Player& ServerCore::require(PlayerId player, const char* function) {
  if (player_manager_.players().find(player) == nullptr) {
    throw_stale(function, "player", player);
  }
  return player_manager_.players()[player];
}

server::Owner ServerCore::owner_for(PlayerId player, const char* function) {
  if (!player) {
    return {};
  }
  const server::Player& found = require(player, function);
  return {.player = player, .connection = found.connection, .seat = found.seat};
}

}  // namespace throng::detail
