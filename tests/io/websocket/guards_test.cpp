// Whom a WebSocket server turns away.
#include <list>

#include "tests/io/websocket/harbour.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

using Catch::Contains;

using namespace std::chrono_literals;

ServerConfig behind_proxy(std::uint32_t max_per_address) {
  return {.server = {.open = true},
          .websocket = {.trusted_proxies = {"127.0.0.1", "10.8.0.0/13"},
                        .max_per_address = max_per_address}};
}

std::string last_refusal(Harbour& harbour) {
  harbour.log.clear();
  REQUIRE(harbour.comes_to([&] { return harbour.log.find("refused") != std::string::npos; }));
  return harbour.log;
}

TEST_CASE("only the pages that are listed may open a WebSocket", "[threads]") {
  const auto [listed, origin, allowed] = GENERATE(table<std::string, std::string, bool>(
      {{"", "", true},
       {"", "http://localhost:5173", true},
       {"", "https://127.0.0.1", true},
       {"", "http://[::1]:80", true},
       {"", "https://localhost.example.com", false},
       {"", "null", false},
       {"https://play.example.com", "https://PLAY.example.com", true},
       {"https://play.example.com", "http://play.example.com", false},
       {"https://play.example.com", "https://play.example.com.example.org", false},
       {"https://play.example.com", "http://localhost", false},
       {"*", "https://example.org", true}}));
  CAPTURE(listed, origin);
  const Harbour harbour({.websocket = {.origins = listed.empty() ? std::vector<std::string>{}
                                                                 : std::vector{listed}}});
  CHECK_THAT(Caller(harbour).upgrade(origin.empty() ? "" : "Origin: " + origin + "\r\n"),
             Contains(allowed ? "101 Switching" : "websocket.origins lacks"));
}

TEST_CASE("a client's address is taken from a trusted proxy, and from nobody else", "[threads]") {
  const auto [trusts, forwarded, client] = GENERATE(table<bool, std::string, std::string>(
      {{false, "203.0.113.7", "127.0.0.1:"},
       {true, "203.0.113.7", "203.0.113.7:"},
       {true, "192.0.2.1, 203.0.113.7, 10.15.0.1", "203.0.113.7:"},
       {true, "203.0.113.7, 10.16.0.1", "10.16.0.1:"},
       {true, "192.0.2.1\r\nX-Forwarded-For: 2001:db8::7", "[2001:db8::7]:"},
       {true, "203.0.113.7:4711", "203.0.113.7:4711"},
       {true, "unknown", "X-Forwarded-For has"}}));
  Harbour harbour(trusts ? behind_proxy(9) : ServerConfig{});
  static_cast<void>(Caller(harbour).upgrade("X-Forwarded-For: " + forwarded +
                                            "\r\nOrigin: https://example.org\r\n"));
  CHECK_THAT(last_refusal(harbour), Contains(client));
}

TEST_CASE("one address, and the whole server, get only so many WebSockets", "[threads]") {
  ServerConfig config = behind_proxy(2);
  config.server.max_players = 1;
  Harbour harbour(config);
  std::list<Caller> callers;
  const auto gets_in = [&](const std::string& address) {
    return !callers.emplace_back(harbour).upgrade("X-Forwarded-For: " + address + "\r\n").empty();
  };
  CHECK(gets_in("2001:db8::1"));
  CHECK(gets_in("2001:db8::2"));
  CHECK(!gets_in("2001:db8::3"));
  callers.pop_front();
  REQUIRE(Harbour::awaits([&] { return harbour.stats().sockets == 1; }));
  CHECK(gets_in("2001:db8::3"));
  for (int number = 2; number < 65; ++number) {
    REQUIRE(gets_in("203.0.113." + std::to_string(number)));
  }
  CHECK(!gets_in("203.0.113.99"));
  CHECK_THAT(last_refusal(harbour),
             Contains("refused 2, lastly") && Contains("all the sockets it may"));
}

TEST_CASE("a WebSocket that breaks a rule is closed, and the players go on", "[threads]") {
  Harbour harbour({.limits = {.client_packets_per_second = 100}});
  const Sailor& ann = harbour.join("ws");
  const Caller caller(harbour);
  std::string cause;
  SECTION("no upgrade") {
    caller.say("GET / HTTP/1.1\r\nHost: game\r\n\r\n");
    CHECK_THAT(caller.hear(), Contains("426"));
    cause = "only WebSocket";
  }
  SECTION("a long request") {
    CHECK(caller.upgrade("Cookie: " + std::string(20'000, 'x') + "\r\n").empty());
    cause = "header limit";
  }
  SECTION("endless empty fragments") {
    REQUIRE_THAT(caller.upgrade(), Contains("101"));
    std::string fragments(std::size_t{6} * 400'000, '\0');
    for (std::size_t index = 1; index < fragments.size(); index += 6) {
      fragments[index] = '\x80';
    }
    fragments[0] = 2;
    caller.say(fragments);
    cause = "far more";
  }
  SECTION("frames") {
    REQUIRE_THAT(caller.upgrade(), Contains("101"));
    const auto [opcode, size, count, text] =
        GENERATE(table<unsigned, std::size_t, int, std::string>({{1, 5, 1, "text"},
                                                                 {2, 1025, 1, "limit"},
                                                                 {5, 0, 1, "opcode"},
                                                                 {2, 0, 2000, "far more"},
                                                                 {10, 0, 2000, "far more"}}));
    for (int sent = 0; sent < count; ++sent) {
      caller.say(frame(opcode, std::string(size, 'x')));
    }
    cause = text;
  }
  caller.await_hang_up();
  CHECK_THAT(last_refusal(harbour), Contains(cause));
  CHECK(ann.client.state() == ClientState::playing);
  CHECK(harbour.server.players().size() == 1);
}

TEST_CASE("a WebSocket that never becomes a player's is closed in time", "[threads]") {
  Harbour harbour;
  const bool upgrades = GENERATE(false, true);
  const Caller caller(harbour);
  if (upgrades) {
    REQUIRE_THAT(caller.upgrade(), Contains("101"));
    caller.say(frame(2, std::string(1024, 'x')));
    REQUIRE(Harbour::awaits([&] { return harbour.server.stats().traffic.bytes_received == 1024; }));
  }
  REQUIRE(Harbour::awaits([&] { return harbour.stats().sockets == 1; }));
  CHECK_THAT(last_refusal(harbour), Contains(upgrades ? "did not log in" : "took too long"));
  caller.await_hang_up();
}

}  // namespace
}  // namespace throng::test
