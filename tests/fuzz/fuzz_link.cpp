// The frames behind the encryption, on either side of a link that has data of its own in flight.
#include <algorithm>
#include <array>
#include <vector>

#include "engine/link/link.hpp"
#include "tests/fuzz/fuzzers.hpp"
#include "tests/fuzz/input.hpp"

namespace throng::test::link_fuzzer {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_message_bytes = 4096;

class Sink final : public link::LinkSink {
 public:
  bool ready() override { return has_room; }
  void deliver(link::Delivery /*kind*/, std::uint32_t /*number*/, wire::Bytes bytes,
               Tick /*tick*/) override {
    invariant(bytes.size() <= max_message_bytes, "no message is over the limit");
    last.assign(bytes.begin(), bytes.end());
  }

  bool has_room = true;
  std::vector<std::byte> last;
};

io::Datagram make_packet(link::PacketCipher& cipher, std::uint64_t number, wire::Bytes frames) {
  io::Datagram packet;
  wire::ByteWriter writer(packet.buffer);
  writer.fixed(static_cast<std::uint8_t>(link::DatagramType::data), 1);
  writer.fixed(1, 8);
  writer.fixed(number, 4);
  writer.raw(frames.first(std::min(frames.size(), link::max_payload_bytes)));
  packet.size = writer.size() + link::tag_bytes;
  cipher.seal(number, packet.bytes().first(link::packet_header_bytes),
              packet.bytes().subspan(link::packet_header_bytes));
  return packet;
}

void run(Input& input) {
  Time now{1h};
  const link::Side side = input.byte() % 2 == 0 ? link::Side::client : link::Side::server;
  link::Link link(
      {.side = side, .keys = {.id = 1}, .random = link::Random(1)},
      {.send = {.bytes_per_second = 20'000, .packets_per_second = 500},
       .messages = {.send_bytes = max_message_bytes, .receive_bytes = max_message_bytes}},
      now);
  link.channels().declare(std::array{ChannelOptions{}, ChannelOptions{.reliable = false}});
  link.channels().grow_actor_channels(4);
  link::PacketCipher peer(link::Suite::chacha20_poly1305, {});
  Sink sink;
  link::Outbound out;
  std::array<bool, 4> finished{};
  for (std::uint64_t number = 0; !input.empty();) {
    const unsigned choice = input.byte();
    const unsigned detail = choice / 8;
    if (choice % 8 < 4) {
      number = number + (detail % 8 == 7 ? 3 : 0) - (detail % 8 == 6 && number > 2 ? 2 : 0);
      io::Datagram packet = make_packet(peer, number++, input.piece());
      packet.received_at = now;
      packet.path.peer.port = detail / 8 == 3 ? 2 : 0;
      link.receive(packet.arrival(), sink);
    } else if (choice % 8 == 4) {
      link.channels().send(detail % 3, input.piece(), now);
    } else if (choice % 8 == 5 && !finished[detail % 4]) {
      finished[detail % 4] = side == link::Side::server && detail >= 16;
      link.channels().send_actor(detail % 4, input.piece(), finished[detail % 4]);
    } else {
      now += 10ms * detail * detail;
      sink.has_room = detail != 1;
      link.run_timers(now, sink);
      link.write(out, now, side == link::Side::server ? 1 : 0);
      out.clear();
    }
    invariant(link.channels().reassembly_bytes() <= 3 * link::Window::limit_for(max_message_bytes),
              "a peer cannot make us hold more than the window");
  }
}

}  // namespace

void test_one_input(const std::uint8_t* data, std::size_t size) {
  Input input(data, size);
  run(input);
}

}  // namespace throng::test::link_fuzzer
