// Uses every template of the public headers, since a compiler checks little of one that is unused.
// It is compiled and never run. `./dev portability` gives it to Clang 14, among others.
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include <throng/client.hpp>
#include <throng/predictor.hpp>
#include <throng/server.hpp>
#include <throng/spawn_predictor.hpp>

namespace every_template {

enum class Team : std::uint8_t { red, blue };

struct Item {
  std::int32_t count = 0;
};

struct Body {
  throng::Vec3 position{};
  throng::Quat rotation{};
};

struct Pawn : Body {
  Team team = Team::red;
  std::string name;
  std::optional<float> shield;
  std::vector<Item> items;
  std::vector<std::byte> picture;
  throng::ActorId target{};
  Item custom{};
};

struct Move {
  float forward = 0;
};

throng::Schema describe() {
  throng::Schema schema("every template");
  const throng::Codec custom = throng::custom_codec<Item>(
      "item", 4, [](const Item&, std::vector<std::byte>&) {},
      [](std::span<const std::byte>, Item&) { return true; });
  schema.actor<Body>("Body").position(&Body::position).rotation(&Body::rotation);
  schema.actor<Pawn>("Pawn")
      .extends<Body>()
      .field("team", &Pawn::team)
      .field("name", &Pawn::name)
      .field("shield", &Pawn::shield)
      .field("items", &Pawn::items, throng::Struct<Item>().field("count", &Item::count))
      .field("picture", &Pawn::picture)
      .field("target", &Pawn::target)
      .field("custom", &Pawn::custom, custom);
  schema.subobject<Item>("Item").field("count", &Item::count);
  schema.call<Item>("Drop").field("count", &Item::count);
  schema.input<Move>("Move").field("forward", &Move::forward);
  schema.dynamic_actor("Door").field<bool>("open").defaults({{"open", true}});
  schema.dynamic_call("Knock").field<double>("force");
  return schema;
}

void serve(throng::Server& server) {
  const throng::ActorId actor = server.spawn(Pawn{});
  const throng::SubobjectId item = server.add(server.add(actor, Item{}), Item{});
  *server.edit<Pawn>(server.place(1, Pawn{})) = *server.get<Pawn>(actor);
  *server.edit<Item>(item) = *server.get<Item>(item);
  *server.edit_field<bool>(actor, "open") = *server.get_field<bool>(actor, "open");
  server.call(actor, Item{});
  server.call(item, Item{});
  server.broadcast(Item{});
  server.place_again(1, Pawn{});
  server.destroy(server.in_sphere<Pawn>({}, 1).at(0).actor);
  server.destroy(server.along_ray({}, {}, 1).at(0).actor);
  server.restore(server.save(server.actors<Pawn>()));
}

bool play(throng::Client& client, throng::ActorId actor) {
  const Move move;
  Pawn pawn;
  client.place(1, pawn);
  client.call(actor, Item{});
  client.send_input(move);
  client.send_input(Move{});
  return !client.actors<Pawn>().empty() && client.reconcile(actor, pawn) &&
         client.get<Pawn>(actor) != nullptr && client.get_field<bool>(actor, "open") != nullptr &&
         client.interpolated<Pawn>(actor) != nullptr &&
         client.interpolated_field<float>(actor, "shield") != nullptr;
}

bool inspect(const throng::Event& event) {
  const std::unordered_set<throng::ActorId> actors{event.actor()};
  const std::unordered_set<throng::PlayerId> players{event.player()};
  return actors.size() == players.size() && event.as<throng::Spawned>() != nullptr &&
         event.call<Item>() != nullptr && event.state<Pawn>() != event.previous<Pawn>() &&
         event.field<bool>("open") != event.previous_field<bool>("open") &&
         event.argument<double>("force") != nullptr;
}

}  // namespace every_template

template class throng::ClassBuilder<every_template::Pawn>;
template class throng::Counts<throng::CloseReason>;
template class throng::Predictor<every_template::Pawn, every_template::Move>;
template class throng::Predictor<std::variant<every_template::Pawn, every_template::Body>,
                                 every_template::Move>;
template class throng::SpawnPredictor<every_template::Body>;

// A game that has its own text or hash for one of Throng's types keeps it.
namespace own_game {
inline int to_string(throng::DespawnReason /*reason*/) {
  return 1;
}
static_assert(std::same_as<decltype(to_string(throng::DespawnReason{})), int>);
}  // namespace own_game

template <>
struct std::hash<throng::ClassId> {
  std::size_t operator()(throng::ClassId id) const { return id.number; }
};
