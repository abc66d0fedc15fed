// Properties of the codecs and of reassembly. A failure prints the seed that replays it.
#include <algorithm>
#include <set>

#include <rapidcheck.h>

#include "engine/link/link.hpp"
#include "engine/protocol/control.hpp"
#include "engine/wire/bits.hpp"
#include "engine/wire/sequence.hpp"
#include "engine/wire/text.hpp"
#include "tests/engine/link/arena.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

/// From 0 up to, but not including, `end`, evenly.
std::uint64_t below(std::uint64_t end) {
  return *rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(0, end));
}

/// Of each length in bits about equally often.
std::uint64_t any_number() {
  return *rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()) >> below(64);
}

std::vector<std::uint64_t> some_numbers() {
  std::vector<std::uint64_t> numbers(below(40));
  std::ranges::generate(numbers, any_number);
  return numbers;
}

void holds(const std::function<void()>& property) {
  CHECK(rc::check(property));
}

/// In place of RC_ASSERT, which is slow to compile and would print whole payloads.
void expect(bool condition, const char* statement) {
  if (!condition) {
    RC_FAIL(statement);
  }
}

std::set<std::uint64_t> members(std::span<const wire::Interval> ranges) {
  std::set<std::uint64_t> numbers;
  for (const wire::Interval& range : ranges) {
    for (std::uint64_t number = range.begin; number < range.end; ++number) {
      numbers.insert(number);
    }
  }
  return numbers;
}

/// A reliable stream whose bunches a test delivers, delays and repeats by hand.
struct Pipe {
  explicit Pipe(std::uint64_t first_offset) {
    out.reset(first_offset, send_window);
    in.reset(first_offset, receive_window);
  }

  void arrive(std::uint64_t offset, const Payload& bytes) {
    expect(in.store(wire::low_bits(offset, link::offset_bits), bytes, receive_window),
           "what the sender's window allows fits the receiver's");
    bool broken = false;
    while (const std::optional message = in.front(largest, broken)) {
      received.emplace_back(message->bytes.begin(), message->bytes.end());
      in.pop(*message, receive_window);
    }
    expect(!broken, "an honest stream is never broken");
  }

  static constexpr std::size_t largest = 600;
  link::Window send_window{.limit = 2 * largest};
  link::Window receive_window{.limit = 2 * largest};
  link::SendStream out;
  link::ReceiveStream in;
  std::vector<Payload> received;
};

/// Two links with a reliable and an unreliable channel, joined without any network.
class LinkPair final : private link::LinkSink {
 public:
  /// One tick. `copies()` says how often each of the server's datagrams arrives.
  void exchange(const std::function<std::uint64_t()>& copies, bool acks_arrive = true) {
    now += 33ms;
    link::Outbound out;
    server.write(out, now, 0, [&](link::PacketBuilder& packets, std::size_t allowance) {
      if (fills_with_state && allowance > 40 && !packets.begin_state(allowance - 3).empty()) {
        packets.end_state(allowance - 3);
      }
      return false;
    });
    for (const io::Datagram& datagram : out) {
      for (std::uint64_t left = copies(); left != 0; --left) {
        carry(datagram, client);
      }
    }
    client.run_timers(now, *this);
    out.clear();
    client.write(out, now, 0);
    for (const io::Datagram& datagram : out) {
      if (acks_arrive) {
        carry(datagram, server);
      }
    }
    server.run_timers(now, *this);
  }

  Time now{1h};
  link::Link server = make(link::Side::server);
  link::Link client = make(link::Side::client);
  Journal received;
  bool fills_with_state = false;  ///< For a budget of one packet in a tick.

 private:
  [[nodiscard]] link::Link make(link::Side side) const {
    link::Link link({.side = side, .keys = {.id = 1}},
                    {.send = {1e6, 1e4}, .messages = {100'000, 100'000}}, now);
    link.channels().declare(std::array{ChannelOptions{}, ChannelOptions{.reliable = false}});
    return link;
  }

  void carry(io::Datagram datagram, link::Link& to) {
    datagram.received_at = now;
    to.receive(datagram.arrival(), *this);
  }

  bool ready() override { return true; }
  void deliver(link::Delivery /*kind*/, std::uint32_t number, wire::Bytes bytes,
               Tick /*tick*/) override {
    received.on({number}).emplace_back(bytes.begin(), bytes.end());
  }
};

}  // namespace

TEST_CASE("bits read back as written, by either writer, at any position") {
  holds([] {
    const std::vector numbers = some_numbers();
    std::vector<unsigned> widths;
    wire::BitBuffer buffer;
    for (const std::uint64_t number : numbers) {
      buffer.write(number, widths.emplace_back(static_cast<unsigned>(below(65))));
      buffer.number(number);
      buffer.write(wire::gamma(static_cast<std::uint32_t>(wire::low_bits(number, 27))));
    }
    Payload copy(buffer.bytes().size() + wire::slack_bytes);
    wire::BitWriter writer(copy.data());
    wire::copy_bits(buffer.reader(), buffer.size(), writer);
    copy.resize(wire::bytes_for(writer.size()));
    expect(std::ranges::equal(copy, buffer.bytes()), "both writers give the same bytes");

    wire::BitReader reader(copy);
    for (std::size_t index = 0; index < numbers.size(); ++index) {
      const std::uint64_t number = numbers[index];
      expect(reader.read(widths[index]) == wire::low_bits(number, widths[index]), "fixed width");
      expect(reader.number() == number, "number");
      expect(reader.gamma() == wire::low_bits(number, 27), "gamma");
      expect(wire::zigzag(wire::unzigzag(number)) == number, "zigzag");
    }
    expect(reader.ok() && reader.position() == buffer.size(), "all is read");
  });
}

TEST_CASE("a truncated bit buffer equals one that never had the rest") {
  holds([] {
    wire::BitBuffer head;
    for (const std::uint64_t number : some_numbers()) {
      head.number(number);
    }
    wire::BitBuffer whole = head;
    whole.number(any_number());
    whole.truncate(head.size());
    expect(whole == head, "no bit of the rest remains");
  });
}

TEST_CASE("bytes read back as written, and a reader of fewer bits or bytes fails") {
  holds([] {
    const std::uint64_t number = any_number();
    const auto width = static_cast<unsigned>(1 + below(8));
    Payload bytes(wire::varint_bytes(number) + width);
    wire::ByteWriter writer(bytes);
    writer.varint(number);
    writer.fixed(number, width);
    expect(writer.room() == 0, "a varint has the size promised");
    for (std::size_t size = 0; size <= bytes.size(); ++size) {
      wire::ByteReader reader(wire::Bytes(bytes).first(size));
      const bool right =
          reader.varint() == number && reader.fixed(width) == wire::low_bits(number, 8 * width);
      expect(size == bytes.size() ? right && reader.ok() : !reader.ok(), "only all bytes will do");
    }
    wire::BitBuffer bits;
    bits.number(number);
    wire::BitReader reader(bits.bytes().first(below(bits.bytes().size())));
    reader.number();
    expect(!reader.ok() && reader.remaining() == 0 && reader.read(64) == 0, "only all bits too");
  });
}

TEST_CASE("a control message reads back as written, and no part of one does") {
  holds([] {
    const protocol::LoginAs login{static_cast<Seat>(below(16)),
                                  std::string(wire::as_text(pattern(below(129)))),
                                  std::string(wire::as_text(pattern(below(1025))))};
    const Payload bytes = protocol::to_bytes(protocol::FromClient(login));
    const auto read = std::get<protocol::LoginAs>(protocol::read_from_client(bytes).value());
    expect(read.seat == login.seat && read.name == login.name && read.options == login.options,
           "the fields are the same");
    expect(!protocol::read_from_client(wire::Bytes(bytes).first(below(bytes.size()))), "cut short");
  });
}

TEST_CASE("text is cut between characters") {
  holds([] {
    constexpr std::array<std::string_view, 4> characters{"a", "\u00e9", "\u20ac", "\U0001F600"};
    const std::size_t limit = below(30);
    std::string text;
    std::string fitting;
    for (int count = 0; count < 12; ++count) {
      text += characters.at(below(4));
      fitting = text.size() <= limit ? text : fitting;
    }
    expect(wire::cut_text(text, limit) == fitting, "it keeps the most that fit");
  });
}

TEST_CASE("a counter is recovered from its low bits anywhere within half their range") {
  holds([] {
    const auto bits = static_cast<unsigned>(2 + below(31));
    const std::uint64_t half = std::uint64_t{1} << (bits - 1);
    const std::uint64_t expected = any_number() / 2;
    for (const std::uint64_t step : {std::uint64_t{0}, below(2 * half), (2 * half) - 1}) {
      const std::uint64_t number = expected - half + step;
      const std::uint64_t low = wire::low_bits(number, bits);
      expect(wire::expand_nearest(low, bits, expected) == number, "nearest");
      expect(wire::expand_counter(low, bits, expected) == (expected + step < half ? low : number),
             "a counter is never negative");
      const std::uint64_t past = expected - std::min(step, expected);
      expect(wire::expand_past(wire::low_bits(past, bits), bits, expected) == past, "past");
    }
  });
}

TEST_CASE("a range set holds what a plain set would, in ranges that do not touch") {
  holds([] {
    wire::RangeSet ranges;
    std::set<std::uint64_t> model;
    for (int step = 0; step < 40; ++step) {
      const std::uint64_t begin = below(100);
      const wire::Interval added{begin, begin + below(8)};
      ranges.insert(added);
      model.merge(members({&added, 1}));
      if (below(8) == 0) {
        std::uint64_t end = below(40);
        ranges.erase_below(end);
        const std::uint64_t absorbed = ranges.absorb(end);
        while (model.contains(end)) {
          ++end;
        }
        model.erase(model.begin(), model.lower_bound(end));
        expect(absorbed == end, "absorb() ends where the run does");
      }
      const auto touch = [](wire::Interval low, wire::Interval high) {
        return low.end >= high.begin;
      };
      expect(members(ranges.ranges()) == model, "the same members");
      expect(std::ranges::adjacent_find(ranges.ranges(), touch) == ranges.ranges().end(), "apart");
    }
  });
}

TEST_CASE("an ack names only packets that came, and all of the newest") {
  holds([] {
    link::AckLog log;
    std::set<std::uint64_t> received;
    std::uint64_t number = (std::uint64_t{1} << below(40)) - 1;
    const std::uint64_t widest_gap = std::uint64_t{2} << below(20);
    for (std::uint64_t left = 1 + below(100); left != 0; --left) {
      number += 1 + (below(2) * below(widest_gap));
      log.record(number, {}, {});
      received.insert(number);
    }
    Payload bytes(link::max_ack_bytes);
    wire::ByteWriter writer(bytes);
    const Duration delay = 250us * below(100'000);
    log.write(writer, Time(delay));

    wire::ByteReader reader(writer.written().subspan(1));
    link::Ack ack;
    link::read_ack(reader, number + 1 + below(1'000), ack);
    expect(reader.ok() && reader.rest().empty() && ack.delay == delay, "it reads back");
    const std::set named = members(std::span(ack.runs).first(ack.run_count));
    expect(named == std::set(received.lower_bound(*named.begin()), received.end()), "the newest");
    expect(named.size() >= std::min<std::size_t>(received.size(), 10), "and enough of them");

    wire::ByteReader early(writer.written().subspan(1));
    link::read_ack(early, number, ack);
    expect(!early.ok(), "an ack of what was never sent is refused");
  });
}

TEST_CASE("a stream gives each message once and in order, however its bunches fare") {
  holds([] {
    Pipe pipe((std::uint64_t{1} << link::offset_bits) - below(3'000));
    std::vector<Payload> sent(1 + below(12));
    for (Payload& message : sent) {
      message = pattern(below(Pipe::largest + 1), below(100));
      pipe.out.push(message, false);
    }
    std::vector<wire::Interval> in_flight;
    std::vector<std::pair<std::uint64_t, Payload>> stragglers;
    for (int step = 0; pipe.out.held_bytes() != 0; ++step) {
      expect(step < 5'000, "it makes progress");
      if (const wire::Interval bunch = pipe.out.take(20 + below(200), pipe.send_window);
          bunch.size() != 0) {
        in_flight.push_back(bunch);
      }
      if (in_flight.empty() || (step < 300 && below(3) == 0)) {
        continue;
      }
      std::swap(in_flight[below(in_flight.size())], in_flight.back());
      const wire::Interval bunch = in_flight.back();
      in_flight.pop_back();
      const wire::Bytes bytes = pipe.out.bytes(bunch);
      stragglers.emplace_back(bunch.begin, Payload(bytes.begin(), bytes.end()));
      if (step < 300 && below(3) == 0) {
        pipe.out.on_lost(bunch);
      } else {
        pipe.arrive(bunch.begin, stragglers.back().second);
        pipe.out.on_delivered(bunch, pipe.send_window);
      }
      const auto& [offset, again] = stragglers[below(stragglers.size())];
      pipe.arrive(offset, again);
    }
    expect(pipe.received == sent, "the same messages");
    expect(pipe.send_window.used == 0 && pipe.receive_window.used == 0, "both windows are empty");
  });
}

TEST_CASE("fragments give a message exactly when none is missing") {
  holds([] {
    link::Reassembly reassembly;
    for (std::uint16_t serial = 0; serial < 8; ++serial) {
      const Payload message = pattern(100, serial);
      std::optional<Payload> result;
      bool complete = true;
      for (std::size_t offset = 0; offset < message.size();) {
        const std::size_t size = std::min<std::size_t>(25 * (1 + below(2)), 100 - offset);
        if (below(4) == 0) {
          complete = false;
        } else {
          result = reassembly.add(
              {serial, message.size(), offset, wire::Bytes(message).subspan(offset, size)}, {});
        }
        offset += size;
      }
      expect(complete ? result == message : !result, "whole or not at all");
    }
  });
}

TEST_CASE("after loss and duplicates a link has all reliable data, and holds no memory for it") {
  holds([] {
    LinkPair pair;
    std::vector<Payload> sent;
    for (std::uint64_t number = 0; number < 8; ++number) {
      sent.push_back(pattern(1 + below(12'000), number));
      pair.server.channels().send(chat.number, sent.back(), pair.now);
      pair.server.channels().send(voice.number, sent.back(), pair.now);
      pair.exchange([] { return below(8) == 0 ? 0 : 1 + below(2); });
    }
    for (int tick = 0; tick < 120; ++tick) {
      pair.exchange([] { return std::uint64_t{1}; });
    }
    expect(pair.received.on(chat) == sent, "reliable: all, once, in order");
    auto next = sent.begin();
    for (const Payload& message : pair.received.on(voice)) {
      next = std::find(next, sent.end(), message);
      expect(next++ != sent.end(), "unreliable: whole, and in order");
    }
    expect(pair.client.channels().reassembly_bytes() == 0, "nothing waits to be put together");
    expect(pair.server.channels().queued_bytes() == 0, "nothing waits for an ack");
  });
}

TEST_CASE("each use of an actor channel ends once, whether or not more was sent on it") {
  holds([] {
    constexpr std::uint32_t count = 40;
    LinkPair pair;
    link::Channels& channels = pair.server.channels();
    Journal sent;
    std::set<std::uint32_t> closing;
    const auto take_closed = [&] {
      for (const std::uint32_t channel : std::exchange(channels.closed_actor_channels(), {})) {
        expect(closing.erase(channel) == 1, "it closes once");
        expect(pair.received.on({channel}) == sent.on({channel}), "after all has arrived, once");
      }
    };
    for (std::uint64_t tick = 0; tick < 150; ++tick) {
      for (std::uint64_t left = below(6); left != 0; --left) {
        const auto channel = static_cast<std::uint32_t>(below(count));
        if (!closing.contains(channel)) {
          const bool final = below(4) != 0;
          channels.send_actor(channel,
                              sent.on({channel}).emplace_back(pattern(1 + below(12), tick)), final);
          if (final) {
            closing.insert(channel);
          }
        }
      }
      // In the silence packets become overdue, and are then found delivered after all.
      pair.exchange([] { return below(6) == 0 ? 0 : 1 + below(2); }, tick % 50 < 30);
      take_closed();
    }
    for (int tick = 0; tick < 120; ++tick) {
      pair.exchange([] { return std::uint64_t{1}; });
      take_closed();
    }
    expect(closing.empty() && channels.queued_bytes() == 0, "nothing waits for an ack");
    expect(pair.received.messages == sent.messages, "nothing came twice");
  });
}

TEST_CASE("on a full link, a despawn does not wait for another actor's long message") {
  for (int rate = 5'000; rate < 9'000; rate += 30) {
    LinkPair pair;
    pair.fills_with_state = true;
    pair.server.set_budget(rate);
    link::Channels& channels = pair.server.channels();
    channels.send_actor(3, pattern(50'000));
    for (int tick = 0; tick < 40; ++tick) {
      if (tick == 30) {
        channels.send_actor(4, pattern(4), true);
        channels.send_actor(5, pattern(4), true);
      }
      pair.exchange([] { return std::uint64_t{1}; });
    }
    CAPTURE(rate);
    REQUIRE(channels.closed_actor_channels() == std::vector{4U, 5U});
  }
}

}  // namespace throng::test
