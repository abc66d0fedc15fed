#include "tests/host/store/village.hpp"

#include <chrono>
#include <stdexcept>
#include <thread>

#include <fcntl.h>
#include <unistd.h>

#include "engine/server/server_environment.hpp"
#include "host/host_environment.hpp"

namespace throng::test {

Village::Village(const std::string& file, const std::vector<std::string>& assignments,
                 const Schema& schema)
    : log_file_(open((file + ".log").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)) {
  host::HostOptions options{
      .defaults = {.config = {.server = {.listen = "", .threads = 1}}, .store = {.file = file}},
      .handle_signals = false};
  for (const std::string& assignment : assignments) {
    options.arguments.push_back("--set=" + assignment);
  }
  const auto in_virtual_time = [](const Schema& game, const ServerConfig& config) {
    return server::make_server(game, config, {.clock = std::make_shared<io::VirtualClock>()});
  };
  try {
    host_ = host::make_host(schema, options,
                            {.log_descriptor = log_file_, .make_server = in_virtual_time});
  } catch (...) {
    close(log_file_);
    throw;
  }
}

Village::~Village() {
  host_.reset();
  close(log_file_);
}

void Village::tick() {
  host().begin_tick();
  while (const Event* event = server().poll()) {
    if (const auto* joined = event->as<Joined>()) {
      welcome_settler(server(), *joined);
    }
  }
  host().end_tick();
  for (Client& client : clients_) {
    client.update();
    while (client.poll() != nullptr) {
    }
    client.flush();
  }
}

void Village::run_until(const std::function<bool()>& happened) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  for (tick(); !happened(); tick()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("gave up waiting");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

ActorId Village::join(const std::string& name) {
  const Client& client =
      clients_.emplace_back(server().local_client({.keeper_thread = false}, {.name = name}));
  run_until([&] { return static_cast<bool>(client.possessed()); });
  return client.possessed();
}

void Village::leave(ActorId settler) {
  server().kick(server().owner(settler), "");
  tick();
  tick();
}

void Village::save() {
  const Tick from = host().save_soon();
  run_until([&] { return status().saved_tick >= from; });
}

}  // namespace throng::test
