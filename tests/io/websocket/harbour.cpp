#include "tests/io/websocket/harbour.hpp"

#include <array>
#include <stdexcept>
#include <thread>

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engine/server/server_environment.hpp"
#include "io/websocket/dialer.hpp"

namespace throng::test {
namespace {

using namespace std::chrono_literals;

Schema harbour_schema() {
  Schema schema("harbour");
  schema.actor<Boat>("boat").position(&Boat::position).field("tick", &Boat::tick);
  return schema;
}

ServerConfig on_loopback(ServerConfig config, std::string& log) {
  config.server.listen = config.websocket.listen = "127.0.0.1:0";
  config.server.threads = 1;
  config.log = [&log](const LogRecord& line) { log.append(line.text).append("\n"); };
  return config;
}

}  // namespace

Harbour::Harbour(ServerConfig config)
    : server(server::make_server(harbour_schema(), on_loopback(std::move(config), log),
                                 {.clock = clock, .drain_timeout = 5s})) {}

std::string Harbour::url(const std::string& scheme) const {
  return scheme + "://localhost:" + std::to_string(stats().address.port) + "/play";
}

Sailor& Harbour::join(const std::string& scheme) {
  client::ClientEnvironment environment{.clock = clock};
  if (!scheme.empty()) {
    environment.open_transport = [dialer = io::WebSocketDialer(url(scheme))](
                                     const Address& /*server*/) { return dialer.open(); };
  }
  Sailor& sailor = sailors.emplace_back(Sailor{client::make_client(
      harbour_schema(),
      {.connect_timeout_seconds = 3600, .report_updates = true, .keeper_thread = false},
      environment)});
  sailor.client.connect(server.address());
  if (!comes_to([&] { return static_cast<bool>(sailor.client.possessed()); })) {
    throw std::runtime_error("a sailor did not join");
  }
  return sailor;
}

void Harbour::tick() {
  server.begin_tick();
  while (const Event* event = server.poll()) {
    if (const auto* login = event->as<LoginRequested>()) {
      logins.push_back(login->address);
    } else if (event->as<Joined>() != nullptr) {
      server.possess(event->player(), server.spawn(Boat{}));
    }
  }
  for (const ActorId boat : server.actors()) {
    server.edit<Boat>(boat)->tick = server.tick();
  }
  server.end_tick();
  for (Sailor& sailor : sailors) {
    if (!sailor.stalled) {
      sailor.client.update();
      while (const Event* event = sailor.client.poll()) {
        sailor.updates +=
            event->as<Updated>() != nullptr && event->actor() == sailor.client.possessed() ? 1 : 0;
      }
    }
  }
}

bool Harbour::awaits(const std::function<bool()>& done) {
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(1ms);
  }
  return true;
}

bool Harbour::comes_to(const std::function<bool()>& done) {
  return awaits([&] {
    tick();
    return done();
  });
}

Caller::Caller(const Harbour& harbour) : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(harbour.stats().address.port),
                            .sin_addr = {htonl(INADDR_LOOPBACK)},
                            .sin_zero = {}};
  const timeval patience{.tv_sec = 60, .tv_usec = 0};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  if (::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::runtime_error("cannot connect");
  }
}

void Caller::say(std::string_view bytes) const {
  ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::string Caller::upgrade(const std::string& headers) const {
  say("GET / HTTP/1.1\r\nHost: game\r\nUpgrade: websocket\r\nConnection: "
      "Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n" +
      headers + "\r\n");
  return hear();
}

std::string Caller::hear() const {
  std::array<char, 4096> buffer{};
  // A wait with a timeout is never restarted, and closing an io_uring can interrupt it.
  const ssize_t size = TEMP_FAILURE_RETRY(::recv(socket_.get(), buffer.data(), buffer.size(), 0));
  if (size < 0 && errno == EAGAIN) {
    throw std::runtime_error("the server says nothing, and does not hang up");
  }
  return {buffer.data(), size < 0 ? 0 : static_cast<std::size_t>(size)};
}

void Caller::await_hang_up() const {
  while (!hear().empty()) {
  }
}

std::string frame(unsigned opcode, std::string_view payload) {
  std::string bytes{static_cast<char>(0x80U | opcode),
                    static_cast<char>(0x80U | std::min<std::size_t>(payload.size(), 126))};
  if (payload.size() >= 126) {
    bytes += {static_cast<char>(payload.size() >> 8U), static_cast<char>(payload.size())};
  }
  return bytes.append(4, '\0').append(payload);
}

}  // namespace throng::test
