#include <algorithm>
#include <chrono>
#include <deque>

#include <throng/test_network.hpp>

#include "examples/outpost/bot.hpp"
#include "examples/outpost/game.hpp"
#include "host/host_environment.hpp"
#include "tests/host/scratch_folder.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

using namespace std::chrono_literals;
using outpost::Bot;

/// The example on a link of 80 ms there and back, with its store in `folder`.
struct Outpost {
  explicit Outpost(const ScratchFolder& folder, std::vector<std::string> arguments = {})
      : host(host::make_host(outpost::make_schema(),
                             {.defaults = {.config = outpost::make_config(),
                                           .log = {.level = LogLevel::error},
                                           .store = {.file = folder.path("world.db")}},
                              .arguments = std::move(arguments)},
                             {.make_server =
                                  [this](const Schema& schema, const ServerConfig& config) {
                                    return network.make_server(schema, config);
                                  }})),
        game(server, host.store().value_or(host::StoreStatus{}).is_new, 40) {}

  Bot& add(const std::string& name, Bot::Trade trade) {
    Client client = network.make_client(outpost::make_schema(), {.game_version = 1});
    client.connect(server.address(), {.name = name});
    return bots.emplace_back(std::move(client), trade);
  }

  [[nodiscard]] bool comes_to(const std::function<bool()>& done) {
    for (const auto end = network.elapsed() + 600s; !done() && network.elapsed() < end;) {
      host.begin_tick();
      game.tick();
      host.end_tick();
      std::ranges::for_each(bots, &Bot::update);
    }
    return done();
  }

  [[nodiscard]] const outpost::Chest& camp() const {
    return *server.get<outpost::Chest>(
        server.in_sphere<outpost::Chest>(outpost::camp, 1).at(0).actor);
  }

  TestNetwork network{{.faults = {.delay = 40ms}}};
  host::Host host;
  Server& server = host.server();
  outpost::Game game;
  std::deque<Bot> bots;
};

TEST_CASE("the outpost's wood, stumps and heroes are there after a restart, and trees grow back") {
  const ScratchFolder folder;
  LastingId ann;
  {
    Outpost first(folder);
    outpost::Player& cutter = first.add("ann", Bot::Trade::woodcutter).player();
    REQUIRE(first.comes_to([&] { return first.camp().wood == outpost::bag_size; }));
    ann = first.server.lasting_id(cutter.hero());
    CHECK(first.camp().last_giver == cutter.hero());
  }
  Outpost second(folder);
  CHECK(second.camp().wood == outpost::bag_size);
  CHECK(!second.camp().last_giver);
  CHECK(second.server.actors<outpost::Cart>().size() == 3);
  CHECK(second.server.actors<outpost::Stump>().size() == 2);
  CHECK(second.server.actors<outpost::Tree>().size() == outpost::tree_count - 2);

  outpost::Player& back = second.add("ann", Bot::Trade::archer).player();
  REQUIRE(second.comes_to([&] { return static_cast<bool>(back.hero()); }));
  CHECK(second.server.lasting_id(back.hero()) == ann);
  CHECK(second.server.get<outpost::Hero>(back.hero())->visits == 2);
  CHECK(second.camp().last_giver == back.hero());
  REQUIRE(second.comes_to([&] { return second.server.actors<outpost::Stump>().empty(); }));
  CHECK(second.server.actors<outpost::Tree>().size() == outpost::tree_count);
}

TEST_CASE("in the outpost a delver brings wood from a cave, and an archer knocks somebody out") {
  const ScratchFolder folder;
  Outpost world(folder);
  outpost::Player& delver = world.add("ann", Bot::Trade::delver).player();
  CHECK(world.comes_to([&] { return world.camp().wood == 4; }));
  CHECK(delver.notice() == "ann has come to the outpost");
  world.add("bob", Bot::Trade::archer);
  CHECK(world.comes_to([&] { return delver.notice().starts_with("ann was knocked out"); }));
}

TEST_CASE("an outpost's passenger is drawn on the cart, which stays when its driver leaves") {
  const ScratchFolder folder;
  Outpost world(folder);
  outpost::Player& ann = world.add("ann", Bot::Trade::driver).player();
  outpost::Player& bob = world.add("bob", Bot::Trade::driver).player();
  REQUIRE(world.comes_to([&] {
    const auto* cart = ann.client().get<outpost::Cart>(ann.client().parent(bob.hero()));
    return cart != nullptr && (cart->speed > 15 || bob.client().get<outpost::Cart>(
                                                       bob.client().possessed()) != nullptr);
  }));
  const ActorId cart = world.server.parent(bob.hero());
  outpost::Player& driver = ann.client().owns(cart) ? ann : bob;
  REQUIRE(world.comes_to([&] { return world.server.get<outpost::Cart>(cart)->speed > 15; }));
  for (const ActorId rider : {ann.hero(), bob.hero()}) {
    CHECK(outpost::distance(driver.drawn_at(rider), driver.drawn_at(cart)) ==
          Approx(0.5).margin(0.02));
  }
  driver.client().disconnect();
  REQUIRE(world.comes_to([&] { return world.server.players().size() == 1; }));
  CHECK(!world.server.owner(cart));
  CHECK(world.server.children(cart).size() == 1);
}

TEST_CASE("a full outpost tells a player their place, and lets them in when a seat is free") {
  const ScratchFolder folder;
  Outpost world(folder, {"--set=server.max_players=1"});
  outpost::Player& ann = world.add("ann", Bot::Trade::archer).player();
  REQUIRE(world.comes_to([&] { return static_cast<bool>(ann.hero()); }));
  outpost::Player& bob = world.add("bob", Bot::Trade::archer).player();
  CHECK(world.comes_to([&] { return bob.notice() == "Place in the queue: 1"; }));
  ann.client().disconnect();
  CHECK(world.comes_to([&] { return static_cast<bool>(bob.hero()); }));
}

}  // namespace
}  // namespace throng::test
