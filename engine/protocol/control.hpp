// The messages of the control channel. Each starts with its type:1. `n` is a varint, and `text` a
// varint size and that many bytes. Bytes after the last field are ignored.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <throng/close_reason.hpp>
#include <throng/types.hpp>

#include "engine/schema/description.hpp"
#include "engine/wire/bytes.hpp"

namespace throng::protocol {

/// The range of versions that this build speaks, for everything above the link: control messages,
/// the schema's description, updates and calls.
inline constexpr std::uint32_t min_protocol = 1;
inline constexpr std::uint32_t max_protocol = 1;
/// In Hello's features: the client is a tool, which wants the Challenge and nothing more.
inline constexpr std::uint64_t tool_feature = 1;
/// The control messages from PlacedActorsReturned to PredictionEnded, and messages on the game's
/// channels before the Welcome.
inline constexpr std::uint64_t open_world_feature = 2;
/// The client's LoginAs follows its Hello at once, and the first Welcome needs no Join. A client
/// offers it after a redirect, to save two round trips.
inline constexpr std::uint64_t quick_login_feature = 4;
/// Optional parts of the protocol, a bit each. A connection has those that both sides offer.
inline constexpr std::uint64_t known_features = open_world_feature | quick_login_feature;

inline constexpr std::size_t max_seats = 16;
inline constexpr std::size_t max_name_bytes = 128;
inline constexpr std::size_t max_options_bytes = 1024;
inline constexpr std::size_t max_level_bytes = 1024;
inline constexpr std::size_t max_asset_bytes = 1024;
inline constexpr std::size_t max_reason_bytes = 200;
inline constexpr std::size_t max_keys_per_message = 1024;
/// The longest control message in each direction.
inline constexpr std::size_t max_client_control_bytes = 2048;
inline constexpr std::size_t max_server_control_bytes = schema::max_description_bytes + 1024;

// From the client.

/// Keeps this layout in every version.
struct Hello {
  std::uint32_t min_protocol = 0;
  std::uint32_t max_protocol = 0;
  std::uint64_t features = 0;
  std::uint32_t game_version = 0;
  std::uint64_t schema_hash = 0;
};

struct LoginAs {
  Seat seat = 0;
  std::string name{};
  std::string options{};
};

struct NetSpeed {
  std::uint32_t bytes_per_second = 0;  ///< 0: the server's own budget.
};

struct Join {
  std::uint32_t level_number = 0;
};

struct Leave {
  Seat seat = 0;
};

struct Reject {
  ActorId actor{};
  std::string text{};
  /// With `epoch`, tells which of the actor's spawns is meant.
  std::uint32_t channel = 0;
  std::uint8_t epoch = 0;
};

/// A message's type on the wire is its index in this variant.
using FromClient = std::variant<Hello, LoginAs, NetSpeed, Join, Leave, Reject>;

// From the server.

struct Challenge {
  std::uint32_t protocol = 0;
  std::uint64_t features = 0;
  Tick tick = 0;
  std::uint32_t tick_rate = 0;
  std::uint32_t timeout_ms = 0;
  std::uint32_t server_message_bytes = 0;
  std::uint32_t client_message_bytes = 0;
  std::uint32_t reliable_queue_bytes = 0;
  std::uint32_t client_bytes_per_second = 0;
  std::uint32_t client_packets_per_second = 0;
  std::string schema{};  ///< The server's description. Empty if the schema hashes are equal.
  std::uint32_t game_version = 0;
  /// The last part of `timeout_ms`, in which the link counts as lost. The first release sends none.
  std::uint32_t resume_ms = 0;
};

struct Welcome {
  std::uint32_t level_number = 0;  ///< Counts this connection's Welcomes.
  std::string level{};
};

struct Entered {
  Seat seat = 0;
  PlayerId player{};
};

struct Dismissed {
  Seat seat = 0;
  PlayerId player{};
  CloseReason reason = CloseReason::left;
  std::string text{};
};

/// Every actor that was relevant on joining has spawned.
struct FirstViewSent {};

struct AssetName {
  AssetId asset{};
  std::string name{};
};

/// The keys of placed actors that have been destroyed.
struct PlacedActorsDestroyed {
  std::vector<std::uint64_t> keys{};
};

/// The keys of placed actors that the client was told are destroyed, and that are back.
struct PlacedActorsReturned {
  std::vector<std::uint64_t> keys{};
};

/// A call to everyone.
struct Broadcast {
  std::string message{};  ///< As on an actor's channel, with no actor.
};
inline constexpr std::size_t broadcast_overhead_bytes = 6;

/// No spawn will come for something that the client has predicted.
struct PredictionEnded {
  std::uint32_t prediction = 0;
};

/// A message's type on the wire is its index in this variant.
using FromServer =
    std::variant<Challenge, Welcome, Entered, Dismissed, FirstViewSent, AssetName,
                 PlacedActorsDestroyed, PlacedActorsReturned, Broadcast, PredictionEnded>;

[[nodiscard]] std::vector<std::byte> to_bytes(FromClient message);
[[nodiscard]] std::vector<std::byte> to_bytes(FromServer message);
[[nodiscard]] std::optional<FromClient> read_from_client(wire::Bytes bytes);
[[nodiscard]] std::optional<FromServer> read_from_server(wire::Bytes bytes);

}  // namespace throng::protocol
