// One world on several servers. Link throng::cluster, and see docs/cluster.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <throng/cluster/server_info.hpp>
#include <throng/host/host.hpp>

namespace throng::detail {
class ClusterCore;
}

namespace throng::cluster {

// Server::poll() gives these four, ahead of a tick's other events.

/// A message of Schema::cluster_message(), which Event::call() gives. After Cluster::call(),
/// Event::actor() is its target, which is no copy.
struct Received {
  std::string_view from{};
  std::string_view topic{};  ///< Empty unless it was published.
};

/// An actor has been handed to this server. What a player owned has no owner until their Joined.
struct Arrived {
  ActorId actor{};
  std::string_view from{};
};

/// An actor has been handed to another server. It is gone, or else is now a copy.
/// Event::actor_value() is the user value that it had.
struct Departed {
  ActorId actor{};
  std::string_view to{};
};

/// A Cluster::hand_over() has come to nothing, and all stays as it was.
struct HandOverFailed {
  ActorId actor{};  ///< One of these two is what the game named.
  PlayerId player{};
  std::string_view to{};
  std::string_view text{};
};

/// A server's part in its cluster, from Host::cluster(). For the game's thread. No call waits.
class Cluster {
 public:
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster() = default;

  [[nodiscard]] const std::string& name() const;
  /// Whether it reaches NATS.
  [[nodiscard]] bool connected() const;
  /// The others that it has met in this run, by name.
  [[nodiscard]] std::vector<ServerInfo> servers() const;
  /// Whether a point of space 0 is this server's to fill. Any is, for a server without a zone.
  [[nodiscard]] bool in_zone(Vec3 point) const;
  /// The server that runs the actor, or to which it is on its way.
  [[nodiscard]] std::string authority(ActorId actor) const;

  // Messages arrive at most once, and one to this very server arrives too. Each of these gives
  // `gone` if that server is not reachable, and `too_large` past 1 MiB. Each throws Error unless
  // the struct is a cluster_message().

  template <class Message>
  Status send(std::string_view server, const Message& message) {
    return send_erased(server, detail::type_key<Message>(), &message);
  }
  /// To the server that runs the actor. It is dropped if the actor has left there by then.
  template <class Message>
  Status call(ActorId actor, const Message& message) {
    return call_erased(actor, detail::type_key<Message>(), &message);
  }
  /// To each server that subscribes to the topic.
  template <class Message>
  Status publish(std::string_view topic, const Message& message) {
    return publish_erased(topic, detail::type_key<Message>(), &message);
  }
  /// A topic has 1 to 64 letters, digits, - and _. Throws Error for another.
  void subscribe(std::string_view topic);
  void unsubscribe(std::string_view topic);

  /// Sends the actor, with all that goes with it, to another server, as through a portal. It stays
  /// the game's until Departed or HandOverFailed, which come within five seconds. A later call
  /// for the same actor replaces this one. Throws Error for a copy, or for this server's own name.
  void hand_over(ActorId actor, std::string_view server);
  /// The same for a player who has joined. Their Left, with `redirected`, says that they have gone.
  void hand_over(PlayerId player, std::string_view server);
  /// While an actor is pinned, neither it nor what goes with it is handed over for having crossed.
  /// This is not saved.
  void set_pinned(ActorId actor, bool pinned);

 private:
  friend detail::ClusterCore;
  explicit Cluster(detail::ClusterCore& core) : core_(&core) {}

  Status send_erased(std::string_view server, detail::TypeKey type, const void* message);
  Status call_erased(ActorId actor, detail::TypeKey type, const void* message);
  Status publish_erased(std::string_view topic, detail::TypeKey type, const void* message);

  detail::ClusterCore* core_;
};

}  // namespace throng::cluster
