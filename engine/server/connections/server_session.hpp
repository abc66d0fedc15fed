#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/link/channels/message_queue.hpp"
#include "engine/link/link.hpp"
#include "engine/protocol/control.hpp"

namespace throng::server {

/// What a server asks of every client, and tells it.
struct LoginTerms {
  std::uint32_t game_version = 0;
  bool exact_schema = false;
  bool allow_tools = false;
  std::uint64_t schema_hash = 0;
  protocol::Challenge challenge{};  ///< With the schema's description.
  // As in ServerOptions.
  std::uint32_t min_game_version = 0;
  std::uint32_t max_game_version = 0;
};

/// The server's side of the control channel: keeps the client to the order of the login, and queues
/// what is to be sent. It belongs to the game's thread, and never touches the link.
///
/// receive() takes the client's Hello and LoginAs. Once the game approves, welcome() names the
/// level. The client answers with Join, and enter() confirms each player. A change of level is
/// unload(), then welcome() again. end() may come at any stage.
class ServerSession {
 public:
  enum class Stage : std::uint8_t {
    greeting,    ///< Waits for Hello.
    informed,    ///< A tool has had its Challenge, and may only leave.
    challenged,  ///< Waits for the LoginAs of seat 0.
    deciding,    ///< Waits for the game.
    loading,     ///< Waits for Join.
    playing,
    unloading,  ///< Waits until the client has had the old level's despawns.
    over,
  };

  /// A control message queued with this number blocks all other data until it is acknowledged.
  static constexpr std::uint32_t barrier = 1;

  /// Returns the message if the caller must act on it. A message that is malformed or out of order
  /// ends the session.
  [[nodiscard]] std::optional<protocol::FromClient> receive(wire::Bytes bytes,
                                                            const LoginTerms& terms, Tick tick);

  void welcome(std::string_view level);
  void enter(Seat seat, PlayerId player);
  void unload() { stage_ = Stage::unloading; }
  void send(protocol::FromServer message, bool as_barrier = false);
  /// Only the first reason counts.
  void end(CloseReason reason, std::string_view text);

  [[nodiscard]] Stage stage() const { return stage_; }
  [[nodiscard]] std::uint32_t level_number() const { return level_number_; }
  [[nodiscard]] std::uint32_t game_version() const { return game_version_; }
  [[nodiscard]] bool has(std::uint64_t feature) const { return (features_ & feature) != 0; }
  [[nodiscard]] bool approved() const { return stage_ >= Stage::loading && stage_ != Stage::over; }
  [[nodiscard]] const std::optional<link::Ending>& ending() const { return ending_; }
  [[nodiscard]] link::MessageQueue& outbox() { return outbox_; }
  [[nodiscard]] const link::MessageQueue& outbox() const { return outbox_; }

 private:
  void greet(const protocol::Hello& hello, const LoginTerms& terms, Tick tick);
  [[nodiscard]] bool in_order(const protocol::FromClient& message) const;

  Stage stage_ = Stage::greeting;
  std::uint32_t level_number_ = 0;
  std::uint32_t game_version_ = 0;  ///< The client's.
  std::uint32_t features_ = 0;
  link::MessageQueue outbox_;
  std::optional<link::Ending> ending_;
};

}  // namespace throng::server
