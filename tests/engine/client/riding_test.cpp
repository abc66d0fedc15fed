// Vehicles, eased corrections and projectiles.
#include <algorithm>
#include <variant>

#include <throng/spawn_predictor.hpp>

#include "tests/engine/client/match.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

struct Car {
  Vec3 position{};
};
struct Dart {
  Vec3 position{};
};
struct Throttle {
  std::uint32_t dart = 0;
};
struct Whistle {};

void run_on(Pawn& pawn, const Throttle& /*input*/) {
  pawn.position.x += 0.1F;
}
void speed_on(Car& car, const Throttle& /*input*/) {
  car.position.x += 1;
}
void fly_on(Dart& dart) {
  dart.position.y += 1;
}

Schema road_schema(bool delay_events = true) {
  Schema schema = match_schema();
  schema.actor<Car>("car").position(&Car::position).interpolated().takes_input();
  schema.actor<Dart>("dart")
      .position(&Dart::position)
      .interpolated({.delay_events = delay_events})
      .predictable();
  schema.input<Throttle>("throttle").field("dart", &Throttle::dart);
  schema.call<Whistle>("whistle", {.to = To::viewers});
  return schema;
}

/// One client at full throttle.
struct Road {
  explicit Road(const MatchOptions& options = {}) : match(options, road_schema()) {
    match.on_event = [this](const Event& event) {
      if (const auto* input = event.call<Throttle>()) {
        server.get<Car>(event.actor()) != nullptr
            ? speed_on(*server.edit<Car>(event.actor()), *input)
            : run_on(*server.edit<Pawn>(event.actor()), *input);
        if (input->dart != 0 && refuses) {
          server.refuse_spawn(event.player(), input->dart);
        } else if (input->dart != 0) {
          server.spawn(Dart{},
                       {.owner = event.player(), .lifetime_seconds = 2, .prediction = input->dart});
        }
      }
    };
    match.on_tick = [this] {
      std::ranges::for_each(server.actors<Dart>(),
                            [&](ActorId dart) { fly_on(*server.edit<Dart>(dart)); });
    };
    match.on_frame = [this](Client& /*client*/) {
      corrections += predictor.reconcile(client) ? 1 : 0;
      while (client.input_progress().due) {
        predictor.send(client, {std::exchange(shoots, false) ? darts.spawn(client, {}) : 0});
      }
      draw();
    };
  }

  Match match;
  Server& server = match.server;
  Client& client = match.join(road_schema());
  ActorId pawn = client.possessed();
  Predictor<std::variant<Car, Pawn>, Throttle> predictor{speed_on, run_on};
  SpawnPredictor<Dart> darts{fly_on};
  std::function<void()> draw = [] {};
  int corrections = 0;
  bool shoots = false;
  bool refuses = false;
};

TEST_CASE("one predictor serves on foot and at the wheel, and a passenger is drawn with the car") {
  Road road;
  road.match.run(1s);
  REQUIRE(road.predictor.state<Pawn>() != nullptr);
  const ActorId car = road.server.spawn(Car{});
  const ActorId passenger = road.server.spawn(Mover{.position = {.y = 2}});
  road.server.attach(passenger, car);
  road.server.possess(road.match.players[0], car);
  road.match.run(1s);
  CHECK(road.predictor.state<Pawn>() == nullptr);

  double worst = 0;
  road.corrections = 0;
  road.draw = [&] {
    const Vec3 drawn = road.predictor.interpolated<Car>(road.client).value_or(Car{}).position;
    const Vec3 rider = road.client.interpolated_pose(passenger).value_or(Pose{}).position;
    worst = std::max(worst, distance(rider, {drawn.x, 2, 0}));
  };
  road.match.run(2s);
  CHECK(worst < 0.02);
  CHECK(road.corrections == 0);
  CHECK(road.predictor.state<Car>()->position.x > road.client.get<Car>(car)->position.x + 2);

  road.draw = [] {};
  road.server.possess(road.match.players[0], road.pawn);
  road.match.run(1s);
  CHECK(road.predictor.state<Pawn>() != nullptr);
  CHECK(road.predictor.state<Car>() == nullptr);
}

TEST_CASE("an eased correction is drawn in small steps, and a teleport at once") {
  const auto [seconds, teleports] =
      GENERATE(table<double, bool>({{0.3, false}, {0, false}, {0.3, true}}));
  Road road;
  road.predictor.ease_corrections(seconds);
  road.match.run(1s);
  double last = 0;
  double longest = 0;
  road.draw = [&] {
    const double y = road.predictor.interpolated<Pawn>(road.client).value_or(Pawn{}).position.y;
    longest = std::max(longest, std::abs(y - std::exchange(last, y)));
  };
  road.server.edit<Pawn>(road.pawn)->position.y = 3;
  if (teleports) {
    road.server.teleport(road.pawn);
  }
  road.match.run(1s);
  CHECK(last == Approx(3).margin(0.01));
  CHECK((seconds == 0 || teleports ? longest > 2.9 : longest < 0.25));
}

TEST_CASE("a predicted spawn is drawn once from the first frame, and never jumps or turns back") {
  Road road({.seed = GENERATE(1U, 2U, 3U), .faults = GENERATE(steady_link, poor_link)});
  road.match.run(1s);
  road.shoots = true;
  std::vector<float> path;
  std::size_t most = 0;
  bool confirmed = false;
  bool vanished = false;
  road.draw = [&] {
    const std::span drawn = road.darts.draw(road.client);
    most = std::max(most, drawn.size());
    vanished = vanished || (drawn.empty() && !path.empty());
    if (!drawn.empty()) {
      REQUIRE(!vanished);
      confirmed = confirmed || drawn[0].actor;
      path.push_back(drawn[0].state.position.y);
    }
  };
  road.match.run(3s);
  CHECK(most == 1);
  CHECK(confirmed);
  CHECK(vanished);
  REQUIRE(path.size() > 250);
  CHECK(path.front() < 0.3);
  CHECK(path.back() > 58);
  for (std::size_t frame = 1; frame < path.size(); ++frame) {
    // A frame is 0.21 ticks.
    REQUIRE(path[frame] - path[frame - 1] == Approx(0.2).margin(0.21));
  }
}

TEST_CASE("a predicted spawn that is refused goes with the answer") {
  Road road;
  road.match.run(1s);
  road.shoots = road.refuses = true;
  road.match.run(50ms);
  CHECK(road.darts.draw(road.client).size() == 1);
  road.match.run(250ms);
  CHECK(road.darts.draw(road.client).empty());
}

TEST_CASE("with delay_events a spawn, a call and a despawn come when their tick is drawn") {
  const bool delays = GENERATE(true, false);
  Match match({}, road_schema(delays));
  Client client = match.network.make_client(road_schema(delays));
  client.connect(match.server.address());
  ActorId dart;
  std::vector<double> early;
  const auto run = [&](int frames) {
    for (; frames != 0; --frames) {
      match.run(Match::frame_time);
      client.update();
      while (const Event* event = client.poll()) {
        if (dart && event->actor() == dart) {
          early.push_back(static_cast<double>(event->tick()) - client.interpolated_time());
        }
      }
      static_cast<void>(client.interpolated_pose(client.possessed()));
      client.flush();
    }
  };
  run(400);
  dart = match.server.spawn(Dart{});
  match.on_tick = [&] { fly_on(*match.server.edit<Dart>(dart)); };
  run(50);
  match.server.call(dart, Whistle{});
  run(50);
  match.on_tick = {};
  match.server.destroy(dart);
  run(100);
  REQUIRE(early.size() == 3);
  for (const double ticks : early) {
    CAPTURE(ticks);
    CHECK((delays ? ticks <= 0 && ticks > -0.5 : ticks > 0.5));
  }
}

TEST_CASE("a search as a player saw it finds a fast actor where they drew it") {
  Match match;
  Client& client = match.join();
  const ActorId runner = match.server.spawn(Mover{});
  Driver driver;
  Vec3 drawn;
  std::vector<Vec3> aimed{{}};
  driver.steer = [&](std::uint32_t /*serial*/) {
    aimed.push_back(drawn);
    return Move{};
  };
  match.on_tick = [&] { match.server.edit<Mover>(runner)->position.x += 1; };
  match.on_frame = [&](Client& /*client*/) {
    drawn = client.interpolated_pose(runner).value_or(Pose{}).position;
    driver.frame(client);
  };
  match.run(2s);
  std::size_t inputs = 0;
  match.on_event = [&](const Event& event) {
    const Vec3 at = aimed.at(event.call<Move>()->serial);
    const std::vector seen =
        match.server.along_ray({at.x, -9, 0}, {at.x, 9, 0}, 0.3, {.as_seen_by = event.player()});
    REQUIRE(seen.size() == 1);
    REQUIRE(seen[0].actor == runner);
    REQUIRE(match.server.in_sphere(at, 0.3).empty());
    ++inputs;
  };
  match.run(1s);
  CHECK(inputs > 25);
}

}  // namespace
}  // namespace throng::test
