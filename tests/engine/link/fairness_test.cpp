// What one peer, or a few, can take from the rest.
#include <algorithm>
#include <string>
#include <vector>

#include "engine/server/connections/receive_dispatcher.hpp"
#include "tests/engine/link/scripted_peer.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

TEST_CASE("a peer that reports huge delays cannot make its packets be remembered for long") {
  link::SentLog log(0);
  const Time start{1h};
  const auto ignore = [](auto&&...) {};
  for (std::uint64_t number = 0; number < 40; ++number) {
    log.add({.sent_at = start});
    link::Ack ack{.delay = 500s, .run_count = 1};
    ack.runs[0] = {.begin = number, .end = number + 1};
    log.on_ack(ack, start, ignore);
  }
  log.add({.sent_at = start});
  int lost = 0;
  const auto count_lost = [&](const link::SentPacket&, link::DeliveryStatus) { ++lost; };
  log.expire(start + 4s, 33ms, count_lost);
  CHECK(lost == 0);  // The delays did stretch the timeout.
  log.expire(start + 6s, 33ms, count_lost);
  CHECK(lost == 1);
}

TEST_CASE("a window of messages that one packet completes is spread over ticks") {
  Arena arena({.config = {.limits = {.client_calls_per_second = 100}}});
  ScriptedPeer peer(arena);
  peer.log_in();
  for (int count = 0; count < 900; ++count) {
    peer.link().channels().send(chat.number, {}, arena.clock->now());
  }
  peer.flush();
  std::size_t most = 0;
  for (int tick = 0; tick < 12; ++tick) {
    const std::size_t before = arena.journal.on(chat).size();
    arena.tick();
    most = std::max(most, arena.journal.on(chat).size() - before);
  }
  CHECK(most == 100);
  CHECK(arena.journal.on(chat).size() == 900);
}

TEST_CASE("a peer that has more messages than one tick takes does not delay another's") {
  Arena arena({.config = {.limits = {.client_calls_per_second = 100}}});
  TestClient& other = arena.enter();
  ScriptedPeer peer(arena);
  peer.log_in();
  for (int count = 0; count < 900; ++count) {
    peer.link().channels().send(chat.number, {}, arena.clock->now());
  }
  peer.flush();
  for (std::size_t sent = 1; sent <= 6; ++sent) {
    REQUIRE(other->send(bulk, pattern(10)) == Status::ok);
    other->flush();
    arena.tick();
    CHECK(arena.journal.on(bulk).size() == sent);
  }
  CHECK(arena.journal.on(chat).size() == 600);
}

TEST_CASE("clients without a ticket do not use up the handshakes of those with one") {
  const TicketKey key = TicketKey::generate();
  Arena arena({.config = {.limits = {.handshakes_per_second = 5}, .tickets = {.keys = {key}}}});
  const std::string forged = mint_ticket(
      TicketKey::generate(), {.user_id = "eve", .expires_at = arena.clock->wall() + 1h});
  const bool forges = GENERATE(false, true);
  for (int count = 0; count < 20; ++count) {
    arena.connect({.ticket = forges ? forged : ""});
  }
  TestClient& guest = arena.connect(
      {.ticket = mint_ticket(key, {.user_id = "ann", .expires_at = arena.clock->wall() + 1h})});
  CHECK(arena.run_until([&] { return guest.view_complete; }, 2s));
  CHECK(arena.drops(DropReason::rate_limited) == 0);
  CHECK(arena.drops(DropReason::bad_ticket) == 20);
}

TEST_CASE("connections that flood a shard leave room for the others in it") {
  constexpr std::uint32_t capacity = 1000;
  server::ShardRouter router(1, 1, capacity, 64, 1);
  const Payload bytes = pattern(40);
  const auto flood = [&](std::uint32_t index) {
    router.trust(index, {});
    std::size_t accepted = 0;
    while (router.admit(index, {}) && router.push(0, index, {.bytes = bytes}, {})) {
      ++accepted;
    }
    return accepted;
  };
  // Twice, since reading must give the room back.
  for (int round = 0; round < 2; ++round) {
    std::vector<std::size_t> accepted;
    accepted.reserve(capacity);
    for (std::uint32_t index = 0; index < capacity; ++index) {
      accepted.push_back(flood(index));
    }
    CHECK(accepted.front() == 64);  // A whole burst, and no more.
    CHECK(std::ranges::min(accepted) == 8);

    std::vector<const io::Arrival*> read(64);
    while (router.pop(0, read) != 0) {
    }
    for (std::uint32_t index = 0; index < capacity; ++index) {
      for (std::size_t count = 0; count < accepted[index]; ++count) {
        router.done(index);
      }
    }
  }
}

TEST_CASE("what a client sent just before disconnecting arrives, though its game then stalls") {
  Arena arena;
  TestClient& client = arena.enter();
  REQUIRE(client->send(chat, pattern(10)) == Status::ok);
  client->disconnect();
  client.stalled = true;
  arena.clock->advance(1100ms);
  arena.run(1s);
  CHECK(arena.journal.on(chat).size() == 1);
}

}  // namespace
}  // namespace throng::test
