#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include <throng/client_config.hpp>

#include "engine/link/link.hpp"
#include "engine/protocol/control.hpp"
#include "engine/schema/layout.hpp"

namespace throng::client {

/// What a client brings to every server.
struct ClientOffer {
  std::shared_ptr<const schema::Layout> layout{};
  std::uint64_t schema_hash = 0;
  std::uint32_t game_version = 0;
  std::uint32_t bytes_per_second = 0;
  bool auto_join = true;
  bool refuse_wider_limits = false;
  bool was_redirected = false;  ///< That is how its last connection ended.
  /// Asks for the server's terms and schema, and does not log in.
  bool is_tool = false;
  std::optional<protocol::Challenge> heard{};  ///< For a tool: the server's Challenge.
  /// The login of each local player, by seat. They outlast a redirect.
  std::array<std::optional<Login>, protocol::max_seats> seats{};
};

/// The client's side of the control channel: answers the server, and checks the order of its
/// messages. The Challenge ends `greeting`, each Welcome starts `loading`, and Entered for seat 0
/// starts `playing`.
class ClientSession {
 public:
  enum class Stage : std::uint8_t { greeting, waiting, loading, playing };

  /// The options of a link that has not heard the server's terms.
  [[nodiscard]] static link::LinkOptions first_options(Duration timeout);

  /// Sends Hello. `offer` and `link` must outlive the session.
  ClientSession(ClientOffer& offer, link::Link& link);

  /// Handles one control message. Returns why the connection must end, if it must.
  [[nodiscard]] std::optional<link::Ending> receive(wire::Bytes bytes);
  void send(protocol::FromClient message);
  /// Sends Join, unless `level_number` is not the level being loaded or has been joined already.
  void join(std::uint32_t level_number);

  [[nodiscard]] Stage stage() const { return stage_; }
  [[nodiscard]] bool approved() const { return stage_ >= Stage::loading; }
  /// Whether seat 0 has joined any level.
  [[nodiscard]] bool has_played() const { return has_played_; }
  /// terms() and layout() are valid once the stage is past `greeting`.
  [[nodiscard]] const protocol::Challenge& terms() const { return terms_; }
  [[nodiscard]] const std::shared_ptr<const schema::Layout>& layout() const { return layout_; }

 private:
  [[nodiscard]] std::optional<link::Ending> on_challenge(protocol::Challenge challenge);
  void on_welcome(const protocol::Welcome& welcome);
  void send_login(Seat seat);

  ClientOffer& offer_;
  link::Link& link_;
  bool is_quick_;  ///< It has offered protocol::quick_login_feature.
  Stage stage_ = Stage::greeting;
  std::uint32_t level_number_ = 0;
  bool joined_ = false;
  bool has_played_ = false;
  protocol::Challenge terms_;
  std::shared_ptr<const schema::Layout> layout_;
};

}  // namespace throng::client
