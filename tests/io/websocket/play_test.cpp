#include <cstdlib>

#include "io/websocket/dialer.hpp"
#include "tests/host/scratch_folder.hpp"
#include "tests/io/websocket/harbour.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

using Catch::Contains;

// NOLINTBEGIN(concurrency-mt-unsafe, bugprone-command-processor): no other thread reads the
// environment.
/// Makes NAME.pem and NAME.key, for localhost.
void certify(const ScratchFolder& folder, const std::string& name) {
  const std::string command =
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "
      "/CN=localhost -out " +
      folder.path(name + ".pem") + " -keyout " + folder.path(name + ".key") + " 2>/dev/null";
  REQUIRE(std::system(command.c_str()) == 0);
}

/// Why a client that trusts only NAME.pem cannot connect; or else "fine".
std::string probe(const Harbour& harbour, const ScratchFolder& folder, const std::string& name) {
  setenv("SSL_CERT_FILE", folder.path(name + ".pem").c_str(), 1);
  try {
    io::WebSocketDialer(harbour.url("wss")).probe(std::chrono::minutes(1));
  } catch (const Error& error) {
    return error.what();
  }
  return "fine";
}
// NOLINTEND(concurrency-mt-unsafe, bugprone-command-processor)

std::uint64_t tick_seen(const Sailor& viewer, const Sailor& other) {
  const Boat* boat = viewer.client.get<Boat>(other.client.possessed());
  return boat == nullptr ? 0 : boat->tick;
}

TEST_CASE("players on WebSockets and on UDP share one world", "[threads]") {
  Harbour harbour({.server = {.receive_threads = GENERATE(1U, 3U)}});
  const Sailor& ann = harbour.join("ws");
  Sailor& bob = harbour.join("ws");
  const Sailor& cy = harbour.join();
  const Tick now = harbour.server.tick();
  CHECK(harbour.comes_to([&] {
    return tick_seen(ann, cy) > now && tick_seen(cy, bob) > now && tick_seen(bob, ann) > now;
  }));
  CHECK(harbour.stats().sockets == 2);
  CHECK(harbour.logins[0].is_loopback());

  bob.client.disconnect();
  CHECK(harbour.comes_to(
      [&] { return harbour.server.players().size() == 2 && harbour.stats().sockets == 1; }));
  CHECK(harbour.stats().refusals == 0);
}

TEST_CASE("a WebSocket's reader that stalls costs nobody else, and then gets the present",
          "[threads]") {
  Harbour harbour({.connection = {.timeout_seconds = 600}});
  Sailor& ann = harbour.join("ws");
  const Sailor& bob = harbour.join("ws");
  for (int count = 0; count < 100; ++count) {
    harbour.server.spawn(Boat{});
  }
  const Tick start = harbour.server.tick();
  REQUIRE(harbour.comes_to([&] { return tick_seen(ann, bob) > start + 30; }));
  ann.stalled = true;
  ann.updates = 0;
  REQUIRE(harbour.comes_to([&] { return tick_seen(bob, ann) > start + 330; }));
  ann.stalled = false;
  const Tick resumed = harbour.server.tick();
  REQUIRE(harbour.comes_to([&] { return tick_seen(ann, bob) > resumed; }));
  CHECK(ann.updates < 60);
}

TEST_CASE("a certificate is read again when it changes, and a bad one leaves the last in use",
          "[threads]") {
  const ScratchFolder folder;
  certify(folder, "old");
  certify(folder, "new");
  const auto install = [&](const std::string& from, const std::string& to) {
    std::filesystem::copy_file(folder.path(from), folder.path(to),
                               std::filesystem::copy_options::overwrite_existing);
  };
  const ServerConfig config{.websocket = {.certificate_file = folder.path("live.pem"),
                                          .key_file = folder.path("live.key")}};
  CHECK_THROWS_WITH(Harbour(config), Contains("live.pem: No such file"));
  install("old.pem", "live.pem");
  install("new.key", "live.key");
  CHECK_THROWS_WITH(Harbour(config), Contains("live.key: is not the certificate's key"));
  install("old.key", "live.key");

  Harbour harbour(config);
  CHECK_THAT(probe(harbour, folder, "new"), Contains("certificate verify failed"));
  CHECK(probe(harbour, folder, "old") == "fine");
  const Sailor& ann = harbour.join("wss");
  install("new.pem", "live.pem");
  CHECK(harbour.comes_to(
      [&] { return harbour.log.find("the last good one stays") != std::string::npos; }));
  CHECK(probe(harbour, folder, "old") == "fine");
  install("new.key", "live.key");
  CHECK(harbour.comes_to([&] { return probe(harbour, folder, "new") == "fine"; }));
  const Tick now = harbour.server.tick();
  CHECK(harbour.comes_to([&] { return tick_seen(ann, ann) > now; }));
}

}  // namespace
}  // namespace throng::test
