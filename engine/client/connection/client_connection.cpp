#include "engine/client/connection/client_connection.hpp"

#include <algorithm>
#include <utility>

#include "engine/link/traffic.hpp"
#include "io/game_transport.hpp"
#include "io/udp/udp_socket.hpp"

namespace throng::client {
namespace {

/// So that a flood cannot keep update() from returning.
constexpr int max_datagrams_per_read = 4096;
/// How long one of a server's several addresses has to answer.
constexpr std::chrono::milliseconds first_try{700};

/// While the link is lost, each new socket has this long, or three round trips.
constexpr std::chrono::seconds reopen_period{3};

const char* refusal_text(CloseReason reason) {
  switch (reason) {
    case CloseReason::client_outdated:
      return "the client must upgrade: the server has a later version of Throng's link";
    case CloseReason::server_outdated:
      return "the server must upgrade: it has an earlier version of Throng's link";
    case CloseReason::wrong_game:
      return "the server runs another game";
    case CloseReason::server_full:
      return "the server is full";
    case CloseReason::server_stopped:
      return "the server is stopping";
    case CloseReason::ticket_required:
      return "the server admits only players with a ticket";
    case CloseReason::ticket_invalid:
      return "the ticket is damaged, or not for this server";
    case CloseReason::ticket_expired:
      return "the ticket has expired";
    case CloseReason::ticket_used:
      return "the ticket has been used";
    default:
      return "the server refused the connection";
  }
}

}  // namespace

ClientEnvironment with_defaults(ClientEnvironment environment) {
  if (!environment.clock) {
    environment.clock = std::make_shared<io::SystemClock>();
  }
  if (!environment.open_transport) {
    environment.open_transport = io::UdpSocket::any_for;
  }
  return environment;
}

ClientConnection::ClientConnection(ClientOffer offer, ClientConfig config,
                                   ClientEnvironment environment)
    : offer_(std::move(offer)),
      config_(std::move(config)),
      environment_(std::move(environment)),
      random_(environment_.seed) {}

ClientConnection::~ClientConnection() {
  if (link_) {
    link_->close_at_once(CloseReason::left, outbound_, environment_.clock->now(), 0);
    flush();
  }
}

void ClientConnection::connect(std::span<const Address> addresses, const Login& login,
                               link::ClientTicket ticket) {
  dial(addresses, std::move(ticket));
  offer_.seats = {login};
  other_traffic_ = {};
}

void ClientConnection::dial(std::span<const Address> addresses, link::ClientTicket ticket) {
  handlers_ = link::HandlerChain(config_.packet_handlers);
  addresses_.assign(addresses.begin(), addresses.end());
  tries_ = 0;
  open_next_address();
  has_ticket_ = !ticket.sealed.empty();
  give_up_at_ = {};
  clock_ = {};
  // A tool does not know the game, and says 0.
  const std::uint64_t game =
      offer_.is_tool ? 0 : link::fingerprint(wire::as_bytes(offer_.layout->game));
  handshake_ = std::make_unique<link::ClientHandshake>(game, std::move(ticket), random_.fork());
}

void ClientConnection::open_next_address() {
  for (std::size_t left = addresses_.size();; --left) {
    const Address& server = addresses_[tries_++ % addresses_.size()];
    try {
      transport_ = open_transport(server);
    } catch (const Error&) {
      if (left == 1) {
        throw;
      }
      continue;
    }
    apply_faults();
    path_ = {.peer = server};
    next_try_at_ = {};
    return;
  }
}

std::shared_ptr<io::Transport> ClientConnection::open_transport(const Address& server) const {
  if (!server.peer()) {
    return environment_.open_transport(server);
  }
  if (!config_.transport) {
    throw Error("connect: " + server.to_string() + " can be reached only by a transport; set " +
                "ClientConfig::transport");
  }
  return std::make_shared<io::GameTransport>(config_.transport);
}

void ClientConnection::set_faults(const Faults& faults) {
  faults_ = faults;
  apply_faults();
}

void ClientConnection::apply_faults() {
  if (!faults_ || !transport_) {
    return;
  }
  if (const std::shared_ptr faulty = faulty_.lock()) {
    faulty->set_faults(*faults_);
    return;
  }
  const auto faulty = std::make_shared<io::FaultyTransport>(
      transport_, environment_.clock, *faults_, random_.next<std::uint64_t>());
  faulty_ = faulty;
  transport_ = faulty;
}

void ClientConnection::close(CloseReason reason, std::string_view text) {
  if (link_ && reason == CloseReason::left) {
    link_->close(reason, text, environment_.clock->now());
  } else if (link_) {
    link_->abort(reason, text, environment_.clock->now());
  } else if (transport_) {
    finish({.reason = reason, .text = std::string(text)});
  }
}

void ClientConnection::prefetch(PrefetchStage step) const {
  if (!link_) {
    return;
  }
  // The link is one pointer further away, and so one stage behind.
  const auto behind = static_cast<PrefetchStage>(static_cast<unsigned>(step) - 1);
  link_->prefetch_for_both(behind);
  if (step == PrefetchStage::buffers) {
    prefetch_memory(transport_.get());
    prefetch_object(*session_);
    prefetch_memory(outbound_.data(), 2 * cache_line_bytes);
  } else if (step == PrefetchStage::referents) {
    inbox_.prefetch();
  }
}

void ClientConnection::read(Time now) {
  now_ = now;
  io::Datagram datagram;
  for (int count = 0; transport_ && count < max_datagrams_per_read; ++count) {
    datagram.received_at = now;
    if (!transport_->receive(datagram)) {
      break;
    }
    if (!link_) {
      on_handshake(datagram, now);
    } else if (!resets_.receive(datagram, *link_)) {
      link_->receive(datagram.arrival(), *this);
    }
  }
  if (link_) {
    link_->run_timers(now, *this);
    last_tick_ = link_->peer_tick();
    if (tick_rate() != 0) {
      clock_.observe(last_tick_, link_->peer_tick_at() - (link_->round_trip() / 2), tick_rate(),
                     now);
    }
    watch_link(now);
  }
}

void ClientConnection::watch_link(Time now) {
  if (const std::optional ending = resets_.verdict(*link_, now)) [[unlikely]] {
    finish(*ending);
    return;
  }
  const bool lost = link_->is_lost(now);
  if ((!lost && !reopen_at_) || link_->ending()) [[likely]] {
    return;
  }
  if (!session_->has_played()) {
    link_->abort(CloseReason::timed_out, "nothing was heard for too long", now);
    return;
  }
  if (lost != reopen_at_.has_value()) {
    notify(lost ? Notice::link_lost : Notice::link_resumed);
    reopen_at_ = lost ? std::optional(now) : std::nullopt;
  }
  // The old socket may be bound to a network that this machine has left. The server follows the
  // link to its new address.
  if (reopen_at_ && now >= *reopen_at_ && path_.peer.family != Address::Family::local &&
      !path_.peer.peer()) {
    reopen_at_ = now + std::max<Duration>(reopen_period, 3 * link_->round_trip());
    try {
      transport_ = open_transport(path_.peer);
      apply_faults();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): there is no network yet.
    }
  }
}

void ClientConnection::on_handshake(io::Datagram& datagram, Time now) {
  link::count_received(other_traffic_, datagram.size);
  if (const std::optional drop = handshake_->receive(datagram.bytes(), now)) {
    ++other_traffic_.drops[*drop];
  }
  if (const std::optional refusal = handshake_->refusal()) {
    finish({.reason = *refusal, .text = refusal_text(*refusal)});
  } else if (const std::optional<link::LinkKeys>& keys = handshake_->keys()) {
    link_ = std::make_unique<link::Link>(
        link::LinkSetup{.keys = *keys,
                        .path = path_,
                        .random = random_.fork(),
                        .handlers = std::move(handlers_),
                        .first_counter = environment_.first_counter,
                        .aes_gcm = environment_.aes_gcm},
        ClientSession::first_options(from_seconds(config_.connect_timeout_seconds)), now);
    session_ = std::make_unique<ClientSession>(offer_, *link_);
    handshake_.reset();
    resets_ = ResetWatch(now);
    reopen_at_.reset();
  }
}

void ClientConnection::deliver(link::Delivery kind, std::uint32_t number, wire::Bytes bytes,
                               Tick tick) {
  std::optional<link::Ending> ending;
  const bool was_greeting = session_->stage() == ClientSession::Stage::greeting;
  if (kind == link::Delivery::control) {
    ending = session_->receive(bytes);
  } else if (!session_->approved() && (was_greeting || kind != link::Delivery::message)) {
    ending = {.reason = CloseReason::protocol_error, .text = "data came before the login"};
  }
  if (ending) {
    link_->abort(ending->reason, ending->text, now_);
  } else if (was_greeting) {
    layouts_.push_back(session_->layout());
    ++connections_;
    notify(Notice::connected);
  } else {
    inbox_.push({.kind = kind, .number = number, .tick = tick, .bytes = bytes});
  }
}

void ClientConnection::write(Time now) {
  if (link_) {
    link_->write(outbound_, now, 0);
    flush();
    if (const std::optional<link::Ending>& ending = link_->ending(); link_->closed() && ending) {
      finish(link::Ending(*ending));
    }
    return;
  }
  if (!transport_) {
    return;
  }
  // From the first try, so that a game which loads between connect() and update() loses no time.
  if (give_up_at_ == Time{}) {
    give_up_at_ = now + from_seconds(config_.connect_timeout_seconds);
  }
  if (addresses_.size() > 1 && !handshake_->answered() && next_try_at_ != Time{} &&
      now >= next_try_at_) {
    transport_.reset();
    try {
      open_next_address();
    } catch (const Error& error) {
      finish({.reason = CloseReason::unreachable, .text = error.what()});
      return;
    }
  }
  if (next_try_at_ == Time{}) {
    // Each round waits twice as long, for a server that is only far away.
    next_try_at_ =
        now + (first_try * (1 << std::min<std::size_t>((tries_ - 1) / addresses_.size(), 4)));
  }
  if (now >= give_up_at_) {
    std::string tried;
    for (const Address& address : addresses_) {
      tried += (tried.empty() ? "" : " or ") + address.to_string();
    }
    finish({.reason = CloseReason::unreachable, .text = "no answer from " + tried});
  } else if (const wire::Bytes bytes = handshake_->next_datagram(now); !bytes.empty()) {
    outbound_.emplace_back(io::DatagramView{.path = path_, .bytes = bytes}, now);
    link::count_sent(other_traffic_, bytes.size());
    flush();
  }
}

void ClientConnection::flush() {
  if (!outbound_.empty()) {
    transport_->send(outbound_);
    outbound_.clear();
  }
}

void ClientConnection::finish(const link::Ending& ending) {
  const bool by_server = link_ && link_->ending();
  if (link_) {
    other_traffic_ += link_->traffic();
  }
  session_.reset();
  link_.reset();
  handshake_.reset();
  transport_.reset();
  offer_.was_redirected = by_server && ending.reason == CloseReason::redirected;
  if (offer_.was_redirected && follow_redirect(ending.text)) {
    return;
  }
  const std::string bytes = static_cast<char>(ending.reason) + ending.text;
  notify(Notice::ended, wire::as_bytes(bytes));
}

// The text of a redirect is the address, and then a space and the ticket if there is one.
bool ClientConnection::follow_redirect(std::string_view text) {
  const std::string_view where = text.substr(0, text.find(' '));
  const std::optional address = Address::parse(where);
  const std::optional ticket = link::parse_ticket(text.substr(where.size()));
  if (!config_.follow_redirects || !address || (has_ticket_ && !ticket)) {
    return false;
  }
  try {
    dial({&*address, 1}, ticket.value_or(link::ClientTicket{}));
  } catch (const std::exception&) {
    return false;  // The game gets the address in Disconnected, and may try for itself.
  }
  notify(Notice::redirected, wire::as_bytes(where));
  return true;
}

void ClientConnection::notify(Notice notice, wire::Bytes bytes) {
  inbox_.push({.number = static_cast<std::uint8_t>(notice), .tick = last_tick_, .bytes = bytes});
}

ClientState ClientConnection::state() const {
  if (!transport_) {
    return ClientState::disconnected;
  }
  if (link_ && link_->ending()) {
    return ClientState::closing;
  }
  if (!session_ || !session_->approved()) {
    return ClientState::connecting;
  }
  return session_->stage() == ClientSession::Stage::playing ? ClientState::playing
                                                            : ClientState::loading;
}

ClientSession* ClientConnection::session() {
  return session_ && session_->approved() && !link_->ending() ? session_.get() : nullptr;
}

ConnectionStats ClientConnection::stats() const {
  ConnectionStats stats = link_ ? link_->stats() : ConnectionStats{};
  stats.traffic += other_traffic_;
  return stats;
}

}  // namespace throng::client
