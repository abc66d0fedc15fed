// caravan_server NAME FOLDER SEED [FLAGS]: one lively server, for a test to kill.
#include <iostream>

#include "tests/host/cluster/caravans.hpp"

int main(int argc, char** argv) try {
  using throng::test::Caravans;
  const std::vector<std::string> words(argv + 1, argv + argc);
  throng::host::Host host(throng::test::caravan_schema(),
                          {.defaults = throng::test::caravan_settings(words.at(0), words.at(1)),
                           .arguments = {words.begin() + 3, words.end()}});
  Caravans game(host, Caravans::Mode::lively, std::stoull(words.at(2)));
  while (host.begin_tick()) {
    game.tick();
    host.end_tick();
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
