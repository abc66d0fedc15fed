// A whole game as it would be deployed. Try `hosted --admin 9100 --set shutdown.drain_seconds=30`.
#include <iostream>

#include <throng/host/host.hpp>

namespace {

struct Pawn {
  throng::Vec3 position;
};

struct Match {
  int closes_in_seconds = -1;
};

throng::Schema make_schema() {
  throng::Schema schema("hosted");
  schema.actor<Pawn>("pawn").position(&Pawn::position, {.precision = 0.01});
  schema.actor<Match>("match").field("closes_in_seconds", &Match::closes_in_seconds,
                                     throng::Range{-1, 86'400});
  return schema;
}

}  // namespace

int main(int argc, char** argv) try {
  throng::host::Host host(make_schema(), {.arguments = {argv + 1, argv + argc}});
  throng::Server& server = host.server();
  const throng::ActorId match = server.spawn(Match{});

  while (host.begin_tick()) {
    while (const throng::Event* event = server.poll()) {
      if (const auto* joined = event->as<throng::Joined>()) {
        server.possess(joined->player, server.spawn(Pawn{}));
      }
    }
    if (const std::optional<double> seconds = host.seconds_until_stop()) {
      server.edit<Match>(match)->closes_in_seconds = static_cast<int>(*seconds);
    }
    host.end_tick();
  }
} catch (const throng::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
