#pragma once

#include <optional>
#include <string>
#include <utility>

#include "tests/cli/program.hpp"

namespace throng::test {

/// A real one, on a free port of loopback, which it keeps across restarts.
class NatsServer {
 public:
  explicit NatsServer(std::string flags = "--jetstream") : flags_(std::move(flags)) { start(); }

  void start() {
    program_.emplace(THRONG_NATS_SERVER, "--addr 127.0.0.1 --port " + port_ + " --store_dir " +
                                             folder_.path() + ' ' + flags_);
    port_ = program_->await_message("Listening for client connections on 127.0.0.1:");
    program_->await_message("Server is ready");
  }
  void kill() { program_.reset(); }
  [[nodiscard]] std::optional<Program>& program() { return program_; }
  [[nodiscard]] std::string url() const { return "nats://127.0.0.1:" + port_; }

 private:
  std::string flags_;
  std::string port_ = "-1";
  ScratchFolder folder_;
  std::optional<Program> program_;
};

}  // namespace throng::test
