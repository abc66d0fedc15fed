#include "host/admin/api.hpp"

#include <array>
#include <random>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "host/admin/whole_number.hpp"
#include "host/config/policy_text.hpp"

namespace throng::host::admin {
namespace {

struct Refused : std::runtime_error {
  Refused(int code, const std::string& reason) : std::runtime_error(reason), status(code) {}
  int status;
};

std::string parameter(const Request& request, const std::string& name) {
  const auto found = request.query.find(name);
  return found == request.query.end() ? "" : found->second;
}

enum class Need : std::uint8_t { optional, required };

template <class Id>
Id id_in(const Request& request, const std::string& name, Need need) {
  const std::string text = parameter(request, name);
  if (text.empty() && need == Need::optional) {
    return {};
  }
  if (const std::size_t dot = text.find('.'); dot != std::string::npos) {
    const std::optional slot = whole_number<std::uint32_t>(text.substr(0, dot));
    const std::optional generation = whole_number<std::uint32_t>(text.substr(dot + 1));
    if (slot && generation) {
      return {.slot = *slot, .generation = *generation};
    }
  }
  throw Refused(400, fmt::format("\"{}\" must be an id such as 12.1", name));
}

std::string entity_tag(const std::string& text) {
  return fmt::format("\"{:x}\"", std::hash<std::string>()(text));
}

Reply as_toml(const Policy& policy) {
  const std::string text = policy_to_toml(policy);
  return {
      .type = "text/plain; charset=utf-8", .body = text, .headers = {{"ETag", entity_tag(text)}}};
}

std::string random_run() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace

Api::Api(Server& server, std::function<void(std::string_view)> on_change,
         std::chrono::milliseconds game_timeout, std::function<ClusterPart*()> cluster)
    : server_(server),
      on_change_(on_change ? std::move(on_change) : [](std::string_view) {}),
      cluster_(cluster ? std::move(cluster) : []() -> ClusterPart* { return nullptr; }),
      run_(random_run()),
      observer_(server),
      tasks_(game_timeout) {}

void Api::between_ticks() {
  observer_.follow();
  tasks_.run();
}

Reply Api::answer(const Request& request) {
  struct Route {
    std::string_view method;
    std::string_view name;
    Reply (Api::*answer)(const Request&);
    std::array<std::string_view, 2> parameters{};
  };
  static constexpr Route routes[] = {
      {"GET", "status", &Api::get_status, {"after"}},
      {"GET", "world", &Api::get_world, {"player"}},
      {"GET", "players", &Api::get_players},
      {"GET", "explain", &Api::get_explain, {"actor", "player"}},
      {"GET", "bytes", &Api::get_bytes},
      {"GET", "policy", &Api::get_policy},
      {"PUT", "policy", &Api::put_policy, {"dry_run"}},
      {"POST", "kick", &Api::post_kick, {"player", "run"}},
      {"GET", "cluster", &Api::get_cluster},
      {"POST", "cluster/accept_store", &Api::post_accept_store},
      {"POST", "cluster/forget_user", &Api::post_forget_user, {"user"}},
  };
  std::string methods;
  for (const Route& route : routes) {
    if (route.name != request.path.substr(prefix.size())) {
      continue;
    }
    if (route.method != request.method) {
      methods += (methods.empty() ? "" : ", ") + std::string(route.method);
      continue;
    }
    // A misspelt dry_run must not apply a policy.
    for (const auto& [name, unused] : request.query) {
      if (name != route.parameters[0] && name != route.parameters[1]) {
        return line_reply(400, fmt::format("this route has no parameter \"{}\"", name));
      }
    }
    try {
      return (this->*route.answer)(request);
    } catch (const Refused& refused) {
      return line_reply(refused.status, refused.what());
    }
  }
  return methods.empty() ? line_reply(404, "there is no such route") : wrong_method(methods);
}

void Api::run_in_steps(const GameThreadTasks::Step& step) {
  const GameThreadTasks::Outcome outcome = tasks_.ask(step);
  if (outcome != GameThreadTasks::Outcome::done) {
    throw Refused(503, outcome == GameThreadTasks::Outcome::busy
                           ? "too many requests wait for the game"
                           : "the game is not ticking");
  }
}

template <class Work>
auto Api::run_in_one_step(Work work) {
  decltype(work()) result{};
  run_in_steps([&] {
    result = work();
    return true;
  });
  return result;
}

Reply Api::get_status(const Request& request) {
  const std::string text = parameter(request, "after");
  const std::optional after = whole_number<Tick>(text.empty() ? "0" : text);
  if (!after) {
    throw Refused(400, "\"after\" must be the number of a tick");
  }
  StatusSnapshot status = run_in_one_step([&] { return observer_.status(*after); });
  status.run = run_;
  return {.body = to_json(status, detail::info_of(observer_.schema()))};
}

Reply Api::get_world(const Request& request) {
  const auto player = id_in<PlayerId>(request, "player", Need::optional);
  WorldSnapshot world;
  run_in_steps([&] { return observer_.snapshot_world(world, player); });
  return {.type = "application/octet-stream", .body = to_bytes(world)};
}

Reply Api::get_players(const Request& /*request*/) {
  PlayersSnapshot players{.run = run_};
  run_in_steps([&] { return observer_.snapshot_players(players); });
  return {.body = to_json(players)};
}

Reply Api::get_explain(const Request& request) {
  const auto id = id_in<ActorId>(request, "actor", Need::required);
  const auto player = id_in<PlayerId>(request, "player", Need::optional);
  const std::optional actor = run_in_one_step([&] { return observer_.actor(id, player); });
  if (!actor) {
    throw Refused(404, "there is no actor " + id_text(id));
  }
  return {.body = to_json(*actor, detail::info_of(observer_.schema()))};
}

Reply Api::get_bytes(const Request& /*request*/) {
  return {.body = to_json(run_in_one_step([&] { return observer_.byte_counts(); }))};
}

Reply Api::get_policy(const Request& /*request*/) {
  return as_toml(run_in_one_step([&] { return observer_.policy(); }));
}

Reply Api::put_policy(const Request& request) {
  if (request.body.empty()) {
    throw Refused(422, "the policy is empty; `version = 1` alone gives the defaults");
  }
  const bool dry_run = request.query.contains("dry_run");
  try {
    const ServerConfig current{.policy = run_in_one_step([&] { return observer_.policy(); })};
    const Policy edited = read_policy_text(request.body, current, observer_.schema());
    if (!dry_run && !run_in_one_step([&] { return replace_policy(edited, request); })) {
      return line_reply(412, "the policy has changed since it was read");
    }
    return as_toml(edited);
  } catch (const Error& error) {
    return line_reply(422, error.what());
  }
}

bool Api::replace_policy(const Policy& edited, const Request& request) {
  const std::string expected = request.header("if-match").value_or("*");
  if (expected != "*" &&
      expected.find(entity_tag(policy_to_toml(observer_.policy()))) == std::string::npos) {
    return false;
  }
  observer_.replace_policy(edited);
  on_change_("a new policy was applied from the admin page");
  return true;
}

Reply Api::post_kick(const Request& request) {
  const auto player = id_in<PlayerId>(request, "player", Need::required);
  if (request.query.contains("run") && parameter(request, "run") != run_) {
    throw Refused(409, "the server has restarted, so that id may now be someone else's");
  }
  const bool kicked = run_in_one_step([&] {
    if (!server_.kick(player, request.body)) {
      return false;
    }
    on_change_(fmt::format("player {} was kicked from the admin page", id_text(player)));
    return true;
  });
  if (!kicked) {
    throw Refused(404, "there is no player " + id_text(player));
  }
  return {.body = "{}"};
}

ClusterPart& Api::cluster() const {
  if (cluster_() == nullptr) {
    throw Refused(409, "this server runs alone");
  }
  return *cluster_();
}

Reply Api::get_cluster(const Request& /*request*/) {
  return {.body = to_json(run_in_one_step(
              [&] { return cluster_() == nullptr ? ClusterStatus{} : cluster_()->status(); }))};
}

Reply Api::post_accept_store(const Request& /*request*/) {
  run_in_steps([&] {
    if (!cluster().accept_store()) {
      throw Refused(409, "this store is not behind");
    }
    on_change_("the store was accepted from the admin page");
    return true;
  });
  return {.body = "{}"};
}

Reply Api::post_forget_user(const Request& request) {
  const std::string user = parameter(request, "user");
  run_in_steps([&] {
    if (!cluster().forget_user(user)) {
      throw Refused(404, "this server is not the home of such a user, or they live here");
    }
    on_change_(fmt::format("user \"{}\" was forgotten from the admin page", user));
    return true;
  });
  return {.body = "{}"};
}

}  // namespace throng::host::admin
