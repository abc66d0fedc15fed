#include "io/websocket/session.hpp"

#include <utility>

#include <boost/asio/write.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/websocket/rfc6455.hpp>

namespace throng::io::websocket {
namespace {

constexpr std::chrono::seconds upgrade_timeout{5};
/// A link sends twice a second, however idle it is.
constexpr std::chrono::seconds linkless_timeout{15};
constexpr std::uint32_t max_request_bytes = 16 * 1024;

}  // namespace

Session::Session(Shared& shared, Socket socket, Arrival arrival)
    : Channel(std::move(socket), arrival.tls, shared.queue_bytes),
      shared_(shared),
      arrival_(std::move(arrival)),
      path_{.peer = arrival_.from, .local = Address::of_peer(arrival_.number)},
      deadline_(shared.clock.now() + upgrade_timeout) {}

void Session::start() {
  if (ByteStream::Tls* tls = stream().next_layer().tls()) {
    tls->async_handshake(asio::ssl::stream_base::server, then([this] { read_request(); }));
  } else {
    read_request();
  }
}

void Session::read_request() {
  request_->parser.header_limit(max_request_bytes);
  request_->buffer.max_size(2 * std::size_t{max_request_bytes});
  beast::http::async_read(stream().next_layer(), request_->buffer, request_->parser,
                          then([this] { answer_request(); }));
}

void Session::answer_request() {
  const auto& request = request_->parser.get();
  if (!arrival_.client_pass) {
    std::string forwarded_for;
    for (auto [line, end] = request.equal_range("X-Forwarded-For"); line != end; ++line) {
      forwarded_for.append(forwarded_for.empty() ? "" : ",").append(line->value());
    }
    const std::optional client = shared_.gate.client_behind(arrival_.from, forwarded_for);
    if (!client) {
      refuse("400 Bad Request", "X-Forwarded-For has something that is no IP address");
      return;
    }
    path_.peer = *client;
    arrival_.client_pass = shared_.gate.admit_client(*client);
  }
  // Only browsers send an origin, and only they can be made to connect by a stranger's page.
  const auto origin = request.find(beast::http::field::origin);
  if (!arrival_.client_pass) {
    close();
  } else if (!beast::websocket::is_upgrade(request)) {
    refuse("426 Upgrade Required", "this port takes only WebSocket connections");
  } else if (origin != request.end() && !shared_.gate.allows_origin(origin->value())) {
    refuse("403 Forbidden",
           "websocket.origins lacks \"" + std::string(origin->value().substr(0, 200)) + '"');
  } else {
    stream().control_callback([this](auto... /*frame*/) { count(frames_); });
    // Beast tells of no empty fragment, so those are bounded by the reads that bring them.
    stream().next_layer().before_each_read([this] { count(reads_); });
    stream().async_accept(request, then([this] {
                            request_.reset();
                            deadline_ = shared_.clock.now() + linkless_timeout;
                            open();
                          }));
  }
}

void Session::refuse(std::string_view status, const std::string& reason) {
  request_->reply.append("HTTP/1.1 ")
      .append(status)
      .append("\r\nConnection: close\r\nContent-Type: text/plain\r\nContent-Length: ")
      .append(std::to_string(reason.size()))
      .append("\r\n\r\n")
      .append(reason);
  asio::async_write(stream().next_layer(), asio::buffer(request_->reply),
                    then([this, reason] { close(reason); }));
}

void Session::prolong(Time now) {
  deadline_ = now + linkless_timeout;
  has_had_link_ = true;
}

void Session::begin_second(Time now) {
  frames_ = reads_ = 0;
  if (now > deadline_) {
    close(has_had_link_ ? "" : is_open() ? "it did not log in" : "its handshake took too long");
  }
}

bool Session::count(std::uint32_t& so_far) {
  if (++so_far > shared_.frames_per_second) {
    close("it sent far more than limits.client_packets_per_second");
  }
  return !is_closed();
}

void Session::on_datagram(std::span<const std::byte> bytes) {
  if (count(frames_)) {
    shared_.deliver({path_, bytes});
    read();
  }
}

void Session::on_closed(std::string_view fault) {
  if (!fault.empty()) {
    shared_.gate.note_refusal(path_.peer, fault);
  }
  shared_.forget(arrival_.number);
}

}  // namespace throng::io::websocket
