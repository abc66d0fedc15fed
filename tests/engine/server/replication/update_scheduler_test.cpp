#include "engine/server/replication/update_scheduler.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "base/seeded_random.hpp"
#include "engine/server/replication/actor_channels.hpp"
#include "engine/server/replication/spawn_backlog.hpp"
#include "tests/support/catch.hpp"

namespace throng::server {
namespace {

using relevancy::subticks;

/// A view whose actors all change in every tick, with no world or link around it.
struct BusyView {
  struct Mover {
    std::uint16_t bits = 40;
    int sends = 0;
    Tick last_sent = 0;
    Tick longest_gap = 0;
  };

  relevancy::Graph graph;
  ActorChannels channels;
  UpdateScheduler scheduler;
  SchedulerScratch scratch;
  UpdateList list;
  std::vector<Mover> movers;
  std::vector<std::uint32_t> order;  ///< The channels, as they were sent.
  Tick tick = 1;
  std::size_t saved_bits = 0;
  bool link_saves = true;
  std::size_t encodes = 0;
  /// If set, each is sent only once, as a still actor is.
  bool only_spawns = false;
  std::optional<SpawnBacklog> backlog;
  std::size_t most_blocks = 0;  ///< That the scheduler was given at once.

  explicit BusyView(const ClassPolicy& rules = {})
      : graph({.classes = {{"mover", rules}}}, {{.name = "mover", .has_position = true}}, 30) {
    graph.add({0, 1}, 0, {});
    channels.begin_tick(tick, 0);
  }

  std::uint32_t add(relevancy::UpdateRate rate, std::uint16_t bits = 40) {
    const auto channel = static_cast<std::uint32_t>(movers.size());
    REQUIRE(channels.open(channel, ActorChannels::Habit::busy) == channel);
    channels.set_rate(channel, rate);
    movers.push_back({.bits = bits, .last_sent = tick});
    return channel;
  }
  std::uint32_t add(float weight, std::uint16_t bits = 40) {
    return add({.weight = weight, .longest_wait = 30 * subticks}, bits);
  }

  void run(int ticks, std::size_t budget_bits) {
    for (; ticks > 0; --ticks, ++tick) {
      channels.begin_tick(tick, tick - 1);
      const auto now = static_cast<std::uint32_t>(tick * subticks);
      std::vector<DueBlock> blocks;
      list.reset(channels.timed_blocks().size());
      if (backlog) {
        backlog->review(channels.timed_blocks(),
                        SpawnBacklog::most_spawns_in(budget_bits + saved_bits), now);
      }
      for (std::size_t place = 0; place < channels.timed_blocks().size(); ++place) {
        const ActorChannels::TimedBlock& timed = channels.timed_blocks()[place];
        if (!backlog || !backlog->must_wait(place)) {
          blocks.push_back({.block = timed.block,
                            .list = &list,
                            .index = timed.index,
                            .first_place = static_cast<std::uint32_t>(blocks.size() * block_lanes),
                            .due = find_due(*timed.columns, timed.block->sets.awake, now)});
        }
      }
      most_blocks = std::max(most_blocks, blocks.size());
      const auto encode = [&](std::span<DueBlock> some, std::size_t& bits) {
        for (DueBlock& block : some) {
          REQUIRE((block.wanted & block.encoded) == 0);
          for_each_lane(block.wanted, [&](unsigned lane) {
            bits += list.bits[list.add(block.first_place + lane)] =
                movers[(block.index * block_lanes) + lane].bits;
            ++encodes;
          });
          block.encoded |= std::exchange(block.wanted, 0);
        }
      };
      const UpdateScheduler::Request request{
          blocks, budget_bits + saved_bits, budget_bits, now, graph, scratch, encode};
      const bool saving = !scheduler.choose_all(request) && scheduler.choose_by_rank(request);
      const std::size_t bits = send(blocks);
      REQUIRE(bits <= request.budget_bits);
      saved_bits = saving && link_saves ? request.budget_bits - bits : 0;
    }
  }

  std::size_t send(const std::vector<DueBlock>& blocks) {
    std::size_t bits = 0;
    for (const DueBlock& block : blocks) {
      static_cast<void>(channels.on_delivered(channels.on_sent(block.index, block.chosen)));
      for_each_lane(block.chosen, [&](unsigned lane) {
        Mover& mover = movers[order.emplace_back((block.index * block_lanes) + lane)];
        bits += mover.bits + 1U;
        ++mover.sends;
        if (only_spawns) {
          channels.fall_asleep(order.back());
        }
        mover.longest_gap =
            std::max(mover.longest_gap, tick - std::exchange(mover.last_sent, tick));
      });
    }
    return bits;
  }
};

TEST_CASE("twice the weight is sent twice as often, and little more is encoded than is sent") {
  BusyView view;
  for (int index = 0; index < 1000; ++index) {
    view.add(index % 2 == 0 ? 1.0F : 2.0F);
  }
  view.run(300, 6'000);
  CHECK(view.movers[501].sends == Approx(2 * view.movers[500].sends).epsilon(0.15));
  CHECK(view.order.size() > 300 * 6'000 / 48);
  CHECK(view.encodes < view.order.size() * 3 / 2);
}

TEST_CASE("the blocks of a long backlog that are set aside hold none of the best spawns") {
  // The spawns of a block are alike, as when they are opened nearest first, or are anything.
  const std::uint32_t scatter = GENERATE(0U, 300U, 20'000U);
  BusyView view;
  view.only_spawns = true;
  view.backlog.emplace();
  SeededRandom random(scatter);
  for (int wave = 0; wave < 3; ++wave) {
    for (std::uint32_t index = 0; index < 4'096; ++index) {
      view.add(1 + static_cast<float>(index + random.below(scatter + 1)));
    }
    view.run(1, 0);
    view.tick += 10;
  }
  view.most_blocks = 0;
  constexpr std::size_t budget_bits = 2'000;
  for (int tick = 0; tick < 60; ++tick) {
    view.run(1, budget_bits);
    const auto now = static_cast<std::uint32_t>((view.tick - 1) * subticks);
    // By weight, and by age: each spawn's key, and whether it was set aside.
    std::array<std::vector<std::pair<std::uint32_t, bool>>, 2> orders;
    for (std::size_t place = 0; place < view.channels.timed_blocks().size(); ++place) {
      const ActorChannels::TimedBlock& timed = view.channels.timed_blocks()[place];
      const Lanes due = timed.block->sets.awake;
      std::array<RankKeys, 2> keys{};
      const std::array lanes{due, rank_lanes(*timed.columns, due, due, now, keys[0], keys[1])};
      for (std::size_t order = 0; order < 2; ++order) {
        for_each_lane(lanes.at(order), [&](unsigned lane) {
          orders.at(order).emplace_back(~keys.at(order).keys[lane], view.backlog->must_wait(place));
        });
      }
    }
    for (auto& order : orders) {
      const auto best = std::span(order).first(std::min(order.size(), budget_bits / 40));
      std::ranges::nth_element(order, order.begin() + std::ssize(best));
      REQUIRE(std::ranges::none_of(best, [](const auto& spawn) { return spawn.second; }));
    }
  }
  CHECK(view.order.size() > 60 * 40);
  CHECK((scatter != 0 || view.most_blocks < 40));  // Of 192.
}

TEST_CASE("a backlog gets half of the budget, oldest first, and never beats priority") {
  BusyView view;
  std::vector<std::uint32_t> near;
  while (near.size() < 150) {
    near.push_back(view.add(100));
  }
  view.run(1, 0);
  for (int tick = 0; tick < 40; ++tick) {
    for (int wall = 0; wall < 100; ++wall) {
      view.add(0.001F * static_cast<float>(1 + tick));
    }
    view.run(1, 0);
  }
  view.run(30, 0);
  // The near ones are the oldest of all, so they start afresh here.
  view.run(1, 160 * 43);
  view.order.clear();
  view.run(30, 200 * 43);

  std::erase_if(view.order, [&](std::uint32_t channel) { return channel < near.size(); });
  CHECK(view.order.size() > 30 * 85);
  // A hundred walls are of each age.
  CHECK(std::ranges::is_sorted(view.order, {},
                               [](std::uint32_t channel) { return (channel - 150) / 100; }));
  // The other half carries more than half of the near ones.
  CHECK(view.movers[near.back()].sends >= 30 / 2);
}

TEST_CASE("an update far larger than the budget goes in the end, whether overdue or own") {
  BusyView view;
  for (int index = 0; index < 500; ++index) {
    view.add(1);
  }
  const std::uint32_t large = view.add(1e-6F, 6'000);
  const bool own = GENERATE(false, true);
  view.channels.set_access(large, {.ownership = static_cast<std::uint8_t>(own ? 3 : 0)}, false);
  view.run(200, 1'200);
  CHECK(view.movers[large].sends >= (own ? 15 : 2));
  CHECK(view.movers.front().sends >= 2);
}

TEST_CASE("two large updates take turns when the link can save up for only one") {
  BusyView view;
  view.link_saves = false;
  const std::uint32_t far = view.add(1e-6F, 3'500);
  const std::uint32_t own = view.add(1, 3'500);
  view.channels.set_access(own, {.ownership = 3}, false);
  view.run(300, 5'000);
  CHECK(view.tick - view.movers[far].last_sent <= 30 + 5);
  CHECK(view.movers[far].longest_gap <= 30 + 5);
  CHECK(view.movers[own].sends > 250);
}

TEST_CASE("forced updates go before ordinary ones, but leave the overdue their half") {
  BusyView view;
  for (int index = 0; index < 400; ++index) {
    view.add(index < 200 ? 1e-6F : 1);
  }
  for (int tick = 0; tick < 120; ++tick) {
    for (std::uint32_t channel = 0; channel < 200; ++channel) {
      view.channels.force(channel);
    }
    view.run(1, 50 * 43);
    REQUIRE((tick >= 29 || view.movers.back().sends == 0));
  }
  CHECK(view.movers.back().sends >= 2);
  CHECK(view.movers.back().longest_gap <= 30 + 10);
}

TEST_CASE("a capped class keeps to its share until it is overdue") {
  BusyView view({.max_share = 0.25});
  const int capped = GENERATE(200, 2'000);
  for (int index = 0; index < capped; ++index) {
    view.add(view.graph.update_rate({}, 0, 0));
  }
  view.run(25, 100 * 45);
  CHECK(static_cast<double>(view.order.size()) == Approx(25 * 25).epsilon(0.15));
  view.run(100, 100 * 45);
  view.order.clear();
  view.run(100, 100 * 45);
  CHECK((view.order.size() > 100 * 50) == (capped == 2'000));
}

TEST_CASE("a join fills in nearest first, overdue or not") {
  BusyView view;
  for (int distance = 150; distance > 0; --distance) {
    view.add(view.graph.update_rate({}, 0, static_cast<float>(distance * distance)));
  }
  view.run(GENERATE(0, 1, 100), 0);
  view.run(1, 100 * 43);
  CHECK(view.order.size() >= 95);
  CHECK(view.order.front() >= 48);
}

TEST_CASE("in a crowd, near movers go every second tick and none waits much over a second") {
  BusyView view({.rate = {{10, 30}, {150, 5}}});
  const double off_centre = GENERATE(0.0, 50.0);
  SeededRandom random(1);
  std::vector<std::uint32_t> near;
  for (int index = 0; index < 1000; ++index) {
    const double x = random.between(-50, 50) - off_centre;
    const double distance = std::hypot(x, random.between(-50, 50) - off_centre);
    const std::uint32_t channel =
        view.add(view.graph.update_rate({}, 0, static_cast<float>(distance * distance)));
    if (distance <= 10) {
      near.push_back(channel);
    }
  }
  view.run(90, 170 * 47);
  for (BusyView::Mover& mover : view.movers) {
    mover.longest_gap = 0;
  }
  view.run(210, 170 * 47);
  for (const std::uint32_t channel : near) {
    CHECK(view.movers[channel].longest_gap <= 2);
  }
  CHECK(std::ranges::max(view.movers, {}, &BusyView::Mover::longest_gap).longest_gap <= 33);
}

}  // namespace
}  // namespace throng::server
