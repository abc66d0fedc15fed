// What the servers of a cluster tell each other. docs/protocol.md gives the layout. Bytes after a
// letter's last field are ignored, and so is a letter of an unknown kind.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <throng/types.hpp>

#include "host/cluster/bus/members.hpp"

namespace throng::cluster {

/// A store's random id, as text. It is what letters are addressed to.
using StoreId = std::string;

inline constexpr std::size_t max_letter_bytes = std::size_t{64} << 20U;
inline constexpr std::size_t max_cargo_bytes = std::size_t{16} << 20U;
inline constexpr std::size_t max_message_bytes = std::size_t{1} << 20U;

/// Once a second, to each server that is listed. Its numbers are those of parcels.
struct Greeting {
  std::uint64_t your_epoch = 0;
  std::uint64_t taken = 0;     ///< Of yours, the last that is in my world,
  std::uint64_t received = 0;  ///< and the last that is on my disk.
  std::uint64_t answered = 0;  ///< Of mine, the last that you have said is on yours.
  std::string refusal{};
  bool bars = false;  ///< The refusal is that your name or zone is another store's.
};

/// One tick of a border stream. Each of the last five is a run of items of border/frame_items.hpp.
struct Frame {
  std::uint64_t number = 0;
  bool is_whole = false;    ///< It has a record for every actor, and needs no frame before it.
  std::uint64_t level = 0;  ///< The fingerprint of its name.
  std::vector<std::string> shapes{};  ///< In a whole frame, of every class.
  std::string records{};
  std::string changes{};
  std::string calls{};
  std::string leaves{};
  std::string gone_keys{};
};

/// Asks for a whole frame, unless one has been sent after this one.
struct Resync {
  std::uint64_t frame = 0;
};

/// A player who is to be redirected.
struct Passenger {
  enum class Route : std::uint8_t { udp, websocket, none };

  std::string login_id{};
  Seat seat = 0;
  Route route = Route::udp;
  std::string ticket_user{};  ///< Empty if they came without a ticket.
  std::string ticket_data{};
};

struct Ask {
  std::uint64_t offer = 0;
  std::uint64_t bytes = 0;
  std::vector<std::string> classes{};
  std::vector<Passenger> passengers{};
};

struct Answer {
  std::uint64_t offer = 0;
  std::string refusal{};
  std::vector<std::string> redirects{};  ///< The text of one for each passenger in seat 0.
};

struct Parcel {
  std::uint64_t number = 0;  ///< Counts from 1 for each pair of stores, for ever.
  std::string cargo{};
};

/// To all: who has this user?
struct Locate {
  PlayerId player{};  ///< The sender's, who waits.
  std::string user{};
  Passenger passenger{};
};

struct Here {
  PlayerId player{};
  std::string user{};
  std::string redirect{};
};

/// To all: what was kept for this user's return may go.
struct SessionEnded {
  std::string user{};
};

/// The arguments of a call or a message, as a save would hold them.
struct Packed {
  std::string shape{};
  std::string values{};
};

struct GameMessage {
  std::string topic{};
  LastingId actor{};
  Packed packed{};
};

/// A letter's kind on the wire is its index in this variant.
using Letter = std::variant<Greeting, Frame, Resync, Ask, Answer, Parcel, Locate, Here,
                            SessionEnded, GameMessage>;

/// What ties an actor to a user.
struct Claim {
  enum Flag : std::uint8_t { owns = 1, possesses = 2, hidden = 4, paused = 8, shown = 16 };

  LastingId actor{};
  std::string user{};
  std::uint8_t flags = 0;
  std::uint8_t sets = 0;  ///< Of which the user is a member.
};

/// A user who moves to the other store.
struct Traveller {
  std::string user{};
  bool is_playing = false;  ///< Otherwise they were put away, and are fetched for a login.
  std::uint32_t team = 0;
  std::uint32_t space = 0;
  std::vector<std::uint32_t> groups{};
};

/// What a parcel holds. It waits in a store's outbox, so later builds must read it.
struct Cargo {
  std::uint64_t clock_ms = 0;  ///< By which the lifetimes in `save` end.
  std::string save{};
  std::vector<Traveller> travellers{};
  std::vector<Claim> claims{};
};

template <class Stream>
void transfer(Stream& stream, Packed& packed) {
  transfer_all(stream, packed.shape, packed.values);
}

[[nodiscard]] std::string write_letter(Letter letter);
[[nodiscard]] std::optional<Letter> read_letter(std::string_view bytes);
[[nodiscard]] std::string write_cargo(Cargo cargo);
[[nodiscard]] std::optional<Cargo> read_cargo(std::string_view bytes);

}  // namespace throng::cluster
