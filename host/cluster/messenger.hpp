#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "engine/protocol/event_box.hpp"
#include "host/cluster/directory/directory.hpp"
#include "host/cluster/packer.hpp"

namespace throng::cluster {

/// Sends the game's messages, and keeps the cluster's events until the game polls them.
class Messenger {
 public:
  struct Notice {
    enum class Kind : std::uint8_t { message, arrived, departed, failed };

    Kind kind = Kind::message;
    std::string server{};
    ActorId actor{};
    std::uint64_t actor_value = 0;
    PlayerId player{};
    std::string text{};
    GameMessage message{};
  };

  Messenger(const Context& context, const Directory& directory, Post& post)
      : context_(context), directory_(directory), post_(post), packer_(context.saving) {}

  // These three throw Error for a struct that is no cluster message, or for a bad topic.
  Status send(std::string_view server, ActorId target, detail::TypeKey type, const void* message);
  Status publish(std::string_view topic, detail::TypeKey type, const void* message);
  void set_subscribed(std::string_view topic, bool subscribed);

  void on_message(const std::string& from, GameMessage message);
  void tell(Notice notice) { notices_.push_back(std::move(notice)); }
  /// Null if there is none. It is valid until the next call.
  [[nodiscard]] const Event* poll();

 private:
  /// Nothing if it is too large.
  [[nodiscard]] std::optional<Packed> pack(detail::TypeKey type, const void* message);
  /// Each gives false if the notice in hand has come to mean nothing.
  [[nodiscard]] bool open_notice();
  [[nodiscard]] bool open_message();

  const Context& context_;
  const Directory& directory_;
  Post& post_;
  Packer packer_;
  std::set<std::string, std::less<>> topics_;
  std::deque<Notice> notices_;

  // The last event, and what it points to.
  protocol::EventBox event_;
  Notice notice_;
  schema::Object arguments_;
};

}  // namespace throng::cluster
