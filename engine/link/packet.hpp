// Data packet: | type:1 | connection id:8 | packet number:4 | frames, encrypted | tag:16 |
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "engine/link/crypto/crypto.hpp"
#include "engine/wire/bytes.hpp"
#include "io/datagram.hpp"

namespace throng::link {

/// The first byte of every datagram.
enum class DatagramType : std::uint8_t {
  initial = 1,
  cookie,
  response,
  accept,
  refusal,
  data,
  reset
};

/// The low 24 bits are the connection's index in the server's table; the rest are random. Never 0.
using ConnectionId = std::uint64_t;
inline constexpr unsigned connection_index_bits = 24;

constexpr std::uint32_t connection_index(ConnectionId id) {
  return static_cast<std::uint32_t>(id & ((1U << connection_index_bits) - 1));
}

/// The two bits above the index are 10 if the client understands a Reset. Otherwise the lower is 1.
constexpr bool takes_resets(ConnectionId id) {
  return ((id >> connection_index_bits) & 3U) == 2;
}

inline constexpr std::size_t packet_header_bytes = 13;
inline constexpr std::size_t packet_overhead_bytes = packet_header_bytes + tag_bytes;
inline constexpr std::size_t max_payload_bytes = io::max_datagram_bytes - packet_overhead_bytes;

struct PacketHeader {
  ConnectionId id = 0;
  std::uint32_t number = 0;  ///< The low 32 bits of the packet number.
};

/// Nothing unless the datagram has the type and the size of a data packet.
inline std::optional<PacketHeader> read_packet_header(Bytes datagram) {
  wire::ByteReader reader(datagram);
  if (datagram.size() < packet_overhead_bytes || datagram.size() > io::max_datagram_bytes ||
      static_cast<DatagramType>(reader.fixed(1)) != DatagramType::data) {
    return std::nullopt;
  }
  const ConnectionId id = reader.fixed(8);
  return PacketHeader{.id = id, .number = static_cast<std::uint32_t>(reader.fixed(4))};
}

/// The first byte of each frame. `n` is a varint, and `data` is a varint size and that many bytes.
enum class Frame : std::uint8_t {
  ack = 1,         ///< See acks.hpp.
  tick,            ///< | server tick:4 |
  ping,            ///< Asks for an acknowledgement.
  close,           ///< | reason:1 | text:data |
  path_challenge,  ///< | token:8 |
  path_response,   ///< | token:8 |
  state,           ///< | size:2 | updates |
  control_bunch,   ///< | offset:3 | data |
  message_bunch,   ///< | channel:n | offset:3 | data |
  actor_bunch,     ///< | actor channel:n | epoch:1 | offset:3 | data |
  unreliable,      ///< | lane:n | data |
  fragment,        ///< | lane:n | serial:2 | whole size:n | offset:n | data |
};

inline void write_frame(wire::ByteWriter& writer, Frame frame) {
  writer.fixed(static_cast<std::uint8_t>(frame), 1);
}

/// The most text in a close frame. A redirect's address and ticket travel there.
inline constexpr std::size_t max_close_text_bytes = 768;

}  // namespace throng::link
