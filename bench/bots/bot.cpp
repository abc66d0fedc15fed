#include "bench/bots/bot.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "bench/bots/town_check.hpp"
#include "bench/workloads/town/classes.hpp"
#include "engine/client/client_core.hpp"

namespace throng::bench {
namespace {

constexpr double near_metres = 10;
/// Checking every update on every bot would take more of the bots' core than there is to spare.
constexpr std::uint32_t checking_bots = 16;

void learn_world(std::string_view level, Observations& seen) {
  const std::optional<Workload> workload = Workload::from_level(level);
  if (!workload || (seen.world && seen.world->workload() != *workload)) {
    throw Error("these bots do not know the server's level; run `throng serve` of this version");
  }
  if (!seen.world) {
    seen.world.emplace(*workload);
    if (workload->kind == WorkloadKind::churn) {
      seen.script = std::make_unique<churn::Script>(*workload);
    }
  }
}

}  // namespace

Bot::Bot(Client client, std::uint32_t number) : client_(std::move(client)), number_(number) {}

void Bot::connect(const Address& server, std::string_view ticket) {
  client_.connect(server, {.name = "bot-" + std::to_string(number_)}, ticket);
}

void Bot::prefetch(PrefetchStage step) {
  detail::core_of(client_).prefetch(step);
}

void Bot::run_round(std::uint64_t round, Observations& seen) {
  if (stage_ == Stage::gone) {
    return;
  }
  // Calls first, so that they share a datagram with the acknowledgements.
  make_calls(round, seen);
  if (churn_) {
    churn_->begin_round(client_);
  }
  movers_.prefetch();
  client_.update();
  while (const Event* event = client_.poll()) {
    on_event(*event, seen);
  }
  possessed_ = client_.possessed();
  pawn_ = possessed_ || !churn_ ? possessed_ : churn_->spectated();
}

void Bot::leave() {
  if (stage_ != Stage::gone) {
    client_.disconnect();
    stage_ = Stage::leaving;
  }
}

std::vector<Replica> Bot::replicas() const {
  std::vector<Replica> replicas;
  for (const ActorId actor : client_.actors()) {
    if (const Body* body = client_.get<Body>(actor); actor.slot < first_added_slot_) {
      replicas.push_back({.actor = actor.slot, .body = body != nullptr ? *body : Body{}});
      if (const Body* vehicle = client_.get<Body>(client_.parent(actor))) {
        replicas.back().body.position = vehicle->position;
      }
    }
  }
  return replicas;
}

void Bot::make_calls(std::uint64_t round, const Observations& seen) {
  if (!in_game() || !possessed_ || !seen.world) {
    return;
  }
  const float stick = static_cast<float>(round % 100 + 1) / 100;
  if (seen.world->census() == nullptr) {
    client_.call(possessed_, Input{.forward = 1, .sideways = stick, .turn = -stick});
  } else {
    const town::Controls controls{.forward = 1, .sideways = stick, .aim = 360 * stick};
    while (client_.input_progress().due && client_.call(possessed_, controls) == Status::ok) {
    }
  }

  // One ping a second, by the server's time, since busy bots skip rounds. Adding the bot's number
  // spreads the pings over the second.
  const std::uint64_t second = (seen.newest_tick + number_) / seen.world->workload().tick_rate;
  if (second != pinged_second_ && seen.newest_tick < seen.window.last &&
      client_.call(possessed_, Ping{.number = echoes_.next_ping()}) == Status::ok) {
    echoes_.ping_sent();
    pinged_second_ = second;
  }
}

void Bot::on_event(const Event& event, Observations& seen) {
  seen.newest_tick = std::max(seen.newest_tick, event.tick());
  const bool is_update = event.as<Updated>() != nullptr;
  // A pawn that takes inputs is updated for as long as they come.
  seen.changes += event.actor() && !(is_update && event.actor() == possessed_) ? 1U : 0U;
  seen.report.updates += is_update && seen.window.contains(event.tick()) ? 1U : 0U;

  if (event.actor().slot >= first_added_slot_) {
    seen.report.wrong.during_run += check_added_actor(event, seen) ? 0U : 1U;
  } else if (is_update) {
    on_updated(event, seen);
  } else if (const auto* spawned = event.as<Spawned>()) {
    on_spawned(event, spawned->class_id, seen);
  } else {
    on_other(event, seen);
  }
}

bool Bot::check_added_actor(const Event& event, const Observations& seen) {
  const Tick tick = std::min(event.tick(), seen.last_written);
  if (churn_) {
    return churn_->on_actor_event(client_, event, pawn_, tick);
  }
  const bool brings_state = event.as<Updated>() != nullptr || event.as<Spawned>() != nullptr;
  return number_ >= checking_bots || !brings_state ||
         (seen.world && town::is_right_projectile(*seen.world, event, pawn_, tick));
}

void Bot::on_updated(const Event& event, Observations& seen) {
  if (event.actor_value() != 0 && seen.world) {
    movers_.update(event.actor_value(), to_mover_update(event, *seen.world), seen.window,
                   seen.intervals);
  }
  check_state(event, seen);
}

void Bot::on_spawned(const Event& event, ClassId class_id, Observations& seen) {
  if (!seen.world || class_id != seen.world->class_of(event.actor().slot)) {
    ++seen.report.wrong.during_run;
    return;
  }
  start_watching(event, seen);
  check_state(event, seen);
}

void Bot::start_watching(const Event& event, const Observations& seen) {
  if (seen.world && event.actor().slot < seen.world->movers() &&
      !seen.world->rides(event.actor().slot)) {
    client_.set_user_value(event.actor(), movers_.add(to_mover_update(event, *seen.world)));
  }
}

void Bot::stop_watching(const Event& event, const Observations& seen) {
  if (event.actor_value() != 0) {
    movers_.remove(event.actor_value(), event.tick(), seen.window);
  }
}

void Bot::on_other(const Event& event, Observations& seen) {
  if (event.as<Despawned>() != nullptr) {
    checked_.erase(event.actor().slot);
    stop_watching(event, seen);
  } else if (const auto* pause = event.as<Paused>()) {
    // A paused mover is owed no updates.
    stop_watching(event, seen);
    client_.set_user_value(event.actor(), 0);
    if (!pause->paused) {
      start_watching(event, seen);
    }
  } else if (const auto* echo = event.call<Echo>()) {
    echoes_.echo_received(echo->number);
  } else if (const auto* level = event.as<LoadLevel>()) {
    load(level->level, seen);
  } else if (event.as<Joined>() != nullptr && stage_ == Stage::joining) {
    stage_ = Stage::filling_view;
    ++seen.report.joined;
  } else if (event.as<ViewComplete>() != nullptr && stage_ == Stage::filling_view) {
    stage_ = Stage::playing;
    movers_.start(event.tick());
  } else if (const auto* disconnected = event.as<Disconnected>()) {
    on_disconnected(disconnected->reason, seen.report);
  } else if (churn_) {
    churn_->on_other_event(event);
  }
}

void Bot::load(std::string_view level, Observations& seen) {
  learn_world(level, seen);
  if (seen.script) {
    churn_ = std::make_unique<churn::Player>(client_, *seen.script);
  }
  if (seen.world && (seen.script || seen.world->census() != nullptr)) {
    first_added_slot_ = seen.world->actors();
  }
}

void Bot::on_disconnected(CloseReason reason, BotsReport& report) {
  if (stage_ != Stage::leaving) {
    ReasonCounts& counts = in_game() ? report.disconnect_reasons : report.refusals;
    ++counts.at(static_cast<std::size_t>(reason));
  }
  stage_ = Stage::gone;
}

MoverUpdate Bot::to_mover_update(const Event& event, const World& world) {
  if (!pawn_ || pawn_.slot >= world.movers()) {
    return {.tick = event.tick()};
  }
  if (viewpoint_tick_ != event.tick()) {
    viewpoint_tick_ = event.tick();
    viewpoint_ = world.body(pawn_.slot, event.tick()).position;
  }
  const double distance = squared_distance(event.state<Body>()->position, viewpoint_);
  return {.tick = event.tick(), .near = distance <= near_metres * near_metres};
}

void Bot::check_state(const Event& event, Observations& seen) {
  if (number_ >= checking_bots) {
    return;
  }
  const std::uint32_t actor = event.actor().slot;
  if (!seen.world || actor >= seen.world->actors()) {
    ++seen.report.wrong.during_run;
    return;
  }
  const Body& replica = *event.state<Body>();
  Body truth = seen.world->body(actor, std::min(event.tick(), seen.last_written));
  truth.position = seen.world->rides(actor) ? Vec3{} : truth.position;
  const auto [before, is_spawn] = checked_.try_emplace(actor);
  if (is_spawn ? !matches(replica, truth) : !matches_after_update(replica, before->second, truth)) {
    ++seen.report.wrong.during_run;
  }
  before->second = replica;
}

}  // namespace throng::bench
