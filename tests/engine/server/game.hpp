// A small game that uses the whole replication model, and players who write down what they hear.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/engine/rig.hpp"

namespace throng::test {

/// Backs "crate", and "barrel", which extends nothing.
struct Crate {
  Vec3 position{};
  int a = 0;
  int b = 0;
  friend bool operator==(const Crate&, const Crate&) = default;
};

struct Pawn {
  Vec3 position{};
  float yaw = 0;
  int health = 100;  ///< Notifies, as do `shield`, `target` and `aim`.
  int shield = 0;
  int secret = 0;       ///< For the owner.
  float heartbeat = 0;  ///< Notifies whenever it arrives.
  ActorId target{};
  SubobjectId aim{};
};

struct Knight : Pawn {
  int armour = 0;
};

struct Marker {};

/// Has no position.
struct Score {
  int points = 0;
};

struct Vehicle {
  Vec3 position{};
  Quat rotation{};
  std::vector<std::byte> cargo{};
  int fuel = 0;
};

struct Item {
  int kind = 0;
  int count = 0;
  friend bool operator==(Item, Item) = default;
};

/// Both arrays notify.
struct Bag {
  std::vector<Item> items{};
  std::vector<ActorId> friends{};
  int gold = 0;
};

struct Prop {
  Vec3 position{};
  AssetId mesh{};
  int wear = 0;  ///< Notifies.
  std::string label{};
};

/// A field for each audience. The last two have audience number 7.
struct Secrets {
  int all = 0;
  int owner = 0;
  int all_but_owner = 0;
  int simulated = 0;
  int autonomous = 0;
  int initial_only = 0;
  int team = 0;
  int members = 0;
  int switched = 0;
  int last_members = 0;
  int last_switched = 0;
};

/// A subobject.
struct Weapon {
  int ammo = 0;  ///< Notifies.
  int code = 0;  ///< For the owner.
  ActorId target{};
};

template <int Tag>
struct Words {
  int number = 0;  ///< From 0 to 1,000.
  ActorId about{};
  SubobjectId part{};
  AssetId asset{};
  std::vector<std::byte> bytes{};
};

using Ask = Words<0>;    ///< To the server.
using Nudge = Words<1>;  ///< To the server, unreliable.
using Tell = Words<2>;   ///< To the owner.
using Hint = Words<3>;   ///< To the owner, unreliable.
using Shout = Words<4>;  ///< To the viewers.
using Flash = Words<5>;  ///< To the viewers, unreliable.
/// To the server, from any viewer.
struct Knock {};
template <Audience Listeners>
using Whisper = Words<10 + static_cast<int>(Listeners)>;

inline constexpr ClassId crate_class{1};
inline constexpr ClassId barrel_class{2};
inline constexpr ClassId knight_class{4};
/// Described at run time: "position", "level" (an int up to 99) and "title" (a string).
inline constexpr ClassId scripted_class{5};
/// A Prop with 7 wear and a label of 200 bytes.
inline constexpr ArchetypeId statue{.class_id = {6}, .number = 1};
inline constexpr ChannelId files{1};

[[nodiscard]] const Schema& game_schema();

/// An event in a word or three, such as "changed health", "shout 3" or "despawn destroyed".
[[nodiscard]] std::string describe(const Event& event);

/// The events of one side.
class Journal {
 public:
  void add(const Event& event);
  void clear() { lines_.clear(); }

  /// Those about one actor, with commas between them.
  [[nodiscard]] std::string of(ActorId actor) const;
  /// Those that start with `text`, about any actor or about one.
  [[nodiscard]] int count(std::string_view text, ActorId actor = {}) const;
  /// The actors of those that start with `text`, in order.
  [[nodiscard]] std::vector<ActorId> subjects(std::string_view text) const;

 private:
  struct Line {
    ActorId actor{};
    std::string text{};
  };

  std::vector<Line> lines_;
};

struct Player {
  TestClient& link;
  PlayerId id{};
  Journal heard{};
  std::function<void(const Event&)> on_event{};

  Client* operator->() const { return link.operator->(); }
  /// Throws if it is not here.
  template <class T, class Id>
  [[nodiscard]] const T& sees(Id target) const {
    return *static_cast<const T*>(present(link->get<T>(target)));
  }

 private:
  static const void* present(const void* state);
};

/// Each player looks from the origin until they possess something.
class Game : public Rig {
 public:
  explicit Game(const RigOptions& options = {}, const Schema& game = game_schema());

  /// Starts to connect.
  Player& invite(const ClientOptions& options = {});
  /// Also runs until the player's first view is complete, and the server knows it.
  Player& enter(const ClientOptions& options = {});

  ActorId crate(const Crate& state = {}, SpawnOptions options = {});
  /// Long enough for everything to arrive and be acknowledged on a good link.
  void settle() { run(1s); }
  /// Runs until the player holds these actors and no others, each Crate at the server's values.
  [[nodiscard]] bool converges(const Player& player, const std::vector<ActorId>& actors);
  /// What the next half second carries to the player after `change`, beyond the bytes that each
  /// packet takes when it is empty.
  [[nodiscard]] std::size_t payload_bytes(const Player& player,
                                          const std::function<void()>& change);
  void set_uplink(const Player& player, const io::Faults& faults);

  Journal heard;
  /// In place of Rig::on_event.
  std::function<void(const Event&)> on_server_event;

 private:
  std::deque<Player> players_;
};

/// Options with these rules for one class.
[[nodiscard]] RigOptions with_class(const std::string& name, const ClassPolicy& rules);
[[nodiscard]] RigOptions with_bad_link(std::uint64_t seed);

}  // namespace throng::test
