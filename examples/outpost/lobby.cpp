#include "lobby.hpp"

#include <span>
#include <string>

#include "rules.hpp"

namespace outpost {

void Lobby::add(const throng::LoginRequested& login) {
  if (login.handed_over) {
    server_.approve(login.player);  // Their seat has been kept.
    return;
  }
  server_.hold(login.player);
  queue_.insert(login.replaces ? queue_.begin() : queue_.end(), login.player);
}

void Lobby::tick() {
  while (!queue_.empty() && server_.approve(queue_.front())) {
    queue_.pop_front();
  }
  for (std::size_t index = 0; server_.tick() % ticks_per_second == 0 && index < queue_.size();
       ++index) {
    const std::string place = std::to_string(index + 1);
    // One that does not get through is made good a second later.
    static_cast<void>(server_.send(queue_[index], queue_channel, std::as_bytes(std::span(place))));
  }
}

}  // namespace outpost
