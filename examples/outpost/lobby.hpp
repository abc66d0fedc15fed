#pragma once

#include <deque>

#include <throng/server.hpp>

namespace outpost {

/// Lets players in as seats come free, and tells the others their place.
class Lobby {
 public:
  explicit Lobby(throng::Server& server) : server_(server) {}

  void add(const throng::LoginRequested& login);
  void remove(throng::PlayerId player) { std::erase(queue_, player); }
  /// Call it once the tick's events are polled.
  void tick();

 private:
  throng::Server& server_;
  std::deque<throng::PlayerId> queue_;
};

}  // namespace outpost
