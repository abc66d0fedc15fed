#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "host/admin/game_thread_tasks.hpp"
#include "host/admin/http_server.hpp"
#include "host/admin/observer.hpp"
#include "host/cluster_part.hpp"

namespace throng::host::admin {

/// The routes under /api/v1/.
class Api {
 public:
  static constexpr std::string_view prefix = "/api/v1/";

  Api(Server& server, std::function<void(std::string_view)> on_change,
      std::chrono::milliseconds game_timeout, std::function<ClusterPart*()> cluster);

  /// For HTTP threads. The path starts with `prefix`.
  [[nodiscard]] Reply answer(const Request& request);
  /// For the game's thread.
  void between_ticks();
  /// From now on, answer() does not wait for the game.
  void close() { tasks_.close(); }

 private:
  Reply get_status(const Request& request);
  Reply get_world(const Request& request);
  Reply get_players(const Request& request);
  Reply get_explain(const Request& request);
  Reply get_bytes(const Request& request);
  Reply get_policy(const Request& request);
  Reply put_policy(const Request& request);
  Reply post_kick(const Request& request);
  Reply get_cluster(const Request& request);
  Reply post_accept_store(const Request& request);
  Reply post_forget_user(const Request& request);

  /// For the game's thread. Throws a refusal if the server runs alone.
  [[nodiscard]] ClusterPart& cluster() const;

  /// For the game's thread. False, and nothing happens, if the request's If-Match is out of date.
  bool replace_policy(const Policy& edited, const Request& request);

  /// Runs `step` on the game's thread until it returns true. Throws a refusal with status 503 if
  /// the game's thread does not finish it.
  void run_in_steps(const GameThreadTasks::Step& step);
  /// Like run_in_steps(), for work of a single step. Returns the work's result.
  template <class Work>
  auto run_in_one_step(Work work);

  Server& server_;
  std::function<void(std::string_view)> on_change_;
  std::function<ClusterPart*()> cluster_;
  std::string run_;
  Observer observer_;
  GameThreadTasks tasks_;
};

}  // namespace throng::host::admin
