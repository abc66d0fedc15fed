// A rival that did less than the whole job would flatter nobody.
#include <cstring>
#include <set>

#include "bench/baselines/enet_world.hpp"
#include "bench/bots/reach.hpp"
#include "tests/support/catch.hpp"

namespace throng::bench {
namespace {

void apply_notices(std::span<const std::byte> notices, std::set<std::uint32_t>& known) {
  while (!notices.empty()) {
    std::uint32_t head = 0;
    std::memcpy(&head, notices.data(), sizeof head);
    const bool spawn = head % 2 == 1;
    REQUIRE((spawn ? known.insert(head / 2).second : known.erase(head / 2) == 1));
    notices = notices.subspan(sizeof head + (spawn ? HandmadeWorld::mover_bytes : 0));
  }
}

TEST_CASE("the hand-written server tells a player of all in range, and sends each mover") {
  const Workload workload = Workload::sized(WorkloadKind::field, 100);
  const World truth(workload);
  HandmadeWorld world(workload);
  constexpr std::uint32_t player = 8;
  constexpr Tick last = 800;  // A tick in which this player's props are checked.
  HandmadeWorld::View view;
  std::set<std::uint32_t> known;
  HandmadeWorld::Message message;
  for (Tick tick = 1; tick <= last; ++tick) {
    world.advance();
    message = world.look(player, view);
    apply_notices(message.notices, known);
  }

  std::size_t movers = 0;
  for (std::uint32_t actor = 0; actor < truth.actors(); ++actor) {
    const double squared =
        squared_distance(truth.body(actor, last).position, truth.body(player, last).position);
    if (squared < 149.9 * 149.9 || squared > 160.1 * 160.1) {
      CHECK(known.contains(actor) == (squared < 150 * 150));
    }
    movers += known.contains(actor) && actor < truth.movers() ? 1U : 0U;
  }
  CHECK(movers > 20);
  CHECK(message.snapshot.size() == movers * HandmadeWorld::mover_bytes);
  CHECK(world.players().size() == workload.players);
}

}  // namespace
}  // namespace throng::bench
