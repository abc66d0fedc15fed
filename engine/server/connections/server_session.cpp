#include "engine/server/connections/server_session.hpp"

#include <algorithm>
#include <utility>

namespace throng::server {
namespace {

link::Ending outdated(bool client, const char* what, std::uint32_t clients, std::uint32_t servers) {
  return {.reason = client ? CloseReason::client_outdated : CloseReason::server_outdated,
          .text = std::string(client ? "the client" : "the server") +
                  " must upgrade: the client has " + what + ' ' + std::to_string(clients) +
                  ", and the server " + std::to_string(servers)};
}

std::optional<link::Ending> objection_to(const protocol::Hello& hello, const LoginTerms& terms) {
  if (hello.max_protocol < protocol::min_protocol) {
    return outdated(true, "protocol", hello.max_protocol, protocol::min_protocol);
  }
  if (hello.min_protocol > protocol::max_protocol) {
    return outdated(false, "protocol", hello.min_protocol, protocol::max_protocol);
  }
  if ((hello.features & protocol::tool_feature) != 0) {
    return terms.allow_tools ? std::nullopt
                             : std::optional(link::Ending{.reason = CloseReason::wrong_game,
                                                          .text = "the server allows no tools"});
  }
  const bool is_range = terms.min_game_version != 0 || terms.max_game_version != 0;
  if (const std::uint32_t nearest =
          std::clamp(hello.game_version, is_range ? terms.min_game_version : terms.game_version,
                     std::max(terms.game_version, terms.max_game_version));
      nearest != hello.game_version) {
    return outdated(hello.game_version < nearest, "game version", hello.game_version, nearest);
  }
  if (terms.exact_schema && hello.schema_hash != terms.schema_hash) {
    return link::Ending{.reason = CloseReason::schema_mismatch,
                        .text = "the server demands exactly its own schema"};
  }
  return std::nullopt;
}

}  // namespace

std::optional<protocol::FromClient> ServerSession::receive(wire::Bytes bytes,
                                                           const LoginTerms& terms, Tick tick) {
  std::optional message = protocol::read_from_client(bytes);
  if (!message || !in_order(*message)) {
    end(CloseReason::protocol_error,
        message ? "a control message came out of order" : "a control message was malformed");
    return std::nullopt;
  }
  if (const auto* hello = std::get_if<protocol::Hello>(&*message)) {
    greet(*hello, terms, tick);
    return std::nullopt;
  }
  if (const auto* join = std::get_if<protocol::Join>(&*message)) {
    if (join->level_number != level_number_) {
      return std::nullopt;  // The server travelled again while the client was loading.
    }
    stage_ = Stage::playing;
  }
  stage_ = stage_ == Stage::challenged ? Stage::deciding : stage_;
  return message;
}

bool ServerSession::in_order(const protocol::FromClient& message) const {
  if (std::holds_alternative<protocol::Hello>(message)) {
    return stage_ == Stage::greeting;
  }
  if (const auto* login = std::get_if<protocol::LoginAs>(&message);
      login != nullptr && login->seat == 0) {
    return stage_ == Stage::challenged;
  }
  if (const auto* leave = std::get_if<protocol::Leave>(&message);
      leave != nullptr && leave->seat == 0) {
    return false;
  }
  if (const auto* join = std::get_if<protocol::Join>(&message)) {
    return approved() && (join->level_number < level_number_ ||
                          (join->level_number == level_number_ && stage_ == Stage::loading));
  }
  return approved();
}

void ServerSession::greet(const protocol::Hello& hello, const LoginTerms& terms, Tick tick) {
  if (const std::optional objection = objection_to(hello, terms)) {
    end(objection->reason, objection->text);
    return;
  }
  protocol::Challenge challenge = terms.challenge;
  challenge.protocol = std::min(hello.max_protocol, protocol::max_protocol);
  challenge.features = features_ = hello.features & protocol::known_features;
  game_version_ = hello.game_version;
  challenge.tick = tick;
  challenge.game_version = terms.game_version;
  const bool is_tool = (hello.features & protocol::tool_feature) != 0;
  if (hello.schema_hash == terms.schema_hash && !is_tool) {
    challenge.schema.clear();
  }
  // A client that is logged in already must know the game's channels before a message comes on one.
  send(std::move(challenge), has(protocol::quick_login_feature));
  stage_ = is_tool ? Stage::informed : Stage::challenged;
}

void ServerSession::welcome(std::string_view level) {
  send(protocol::Welcome{.level_number = ++level_number_, .level = std::string(level)}, true);
  stage_ =
      level_number_ == 1 && has(protocol::quick_login_feature) ? Stage::playing : Stage::loading;
}

void ServerSession::enter(Seat seat, PlayerId player) {
  send(protocol::Entered{.seat = seat, .player = player}, true);
}

void ServerSession::send(protocol::FromServer message, bool as_barrier) {
  outbox_.push(
      {.number = as_barrier ? barrier : 0, .bytes = protocol::to_bytes(std::move(message))});
}

void ServerSession::end(CloseReason reason, std::string_view text) {
  if (stage_ != Stage::over) {
    stage_ = Stage::over;
    ending_ = {.reason = reason, .text = std::string(text)};
  }
}

}  // namespace throng::server
