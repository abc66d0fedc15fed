#include "engine/client/connection/client_session.hpp"

#include <algorithm>
#include <utility>

namespace throng::client {
namespace {

/// A client keeps this far under the server's limits, since the network bunches packets up.
constexpr double rate_margin = 0.95;

link::Ending protocol_error(const char* text) {
  return {.reason = CloseReason::protocol_error, .text = text};
}

}  // namespace

link::LinkOptions ClientSession::first_options(Duration timeout) {
  return {.timeout = timeout,
          .send = {.bytes_per_second = 64'000, .packets_per_second = 100},
          .messages = {.send_bytes = protocol::max_client_control_bytes,
                       .receive_bytes = protocol::max_server_control_bytes}};
}

ClientSession::ClientSession(ClientOffer& offer, link::Link& link)
    : offer_(offer), link_(link), is_quick_(offer.was_redirected && offer.auto_join) {
  send(protocol::Hello{.min_protocol = protocol::min_protocol,
                       .max_protocol = protocol::max_protocol,
                       .features = protocol::open_world_feature |
                                   (is_quick_ ? protocol::quick_login_feature : 0) |
                                   (offer.is_tool ? protocol::tool_feature : 0),
                       .game_version = offer.game_version,
                       .schema_hash = offer.schema_hash});
  if (is_quick_) {
    send_login(0);
  }
}

std::optional<link::Ending> ClientSession::receive(wire::Bytes bytes) {
  std::optional message = protocol::read_from_server(bytes);
  if (!message) {
    return protocol_error("a control message was malformed");
  }
  auto* challenge = std::get_if<protocol::Challenge>(&*message);
  const auto* welcome = std::get_if<protocol::Welcome>(&*message);
  if (challenge != nullptr && stage_ == Stage::greeting) {
    return on_challenge(std::move(*challenge));
  }
  if (welcome != nullptr && stage_ != Stage::greeting) {
    on_welcome(*welcome);
    return std::nullopt;
  }
  const auto* entered = std::get_if<protocol::Entered>(&*message);
  const auto* dismissed = std::get_if<protocol::Dismissed>(&*message);
  if (challenge != nullptr || !approved() || (dismissed != nullptr && dismissed->seat == 0)) {
    return protocol_error("a control message came out of order");
  }
  if (entered != nullptr && entered->seat == 0) {
    stage_ = Stage::playing;
    has_played_ = true;
  } else if (dismissed != nullptr) {
    offer_.seats[dismissed->seat].reset();
  }
  return std::nullopt;
}

std::optional<link::Ending> ClientSession::on_challenge(protocol::Challenge challenge) {
  if (challenge.protocol < protocol::min_protocol || challenge.protocol > protocol::max_protocol) {
    return protocol_error("the server chose a protocol that was not offered");
  }
  if (offer_.is_tool) {
    offer_.heard = std::move(challenge);
    return link::Ending{.reason = CloseReason::left};
  }
  std::shared_ptr<const schema::Layout> layout = offer_.layout;
  if (!challenge.schema.empty()) {
    std::optional remote =
        schema::read_description(wire::as_bytes(std::exchange(challenge.schema, {})));
    if (!remote) {
      return protocol_error("the server's schema is malformed");
    }
    std::optional problem = schema::bind(*remote, *offer_.layout);
    if (!problem && offer_.refuse_wider_limits) {
      problem = schema::find_wider_limit(*remote, *offer_.layout);
    }
    if (problem) {
      return link::Ending{.reason = CloseReason::schema_mismatch, .text = std::move(*problem)};
    }
    layout = std::make_shared<const schema::Layout>(std::move(*remote));
  }
  layout_ = std::move(layout);
  terms_ = std::move(challenge);
  link_.configure(
      {.tick_period = Duration(std::chrono::seconds(1)) / terms_.tick_rate,
       .timeout = std::chrono::milliseconds(terms_.timeout_ms),
       .send = {.bytes_per_second = rate_margin * terms_.client_bytes_per_second,
                .packets_per_second = rate_margin * terms_.client_packets_per_second},
       .messages = {.send_bytes = terms_.client_message_bytes,
                    .receive_bytes = std::max<std::size_t>(terms_.server_message_bytes,
                                                           protocol::max_server_control_bytes)},
       .resume = std::chrono::milliseconds(terms_.resume_ms)});
  link_.channels().declare(layout_->channel_options());
  link_.anchor_peer_tick(terms_.tick);
  stage_ = Stage::waiting;
  if (!is_quick_) {
    send_login(0);
  }
  return std::nullopt;
}

void ClientSession::on_welcome(const protocol::Welcome& welcome) {
  if (stage_ == Stage::waiting) {
    send(protocol::NetSpeed{offer_.bytes_per_second});
    for (Seat seat = 1; seat < protocol::max_seats; ++seat) {
      send_login(seat);
    }
  }
  stage_ = Stage::loading;
  level_number_ = welcome.level_number;
  joined_ =
      is_quick_ && level_number_ == 1 && (terms_.features & protocol::quick_login_feature) != 0;
  if (offer_.auto_join) {
    join(level_number_);
  }
}

void ClientSession::join(std::uint32_t level_number) {
  if (stage_ == Stage::loading && level_number == level_number_ && !std::exchange(joined_, true)) {
    send(protocol::Join{level_number});
  }
}

void ClientSession::send_login(Seat seat) {
  if (const std::optional<Login>& login = offer_.seats[seat]) {
    send(protocol::LoginAs{.seat = seat, .name = login->name, .options = login->options});
  }
}

void ClientSession::send(protocol::FromClient message) {
  link_.channels().send_control(protocol::to_bytes(std::move(message)));
}

}  // namespace throng::client
