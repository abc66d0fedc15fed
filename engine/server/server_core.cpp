#include "engine/server/server_core.hpp"

#include <utility>

#include "engine/schema/value_codec.hpp"
#include "engine/server/config_check.hpp"
#include "engine/server/log.hpp"

namespace throng::detail {
namespace {

using namespace std::chrono_literals;

constexpr io::Duration keeper_period = 100ms;
constexpr io::Duration late = 1s;
constexpr io::Duration stop_patience = 2s;

ServerConfig checked(const ServerConfig& config, const Schema& schema) {
  if (const std::optional fault = engine::check_config(config, &detail::info_of(schema))) {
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

}  // namespace

ServerCore::ServerCore(const Schema& game_schema, const ServerConfig& settings,
                       const engine::ServerEnvironment& environment)
    : schema_(game_schema),
      config_(checked(settings, game_schema)),
      layout_(schema::compile(detail::info_of(game_schema))),
      clock_(environment.clock),
      workers_(config_.server.threads, config_.server.pin_threads),
      world_(layout_, config_.policy, config_.server.tick_rate, workers_.count()),
      motion_(world_),
      history_(world_, config_.server.tick_rate),
      network_(config_, layout_, environment, workers_),
      roster_(config_, network_, world_, assets_),
      local_clients_(environment.local_clients),
      first_counter_(environment.first_counter),
      tick_(environment.first_counter),
      active_at_(clock_->now()) {
  if (environment.keeper_round != nullptr) {
    *environment.keeper_round = [this] { keep_alive(); };
  } else {
    keeper_.emplace(keeper_period, [this] { keep_alive(); });
  }
  log_start();
}

void ServerCore::log_start() {
  if (const std::string note = stats().io_note; !note.empty()) {
    engine::log(config_.log, LogLevel::warning, "io", [&] { return "using recvmmsg: " + note; });
  }
}

ServerCore::~ServerCore() {
  keeper_.reset();
  network_.say_goodbye(tick_);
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
  stopwatch_.lap();
  tick_started_at_ = stopwatch_.last();
  workers_.forget_times();
  active_at_ = clock_->now();
  if (stop_by_ && (network_.count() == 0 || active_at_ >= *stop_by_)) {
    stopped_ = true;
    return false;
  }
  const Tick previous = std::exchange(tick_, ticks_->advance(active_at_));
  if (tick_ != previous + 1) {
    engine::log(config_.log, LogLevel::warning, "overrun", [&] {
      return "tick " + std::to_string(previous) + " ran late; skipped " +
             std::to_string(tick_ - previous - 1);
    });
  }
  network_.read();
  roster_.begin_tick(tick_);
  if (stop_requested_.load()) {
    wind_down(active_at_);
  }
  running_times_.read = stopwatch_.lap();
  in_tick_ = true;
  return true;
}

void ServerCore::wind_down(io::Time now) {
  stop_by_ = stop_by_.value_or(now + stop_patience);
  network_.gate().shut();
  for (const std::uint32_t connection : network_.slots()) {
    constexpr std::string_view text = "the server is stopping";
    roster_.close(connection, CloseReason::server_stopped, text, text);
  }
}

void ServerCore::end_tick() {
  if (!std::exchange(in_tick_, false)) {
    throw Error("end_tick: no tick is open; call it once after each begin_tick() that gave true");
  }
  const std::scoped_lock lock(mutex_);
  roster_.end_tick();
  running_times_.game = stopwatch_.lap();

  motion_.mark(tick_);
  world_.freeze(tick_, workers_);
  history_.record(tick_);
  running_times_.freeze = stopwatch_.lap();

  world_.index();
  if (tap_) {
    tap_();
  }
  running_times_.index = stopwatch_.lap();

  for (const auto [connection, actor] : world_.news().direct()) {
    network_.peer(connection).view.attend(actor);
  }
  network_.write({.world = world_,
                  .assets = assets_,
                  .level = roster_.level(),
                  .tick = tick_,
                  .round = ++round_});
  if (world_.end_tick()) {
    roster_.outlooks().drop_stale_settings();
  }
  running_times_.write = stopwatch_.lap();
  times_ = running_times_;
  active_at_ = clock_->now();
}

void ServerCore::keep_alive() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  const io::Duration period = io::Duration(1s) / config_.server.tick_rate;
  if (lock && clock_->now() - active_at_ >= late + period) {
    network_.keep_alive(tick_);
  }
}

ServerStats ServerCore::stats() {
  ServerStats stats{.players = roster_.count(),
                    .actors = world_.count(),
                    .skipped_ticks = ticks_ ? ticks_->skipped() : 0,
                    .clamped_values = world_.clamps() + call_clamps_};
  with_network([&](const engine::Network& network) { network.add_stats(stats); });
  return stats;
}

void ServerCore::set_policy(const Policy& policy) {
  world_.set_policy(policy);
  const std::scoped_lock lock(mutex_);
  config_.policy = policy;
  ++policy_changes_;
  for (const std::uint32_t connection : network_.slots()) {
    network_.peer(connection).view.refresh();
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
  const replication::Actor& actor = require(target.actor, "call");
  replication::QueuedCall queued{.call = index,
                                 .subobject = target.key,
                                 .needs = target.key == 0 ? 0 : require(target, "call").needs};
  if (actor.life != replication::Life::replicated ||
      (call.options.to == To::owner && !roster_.is_playing(actor.owner.player))) {
    return Status::gone;
  }
  queued.connection = call.options.to == To::owner ? actor.owner.connection : queued.connection;
  call_bits_.clear();
  replication::write_message_head({.tick = in_tick_ ? tick_ : tick_ + 1}, call_bits_);
  replication::write_call_head({.call = index, .target = target}, call_bits_);
  schema::encode(call.arguments, arguments, call_bits_, call_clamps_);
  if (call_bits_.bytes().size() > config_.limits.server_message_bytes) {
    return Status::too_large;
  }
  world_.queue_call(target.actor.slot, queued, call_bits_.bytes());
  return Status::ok;
}

replication::Actor& ServerCore::require(ActorId actor, const char* function) {
  if (world_.find(actor) == nullptr) [[unlikely]] {
    throw_stale(function, "actor", actor);
  }
  return world_.actor(actor.slot);
}

replication::Actor& ServerCore::require_replicated(ActorId actor, const char* function) {
  replication::Actor& found = require(actor, function);
  if (found.life != replication::Life::replicated) {
    throw Error(std::string(function) + ": actor " + std::to_string(actor.slot) + " is torn off");
  }
  return found;
}

replication::Subobject& ServerCore::require(SubobjectId subobject, const char* function) {
  require(subobject.actor, function);
  replication::Subobject* found = world_.find_subobject(subobject.actor.slot, subobject.key);
  if (found == nullptr) {
    throw Error(std::string(function) + ": actor " + std::to_string(subobject.actor.slot) +
                " has no subobject " + std::to_string(subobject.key));
  }
  return *found;
}

engine::Player& ServerCore::require(PlayerId player, const char* function) {
  engine::Player* found = roster_.players().find(player);
  if (found == nullptr) {
    throw_stale(function, "player", player);
  }
  return *found;
}

replication::Owner ServerCore::owner_for(PlayerId player, const char* function) {
  if (!player) {
    return {};
  }
  const engine::Player& found = require(player, function);
  return {.player = player, .connection = found.connection, .seat = found.seat};
}

}  // namespace throng::detail
