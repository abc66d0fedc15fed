#include "io/websocket/dialer.hpp"

#include <deque>
#include <string>
#include <utility>

#include <throng/error.hpp>

#include "io/subnet.hpp"
#include "io/websocket/channel.hpp"

namespace throng::io {

struct WebSocketDialer::Target {
  std::string url{};
  std::string authority{};  ///< The host, with the port if the URL has one.
  std::string host{};
  std::string path{};
  Address address{};
  websocket::TlsContext tls{};
  boost::asio::io_context context{1};

  void poll() {
    context.restart();
    context.poll();
  }
};

namespace websocket {
namespace {

class Dialed final : public Channel {
 public:
  explicit Dialed(WebSocketDialer::Target& target)
      : Channel(Socket(target.context), target.tls, 64 * max_datagram_bytes), target_(target) {}

  void start() {
    stream().next_layer().next_layer().async_connect(to_endpoint(target_.address),
                                                     then([this] { secure(); }));
  }

  bool take(Datagram& datagram) {
    if (inbox_.empty()) {
      return false;
    }
    datagram.assign(inbox_.front().view(), datagram.received_at);
    if (inbox_.size() == most_unread && is_open()) {
      read();
    }
    inbox_.pop_front();
    return true;
  }

  [[nodiscard]] const std::string& fault() const { return fault_; }

 private:
  /// Beyond this it stops reading, as a socket's buffer would fill.
  static constexpr std::size_t most_unread = 64;

  void secure() {
    ByteStream::Tls* const tls = stream().next_layer().tls();
    if (tls == nullptr) {
      upgrade();
      return;
    }
    if (!parse_ip(target_.host)) {
      SSL_ctrl(tls->native_handle(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
               target_.host.data());
    }
    tls->set_verify_callback(asio::ssl::host_name_verification(target_.host));
    tls->async_handshake(asio::ssl::stream_base::client, then([this] { upgrade(); }));
  }

  void upgrade() {
    stream().async_handshake(target_.authority, target_.path, then([this] { open(); }));
  }

  void on_datagram(std::span<const std::byte> bytes) override {
    inbox_.emplace_back(DatagramView{{.peer = target_.address}, bytes}, Time{});
    if (inbox_.size() < most_unread) {
      read();
    }
  }

  void on_closed(std::string_view fault) override { fault_ = fault; }

  WebSocketDialer::Target& target_;
  std::deque<Datagram> inbox_;
  std::string fault_;
};

class DialedTransport final : public Transport {
 public:
  explicit DialedTransport(std::shared_ptr<WebSocketDialer::Target> target)
      : target_(std::move(target)), channel_(std::make_shared<Dialed>(*target_)) {
    channel_->start();
  }
  ~DialedTransport() override { channel_->close(); }

  bool receive(Datagram& datagram) override {
    if (channel_->take(datagram)) {
      return true;
    }
    target_->poll();
    return channel_->take(datagram);
  }

  std::size_t send(std::span<const Datagram> datagrams) override {
    std::size_t dropped = 0;
    for (const Datagram& datagram : datagrams) {
      dropped += channel_->send(datagram.bytes());
    }
    target_->poll();
    return dropped;
  }

  [[nodiscard]] Address address() const override { return {}; }
  [[nodiscard]] const Dialed& channel() const { return *channel_; }

 private:
  std::shared_ptr<WebSocketDialer::Target> target_;
  std::shared_ptr<Dialed> channel_;
};

}  // namespace
}  // namespace websocket

WebSocketDialer::WebSocketDialer(std::string_view url) : target_(std::make_shared<Target>()) {
  Target& target = *target_;
  target.url = url;
  const bool is_secure = url.starts_with("wss://");
  if (!is_secure && !url.starts_with("ws://")) {
    throw Error("a URL must start with ws:// or wss://");
  }
  url.remove_prefix(url.find("//") + 2);
  target.authority = url.substr(0, url.find('/'));
  target.path = url.size() == target.authority.size() ? "/" : url.substr(target.authority.size());
  const bool has_port =
      !target.authority.ends_with(']') && target.authority.find(':') != std::string::npos;
  const std::string with_port =
      has_port ? target.authority : target.authority + (is_secure ? ":443" : ":80");
  target.address = Address::resolve(with_port);
  target.host = with_port.substr(0, with_port.rfind(':'));
  std::erase_if(target.host, [](char letter) { return letter == '[' || letter == ']'; });
  if (is_secure) {
    target.tls = std::make_shared<boost::asio::ssl::context>(boost::asio::ssl::context::tls_client);
    target.tls->set_default_verify_paths();
    target.tls->set_verify_mode(boost::asio::ssl::verify_peer);
  }
}

const Address& WebSocketDialer::server() const {
  return target_->address;
}

std::shared_ptr<Transport> WebSocketDialer::open() const {
  return std::make_shared<websocket::DialedTransport>(target_);
}

void WebSocketDialer::probe(Duration timeout) const {
  const websocket::DialedTransport transport(target_);
  const websocket::Dialed& channel = transport.channel();
  const Time deadline = std::chrono::steady_clock::now() + timeout;
  target_->context.restart();
  while (!channel.is_open() && !channel.is_closed() &&
         target_->context.run_one_until(deadline) != 0) {
  }
  if (!channel.is_open()) {
    throw Error("cannot connect to " + target_->url + ": " +
                (channel.is_closed() ? channel.fault() : "there is no answer"));
  }
}

}  // namespace throng::io
