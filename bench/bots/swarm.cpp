#include "bench/bots/swarm.hpp"

#include <algorithm>

#include "bench/bots/churn_check.hpp"
#include "bench/bots/town_check.hpp"
#include "bench/workloads/schema.hpp"

namespace throng::bench {

Swarm::Swarm(const SwarmOptions& options) {
  const Schema schema = make_schema();
  ClientConfig config = options.client;
  config.report_updates = true;
  config.keeper_thread = false;

  bots_.reserve(options.count);
  tickets_.reserve(options.count);
  for (std::uint32_t bot = 0; bot < options.count; ++bot) {
    bots_.emplace_back(
        options.make_client ? options.make_client(schema, config, bot) : Client(schema, config),
        bot);
    tickets_.push_back(options.make_ticket ? options.make_ticket(bot) : std::string());
  }
  seen_.report.players = options.count;
}

void Swarm::connect(const Address& server, std::uint32_t count) {
  for (; started_ < std::min<std::size_t>(count, bots_.size()); ++started_) {
    bots_[started_].connect(server, tickets_[started_]);
  }
}

void Swarm::run_round() {
  prefetch_pipeline(
      bots_.size(), [&](std::size_t bot, PrefetchStage step) { bots_[bot].prefetch(step); },
      [&](std::size_t bot) { bots_[bot].run_round(rounds_, seen_); });
  ++rounds_;
}

void Swarm::leave() {
  std::ranges::for_each(bots_, &Bot::leave);
}

std::uint32_t Swarm::count(Bot::Stage stage) const {
  return static_cast<std::uint32_t>(std::ranges::count(bots_, stage, &Bot::stage));
}

std::uint64_t Swarm::unanswered_pings() const {
  std::uint64_t unanswered = 0;
  for (const Bot& bot : bots_) {
    unanswered += bot.in_game() ? bot.echoes().unanswered() : 0;
  }
  return unanswered;
}

std::optional<std::uint32_t> Swarm::tick_rate() const {
  return seen_.world ? std::optional(seen_.world->workload().tick_rate) : std::nullopt;
}

WrongReplicas Swarm::compare_replicas(const Policy& policy) const {
  WrongReplicas wrong;
  if (!seen_.world) {
    return wrong;
  }
  std::optional<churn::Check> churn;
  if (seen_.script) {
    churn.emplace(*seen_.script, seen_.last_written, policy);
  }
  const ReplicaCheck check(*seen_.world, seen_.last_written, policy,
                           churn ? churn->teams() : std::vector<std::uint32_t>());
  for (const Bot& bot : bots_) {
    if (!bot.in_game()) {
      continue;
    }
    check.count(bot.pawn(), bot.replicas(), wrong);
    if (seen_.world->census() != nullptr) {
      town::count_wrong_citizens(*seen_.world, bot.client(), seen_.last_written, wrong);
    }
    if (churn && bot.churn() != nullptr) {
      churn->count(bot.client(), bot.pawn(), bot.churn()->gone_doors(), wrong);
    }
  }
  return wrong;
}

BotsReport Swarm::report() const {
  BotsReport report = seen_.report;
  Intervals intervals = seen_.intervals;
  for (const Bot& bot : bots_) {
    report.echoes += bot.echoes().echoes();
    report.echo_errors += bot.echoes().errors();
    if (bot.in_game()) {
      bot.movers().count_waiting(seen_.window, intervals);
    }
  }
  report.echo_errors += unanswered_pings();
  report.refusals.at(static_cast<std::size_t>(CloseReason::timed_out)) +=
      count(Bot::Stage::joining);

  const Window& window = seen_.window;
  report.ticks = window.first == never ? 0 : window.last + 1 - window.first;
  const double tick_ms = per(1000, tick_rate().value_or(0));
  report.update_interval_ms = intervals.all.percentiles(tick_ms);
  report.near_update_interval_ms = intervals.near.percentiles(tick_ms);
  return report;
}

}  // namespace throng::bench
