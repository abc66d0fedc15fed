// Usage: churn_judge ws|udp COMMAND
// Serves `churn`, runs the command with the address, brings the world to rest, and stops. The
// command must then print a line for each actor that it had, and the reason. Fails unless those are
// the server's.
#include <array>
#include <cmath>
#include <cstdio>
#include <future>
#include <iostream>
#include <map>
#include <sstream>

#include "bench/harness/server_run.hpp"
#include "bench/workloads/churn/pieces.hpp"

namespace {

using namespace throng;

struct Expected {
  /// "X Y HEALTH", and for a crate "STEP ITEMS LABEL_BYTES" too. Empty if it may be absent or
  /// stale.
  std::vector<double> numbers{};
};
using View = std::map<ActorId, Expected>;

View view_of(const Server& server, PlayerId player) {
  View view;
  for (const ActorId actor : server.actors()) {
    const Explanation why = server.explain(player, actor);
    const auto* body = server.get<bench::Body>(actor);
    const auto* piece = server.get<bench::churn::Piece>(actor);
    const ActorId parent = server.parent(actor);
    if (!why.in_view) {
      continue;
    }
    std::vector<double>& numbers = view[actor].numbers;
    // The command has no level, and so rejects the doors.
    if (body != nullptr && !why.paused && (!parent || !server.explain(player, parent).paused) &&
        (piece == nullptr || server.class_of(actor) == bench::churn::crate_class ||
         server.class_of(actor) == bench::churn::rider_class)) {
      numbers = {body->position.x, body->position.y, static_cast<double>(body->health)};
      if (const auto* crate = server.get<bench::churn::Crate>(actor)) {
        numbers.insert(numbers.end(),
                       {static_cast<double>(crate->step), static_cast<double>(crate->items.size()),
                        static_cast<double>(crate->label.size())});
      }
    }
  }
  return view;
}

std::string output_of(const std::string& command) {
  std::string text;
  FILE* const pipe = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  std::array<char, 4096> buffer{};
  while (pipe != nullptr && std::fgets(buffer.data(), buffer.size(), pipe) != nullptr) {
    text += buffer.data();
  }
  return pipe != nullptr && pclose(pipe) == 0 ? text : "";
}

int judge(View view, const std::string& output) {
  int faults = output.ends_with("server_stopped\n") ? 0 : 1;
  int crates = 0;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line) && line != "server_stopped";) {
    std::istringstream words(line);
    ActorId actor;
    words >> actor.slot >> actor.generation;
    const auto expected = view.extract(actor);
    bool is_right = !expected.empty();
    for (const double number : is_right ? expected.mapped().numbers : std::vector<double>()) {
      double given = 0;
      is_right = is_right && words >> given && std::abs(given - number) < 0.011;
    }
    crates += is_right && expected.mapped().numbers.size() > 3 ? 1 : 0;
    faults += is_right ? 0 : 1;
    std::cout << (is_right ? "" : "wrong: " + line + '\n');
  }
  for (const auto& [actor, expected] : view) {
    faults += expected.numbers.empty() ? 0 : 1;
    std::cout << (expected.numbers.empty() ? "" : "missing: " + to_string(actor) + '\n');
  }
  std::cout << crates << " crates are right, and there are " << faults << " faults\n";
  return faults == 0 && crates > 5 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto workload = bench::Workload::sized(bench::WorkloadKind::churn, 20);
  ServerConfig config = workload.config();
  config.server.listen = config.websocket.listen = "127.0.0.1:0";
  bench::ServerRun run(workload, config);
  Server& server = run.server();
  const std::string address = words.at(0) == "ws"
                                  ? "ws://" + server.stats().websocket.address.to_string()
                                  : server.address().to_string();
  std::future output =
      std::async(std::launch::async, output_of, "timeout 120 " + words.at(1) + ' ' + address);
  while (server.players().empty() &&
         output.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    run.run_tick();
  }
  const PlayerId player = server.players().at(0);
  const Tick rest = server.tick() + 180;
  const auto is_behind = [&](ActorId actor) {
    const Explanation why = server.explain(player, actor);
    return why.in_view && why.sent != why.acknowledged;
  };
  while (server.tick() < rest + 90 ||
         (server.tick() < rest + 900 && std::ranges::any_of(server.actors(), is_behind))) {
    run.run_tick(rest);
  }
  const View view = view_of(server, player);
  server.stop();
  while (run.run_tick(rest)) {
  }
  return judge(view, output.get());
} catch (const std::exception& error) {
  std::cerr << "churn_judge: " << error.what() << '\n';
  return 2;
}
