#include "io/websocket/gate.hpp"

#include <algorithm>
#include <random>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>

namespace throng::io::websocket {
namespace {

bool is_loopback_page(std::string_view origin) {
  const std::size_t scheme = origin.find("://");
  const std::string host(scheme == std::string_view::npos ? "" : origin.substr(scheme + 3));
  const std::optional address = Address::parse(
      host.ends_with(']') || host.find(':') == std::string::npos ? host + ":0" : host);
  return address ? address->is_loopback() : host.substr(0, host.find(':')) == "localhost";
}

}  // namespace

Gate::Gate(const WebSocketListenerOptions& options)
    : options_(options.config.websocket),
      limits_(options.config.limits),
      max_sockets_(options.max_sockets),
      uses_(0, AddressHash{std::random_device()()}) {
  for (const std::string& text : options_.trusted_proxies) {
    if (const std::optional subnet = Subnet::parse(text)) {
      proxies_.push_back(*subnet);
    }
  }
}

Gate::Pass Gate::admit_socket(const Address& from) {
  const std::scoped_lock lock(mutex_);
  if (sockets_ == max_sockets_) {
    note_refusal(from, "the server has all the sockets it may");
    return nullptr;
  }
  ++sockets_;
  ++handshakes_;
  return {this, [this](const void* /*gate*/) {
            const std::scoped_lock again(mutex_);
            --sockets_;
          }};
}

Gate::Pass Gate::admit_client(const Address& client) {
  const std::scoped_lock lock(mutex_);
  // One IPv6 host usually has a whole /64.
  Use& use = uses_[Subnet(client, 64).first()];
  if (!client.is_loopback() && (use.sockets >= options_.max_per_address ||
                                ++use.handshakes > limits_.handshakes_per_address_second)) {
    note_refusal(client, use.sockets >= options_.max_per_address
                             ? "its address is at websocket.max_per_address"
                             : "its address is at limits.handshakes_per_address_second");
    return nullptr;
  }
  ++use.sockets;
  return {this, [this, &use](const void* /*gate*/) {
            const std::scoped_lock again(mutex_);
            --use.sockets;
          }};
}

bool Gate::has_handshakes_left() const {
  const std::scoped_lock lock(mutex_);
  return handshakes_ < limits_.handshakes_per_second;
}

void Gate::begin_second() {
  const std::scoped_lock lock(mutex_);
  handshakes_ = 0;
  std::erase_if(uses_, [](const auto& entry) { return entry.second.sockets == 0; });
  for (auto& [address, use] : uses_) {
    use.handshakes = 0;
  }
}

bool Gate::is_proxy(const Address& address) const {
  return std::ranges::any_of(proxies_,
                             [&](const Subnet& subnet) { return subnet.contains(address); });
}

std::optional<Address> Gate::client_behind(const Address& proxy,
                                           std::string_view forwarded_for) const {
  std::optional client(proxy);
  while (client && is_proxy(*client) && !forwarded_for.empty()) {
    const std::size_t comma = forwarded_for.rfind(',');
    const std::string last = boost::trim_copy(std::string(forwarded_for.substr(comma + 1)));
    forwarded_for = forwarded_for.substr(0, comma == std::string_view::npos ? 0 : comma);
    // Some proxies add the port.
    const std::optional with_port = Address::parse(last);
    client = with_port && !with_port->peer() ? with_port : parse_ip(last);
  }
  if (client && client->port == 0) {
    client->port = proxy.port;
  }
  return client;
}

bool Gate::allows_origin(std::string_view origin) const {
  const auto matches = [&](const std::string& allowed) {
    return allowed == "*" || boost::iequals(allowed, origin);
  };
  return options_.origins.empty() ? is_loopback_page(origin)
                                  : std::ranges::any_of(options_.origins, matches);
}

void Gate::note_refusal(const Address& client, std::string_view reason) {
  const std::scoped_lock lock(mutex_);
  ++refusals_;
  last_refusal_ = client.to_string().append(": ").append(reason);
}

void Gate::add_stats(ListenerStats& stats) const {
  const std::scoped_lock lock(mutex_);
  stats.websocket.sockets = sockets_;
  stats.websocket.refusals = refusals_;
  stats.websocket_refusal = last_refusal_;
}

}  // namespace throng::io::websocket
