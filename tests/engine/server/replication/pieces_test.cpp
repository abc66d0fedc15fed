// An update that is put together from the pieces of a SharedUpdate has the bits that the general
// writer gives, on each instruction set.
#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "base/seeded_random.hpp"
#include "engine/server/replication/update_passes.hpp"
#include "engine/server/world/update_writer.hpp"
#include "tests/engine/quick_paths.hpp"
#include "tests/engine/rig.hpp"
#include "tests/relevancy/only_target.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

using server::block_lanes;
using server::Lanes;

struct Ribbon {
  int length = 0;
};

/// Kites whose fields differ in number, size and order, and each change at a pace of their own.
struct KiteField : Rig {
  SeededRandom dice{1};
  std::vector<ActorId> kites;
  std::vector<SubobjectId> ribbons;

  KiteField() : Rig(make_schema()) {
    server().set_viewpoint(join().player, {});
    for (std::uint32_t index = 0; index < block_lanes; ++index) {
      kites.push_back(server().spawn({.class_id = {1 + (index % 4)}}));
      ribbons.push_back(server().add(
          kites.back(), Ribbon{}, {.audience = index % 3 == 0 ? Audience::owner : Audience::all}));
    }
    on_tick = [this] { fly(); };
  }

  static Schema make_schema() {
    Schema game("kites");
    const auto add = [&](const char* name, std::size_t before, std::size_t after, int most) {
      auto kite = game.dynamic_actor(name);
      for (std::size_t index = 0; index < before + after; ++index) {
        if (index == before) {
          kite.position();
        }
        kite.field<int>("knot" + std::to_string(index), Range{0, most},
                        {.audience = index == 2 ? Audience::owner : Audience::all});
      }
    };
    add("first", 0, 3, 100);
    add("middle", 2, 2, 7);
    add("late", 1, 1, 1'000'000);
    add("many", 0, 10, 500'000);
    game.subobject<Ribbon>("ribbon").field("length", &Ribbon::length);
    return game;
  }

  void fly() {
    constexpr std::array<int, 4> knots{3, 4, 2, 10};
    for (std::uint32_t index = 0; index < kites.size(); ++index) {
      if (dice.below(8) != 0) {
        const float speed = dice.below(300) == 0 ? 20 : 0.03F * static_cast<float>(index % 16);
        server().edit_field<Vec3>(kites[index], "position")->x +=
            server().tick() % 20 < 10 ? speed : -speed;
      }
      for (int knot = 0; knot < knots.at(index % 4); ++knot) {
        if (dice.below(2 + (static_cast<std::uint32_t>(knot) * (index % 7))) == 0) {
          *server().edit_field<int>(kites[index], "knot" + std::to_string(knot)) =
              static_cast<int>(dice.below(8));
        }
      }
      if (index % 5 != 0) {
        detail::core_of(server()).world().encoder().on_lagged(kites[index].slot, 32);
      }
      if (dice.below(25) == 0) {
        ++server().edit<Ribbon>(ribbons[index])->length;
      }
    }
  }

  [[nodiscard]] const server::World& world() { return detail::core_of(server()).world(); }

  [[nodiscard]] wire::BitBuffer written(server::ActorIndex actor, Tick sent, Tick acked) {
    wire::BitBuffer bits;
    server::Recipient recipient(sent, acked, server::usual_rights);
    std::vector<AssetId> assets;
    server::write_update(world().actors(), actor, recipient, {}, bits, assets);
    return bits;
  }
};

/// The kites in one block, for a client that is behind by a different amount with each.
struct LaggingBlock {
  server::ChannelColumns columns;
  server::ChannelBlock block{.columns = &columns};
  server::UpdateList list;
  server::DueBlock due{.block = &block, .list = &list, .index = 3, .first_place = block_lanes};

  explicit LaggingBlock(KiteField& field) {
    for (unsigned lane = 0; lane < block_lanes; ++lane) {
      block.actors[lane] = field.kites[lane].slot;
      const Tick sent = field.server().tick() - field.dice.below(lane % 2 == 0 ? 4 : 12);
      columns.sent[lane] = static_cast<std::uint16_t>(sent);
      columns.acked[lane] = static_cast<std::uint16_t>(sent - field.dice.below(15));
    }
  }
};

TEST_CASE("the pieces of a shared update add up to the update that a client needs") {
  const std::int64_t target = GENERATE(from_range(hwy::SupportedAndGeneratedTargets()));
  const relevancy::OnlyTarget only(target);
  KiteField field;
  field.run(2s);
  std::size_t with_front = 0;
  std::size_t with_later_back = 0;
  std::size_t with_long_back = 0;
  for (int tick = 0; tick < 100; ++tick) {
    CAPTURE(hwy::TargetName(target), tick);
    field.tick();
    LaggingBlock lagging(field);
    server::DueBlock& due = lagging.due;
    const server::SharedUpdate* const shared = field.world().encoder().shared();
    due.due = due.wanted = field.dice.next() | field.dice.next();
    server::UpdateList& list = lagging.list;
    list.reset(2);
    server::list_wanted({&due, 1}, list);
    REQUIRE(list.size == server::count_lanes(due.wanted));
    const server::TakenUpdates taken = server::take_shared_updates(list, 0, shared, 0);
    Lanes served = due.wanted;
    for (const std::uint32_t item : std::span(list.unserved).first(taken.unserved)) {
      served &= ~server::lane_bit(list.places[item]);
    }
    server::for_each_lane(due.wanted, [&](unsigned lane) {
      const server::SharedUpdate& update = shared[lagging.block.actors[lane]];
      REQUIRE(update.serves(update.changed - lagging.columns.sent[lane],
                            update.changed - lagging.columns.acked[lane]) ==
              ((served & server::lane_bit(lane)) != 0));
    });

    wire::BitBuffer expected;
    std::uint32_t after = 0;
    std::size_t bits = 0;
    server::for_each_lane(served, [&](unsigned lane) {
      const server::ActorIndex actor = lagging.block.actors[lane];
      const server::SharedUpdate& update = shared[actor];
      const bool has_front = update.words.back() != 0;
      const std::uint64_t* back = list.backs[due.item(lane)];
      // An update with no front has one position, for the furthest behind that it serves.
      const Tick acked =
          has_front ? lagging.columns.acked[lane] : update.changed - update.acked_lag;
      REQUIRE(acked <= lagging.columns.acked[lane]);
      const wire::BitBuffer one = field.written(actor, lagging.columns.sent[lane], acked);
      const std::uint32_t channel = (due.index * block_lanes) + lane;
      expected.write(wire::gamma(channel - std::exchange(after, channel + 1)));
      expected.append(one);
      bits += one.size();
      with_front += has_front ? 1U : 0U;
      with_later_back += back != update.words.data() ? 1U : 0U;
      with_long_back += server::Piece::size(*back) > wire::word_bits ? 1U : 0U;
    });
    REQUIRE(taken.bits == bits);

    std::array<std::byte, 4096> bytes{};
    server::StateFrame frame{.writer = wire::BitWriter(bytes.data()), .room = expected.size()};
    REQUIRE(server::write_updates(frame, due, served) == 0);
    REQUIRE(frame.writer.size() == expected.size());
    REQUIRE(std::ranges::equal(expected.bytes(), std::span(bytes).first(expected.bytes().size())));
  }
  CHECK(with_front > 500);
  CHECK(with_later_back > 200);
  CHECK(with_long_back > 50);
}

}  // namespace
}  // namespace throng::test
