#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <throng/address.hpp>
#include <throng/client_config.hpp>
#include <throng/error.hpp>
#include <throng/events.hpp>
#include <throng/schema.hpp>
#include <throng/stats.hpp>
#include <throng/types.hpp>

namespace throng {
namespace detail {
class ClientCore;
}

enum class ClientState : std::uint8_t {
  disconnected,
  connecting,  ///< Exchanging keys, or waiting for the game's approval.
  loading,     ///< Approved, but not yet in the level.
  playing,
  closing,  ///< Telling the server that it leaves.
};

/// One connection and its copy of the world. One thread makes every call.
///
/// Each frame, call update() and then poll() until it gives null. Actors change only inside poll(),
/// so each event sees the world as it was at that event.
class Client {
 public:
  /// Throws Error for a fault in the schema or config.
  explicit Client(const Schema& schema, const ClientConfig& config = {});
  explicit Client(std::unique_ptr<detail::ClientCore> core);
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  /// Tells the server, without waiting for an answer.
  ~Client();

  /// Starts to connect; Joined or Disconnected follows. Throws Error unless disconnected, for a
  /// text that is no ticket, or if no socket can be opened.
  void connect(const Address& server, const Login& login = {}, std::string_view ticket = {});
  /// Leaves, once queued reliable data has arrived or a second has passed. Disconnected follows.
  void disconnect(std::string_view text = {});
  /// The connection as of the last update(), which may be ahead of the events polled.
  [[nodiscard]] ClientState state() const;

  /// Reads the network, and sends acknowledgements and whatever is queued. Never waits.
  void update();
  /// Applies what has arrived, up to the next event. Null when nothing is left.
  [[nodiscard]] const Event* poll();
  /// Sends what is queued now, instead of in the next update().
  void flush();

  /// Says that the level of the last LoadLevel polled is loaded. See ClientConfig::auto_join.
  void join();
  /// Asks for another player on this connection, once `loading` or `playing`. Joined or Left
  /// follows with the seat returned. Throws Error in another state, or with all 16 seats taken.
  Seat add_player(const Login& login);
  /// Left follows. Seat 0 leaves by disconnect().
  void remove_player(Seat seat);
  /// Changes ClientConfig::bytes_per_second.
  void set_bytes_per_second(std::uint32_t bytes_per_second);

  /// Null if the actor is not here or not a T. Valid until it despawns.
  template <class T>
  [[nodiscard]] const T* get(ActorId actor) const {
    return static_cast<const T*>(get_erased(detail::type_key<T>(), actor));
  }
  [[nodiscard]] bool knows(ActorId actor) const;
  [[nodiscard]] bool owns(ActorId actor) const;
  /// The actor that the player in this seat possesses, or none.
  [[nodiscard]] ActorId possessed(Seat seat = 0) const;
  /// Every actor that is here, in no particular order.
  [[nodiscard]] std::vector<ActorId> actors() const;
  /// Lasts until the actor despawns. Throws Error if it is not here.
  void set_user_value(ActorId actor, std::uint64_t value);

  /// Runs a To::server call, if the actor is still this client's when it arrives.
  template <class Call>
  Status call(ActorId actor, const Call& arguments) {
    return call_erased(detail::type_key<Call>(), actor, &arguments);
  }
  /// Gives `gone` unless `loading` or `playing`.
  [[nodiscard]] Status send(ChannelId channel, std::span<const std::byte> bytes);

  /// The server's tick at this instant, with a fraction. 0 until known; never runs backwards.
  [[nodiscard]] double server_time() const;
  /// The server's ticks a second. 0 until known.
  [[nodiscard]] std::uint32_t tick_rate() const;
  [[nodiscard]] ConnectionStats stats() const;

 private:
  [[nodiscard]] const void* get_erased(detail::TypeKey type, ActorId actor) const;
  Status call_erased(detail::TypeKey type, ActorId actor, const void* arguments);

  std::unique_ptr<detail::ClientCore> core_;
};

}  // namespace throng
