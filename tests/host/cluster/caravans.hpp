// The game of the cluster's tests. West has x below 0, east has x from 60, and mid lies between.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <throng/cluster/cluster.hpp>

#include "base/seeded_random.hpp"

namespace throng::test {

struct Trader {
  Vec3 position{};
  std::string name{};
  ActorId partner{};
  std::vector<int> bag{};  ///< For the owner.
  std::string plan{};      ///< For the team.
  std::string pact{};      ///< For the members.
  std::string banner{};    ///< Switched.
  std::string diary{};     ///< For nobody.
};

struct Wagon {
  Vec3 position{};
  float speed = 0;  ///< Along x, in each tick.
  std::vector<int> load{};
};

/// A subobject.
struct Pouch {
  int item = 0;
  std::string label{};
};

struct Tree {
  Vec3 position{};
  int height = 1;
};

/// Relevant to its team alone.
struct Beacon {
  Vec3 position{};
  std::string text{};
};

/// Has no position, and is relevant with its dependency.
struct Title {
  std::string text{};
};

struct Steer {
  float step = 0;
};
struct Wave {
  std::string text{};
  ActorId at{};
};
struct Whisper {  ///< To the team.
  std::string text{};
};
struct Touch {};  ///< From viewers.
struct Poke {};   ///< From viewers, on copies too.
struct Note {
  std::string text{};
  ActorId about{};
};
struct Whip {};  ///< A cluster message on wagons.

inline constexpr std::array<const char*, 3> server_names{"west", "mid", "east"};
inline constexpr int wagons_per_server = 2;
inline constexpr int items_per_holder = 4;

[[nodiscard]] Schema caravan_schema();
[[nodiscard]] host::Settings caravan_settings(const std::string& name, const std::string& folder);
/// What a new trader or wagon of this name has.
[[nodiscard]] std::vector<int> first_items(const std::string& name);

class Caravans {
 public:
  enum class Mode : std::uint8_t {
    plain,
    frozen,  ///< Like `lively`, but nothing moves.
    lively,  ///< A new world has wagons. They drive about, and all trade, ride and use portals.
  };

  Caravans(host::Host& host, Mode mode, std::uint64_t seed);

  /// Call it between begin_tick() and end_tick().
  void tick();
  /// None unless they are here.
  [[nodiscard]] ActorId trader_of(PlayerId player) const;

  /// Hears each event before the game does.
  std::function<void(const Event&)> listener;

 private:
  void welcome(const Joined& joined);
  void make_mischief();
  void trade(ActorId from, ActorId to);

  Server& server_;
  cluster::Cluster& cluster_;
  Mode mode_;
  SeededRandom dice_;
};

/// A client that steers what it possesses.
struct Visitor {
  explicit Visitor(Client own) : client(std::move(own)) {}

  void update();

  Client client;
  float step = 0;
  int redirects = 0;
  std::optional<CloseReason> ending;
  std::string ending_text;
  std::function<void(const Event&)> listener;
};

}  // namespace throng::test
