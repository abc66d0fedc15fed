#include "tests/engine/server/game.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace throng::test {
namespace {

template <class Call>
void declare(Schema& schema, const char* name, CallOptions options) {
  schema.call<Call>(name, options)
      .field("number", &Call::number, Range{0, 1000})
      .field("about", &Call::about)
      .field("part", &Call::part)
      .field("asset", &Call::asset)
      .field("bytes", &Call::bytes, Blob{1U << 23U});
}

template <Audience Listeners>
void declare_whisper(Schema& schema, const char* name) {
  declare<Whisper<Listeners>>(schema, name, {.to = To::viewers, .audience = Listeners});
}

void declare_calls(Schema& schema) {
  declare<Ask>(schema, "ask", {.to = To::server});
  declare<Nudge>(schema, "nudge", {.to = To::server, .reliable = false});
  declare<Tell>(schema, "tell", {.to = To::owner});
  declare<Hint>(schema, "hint", {.to = To::owner, .reliable = false});
  declare<Shout>(schema, "shout", {.to = To::viewers});
  declare<Flash>(schema, "flash", {.to = To::viewers, .reliable = false});
  declare_whisper<Audience::owner>(schema, "whisper_owner");
  declare_whisper<Audience::all_but_owner>(schema, "whisper_all_but_owner");
  declare_whisper<Audience::simulated>(schema, "whisper_simulated");
  declare_whisper<Audience::autonomous>(schema, "whisper_autonomous");
  declare_whisper<Audience::team>(schema, "whisper_team");
  declare_whisper<Audience::members>(schema, "whisper_members");
  declare_whisper<Audience::switched>(schema, "whisper_switched");
}

void declare_secrets(Schema& schema) {
  auto secrets = schema.actor<Secrets>("secrets");
  const auto add = [&](const char* name, int Secrets::* member, Audience audience,
                       std::uint8_t number = 0) {
    secrets.field(name, member, {}, {.audience = audience, .audience_number = number});
  };
  add("all", &Secrets::all, Audience::all);
  add("owner", &Secrets::owner, Audience::owner);
  add("all_but_owner", &Secrets::all_but_owner, Audience::all_but_owner);
  add("simulated", &Secrets::simulated, Audience::simulated);
  add("autonomous", &Secrets::autonomous, Audience::autonomous);
  add("initial_only", &Secrets::initial_only, Audience::initial_only);
  add("team", &Secrets::team, Audience::team);
  add("members", &Secrets::members, Audience::members);
  add("switched", &Secrets::switched, Audience::switched);
  add("last_members", &Secrets::last_members, Audience::members, 7);
  add("last_switched", &Secrets::last_switched, Audience::switched, 7);
}

Schema make_schema() {
  Schema schema("replication");
  for (const char* name : {"crate", "barrel"}) {
    schema.actor<Crate>(name)
        .position(&Crate::position)
        .field("a", &Crate::a)
        .field("b", &Crate::b);
  }
  schema.actor<Pawn>("pawn")
      .position(&Pawn::position)
      .rotation(&Pawn::yaw, Angle{.bits = 8})
      .field("health", &Pawn::health, Range{0, 100}, {.notify = true})
      .field("shield", &Pawn::shield, Range{0, 100}, {.notify = true})
      .field("secret", &Pawn::secret, {}, {.audience = Audience::owner})
      .field("pulse", &Pawn::heartbeat, {}, {.notify_always = true})
      .field("target", &Pawn::target, {}, {.notify = true})
      .field("aim", &Pawn::aim, {}, {.notify = true});
  schema.actor<Knight>("knight").extends<Pawn>().field("armour", &Knight::armour);
  schema.dynamic_actor("scripted")
      .position()
      .field<int>("level", Range{0, 99}, {.notify = true})
      .field<std::string>("title");
  schema.actor<Prop>("prop")
      .position(&Prop::position)
      .field("mesh", &Prop::mesh)
      .field("wear", &Prop::wear, {}, {.notify = true})
      .field("label", &Prop::label)
      .archetype("statue", {.wear = 7, .label = std::string(200, 's')});
  schema.actor<Marker>("marker");
  schema.actor<Score>("score").field("points", &Score::points);
  schema.actor<Vehicle>("vehicle")
      .position(&Vehicle::position)
      .rotation(&Vehicle::rotation)
      .field("cargo", &Vehicle::cargo, Blob{1U << 20U})
      .field("fuel", &Vehicle::fuel);
  schema.actor<Bag>("bag")
      .field("items", &Bag::items,
             Struct<Item>().field("kind", &Item::kind).field("count", &Item::count),
             {.notify = true})
      .field("friends", &Bag::friends, {}, {.notify = true})
      .field("gold", &Bag::gold);
  declare_secrets(schema);
  schema.subobject<Weapon>("weapon")
      .field("ammo", &Weapon::ammo, {}, {.notify = true})
      .field("code", &Weapon::code, {}, {.audience = Audience::owner})
      .field("target", &Weapon::target);
  declare_calls(schema);
  schema.call<Knock>("knock", {.to = To::server}).from_viewers();
  schema.channel("files");
  return schema;
}

template <class Call>
void name_call(const Event& event, const char* name, std::string& text) {
  if (const Call* call = event.call<Call>()) {
    text = std::string(name) + ' ' + std::to_string(call->number);
  }
}

template <class Kind>
void name_kind(const Event& event, const char* name, std::string& text) {
  if (event.as<Kind>() != nullptr) {
    text = name;
  }
}

std::string describe_briefly(const Event& event) {
  std::string text = "whisper";
  name_call<Ask>(event, "ask", text);
  name_call<Nudge>(event, "nudge", text);
  name_call<Tell>(event, "tell", text);
  name_call<Hint>(event, "hint", text);
  name_call<Shout>(event, "shout", text);
  name_call<Flash>(event, "flash", text);
  name_kind<Knock>(event, "knock", text);
  name_kind<LoginRequested>(event, "login", text);
  name_kind<Joined>(event, "joined", text);
  name_kind<Rejoined>(event, "rejoined", text);
  name_kind<LinkLost>(event, "lost", text);
  name_kind<LinkResumed>(event, "back", text);
  name_kind<LifetimeEnded>(event, "ended", text);
  name_kind<Left>(event, "left", text);
  name_kind<Message>(event, "message", text);
  name_kind<SpawnRejected>(event, "rejected", text);
  name_kind<LoadLevel>(event, "load", text);
  name_kind<Spawned>(event, "spawn", text);
  name_kind<Updated>(event, "update", text);
  name_kind<SubobjectAdded>(event, "part added", text);
  name_kind<SubobjectRemoved>(event, "part removed", text);
  name_kind<Whole>(event, "whole", text);
  name_kind<ViewComplete>(event, "complete", text);
  name_kind<Disconnected>(event, "disconnected", text);
  return text;
}

}  // namespace

const Schema& game_schema() {
  static const Schema schema = make_schema();
  return schema;
}

std::string describe(const Event& event) {
  if (const auto* changed = event.as<Changed>()) {
    return "changed " + std::string(changed->field);
  }
  if (const auto* item = event.as<ItemChanged>()) {
    constexpr std::array changes{"item added ", "item changed ", "item removed "};
    return changes.at(static_cast<std::size_t>(item->change)) +
           std::to_string(item->change == ItemChange::removed ? item->previous_index : item->index);
  }
  if (const auto* despawned = event.as<Despawned>()) {
    constexpr std::array reasons{"destroyed", "out_of_view",  "travel",
                                 "torn_off",  "disconnected", "rejected"};
    return std::string("despawn ") + reasons.at(static_cast<std::size_t>(despawned->reason));
  }
  if (const auto* owner = event.as<OwnerChanged>()) {
    return owner->role == Role::autonomous ? "possessed" : (owner->owned ? "owned" : "disowned");
  }
  if (const auto* attached = event.as<Attached>()) {
    return attached->parent ? "attached" : "detached";
  }
  if (const auto* paused = event.as<Paused>()) {
    return paused->paused ? "paused" : "resumed";
  }
  if (const auto* gone = event.as<PlacedGone>()) {
    return "gone " + std::to_string(gone->key);
  }
  if (const auto* back = event.as<PlacedBack>()) {
    return "placed " + std::to_string(back->key);
  }
  return describe_briefly(event);
}

void Journal::add(const Event& event) {
  const std::uint32_t key = event.subobject().key;
  lines_.push_back({.actor = event.actor(),
                    .text = describe(event) + (key == 0 ? "" : " #" + std::to_string(key))});
}

std::string Journal::of(ActorId actor) const {
  std::string story;
  for (const Line& line : lines_) {
    if (line.actor == actor) {
      story += (story.empty() ? "" : ", ") + line.text;
    }
  }
  return story;
}

int Journal::count(std::string_view text, ActorId actor) const {
  return static_cast<int>(std::ranges::count_if(lines_, [&](const Line& line) {
    return line.text.starts_with(text) && (!actor || line.actor == actor);
  }));
}

std::vector<ActorId> Journal::subjects(std::string_view text) const {
  std::vector<ActorId> actors;
  for (const Line& line : lines_) {
    if (line.text.starts_with(text)) {
      actors.push_back(line.actor);
    }
  }
  return actors;
}

const void* Player::present(const void* state) {
  if (state == nullptr) {
    throw std::runtime_error("the client does not have it");
  }
  return state;
}

Game::Game(const RigOptions& options, const Schema& game) : Rig(game, options) {
  on_event = [this](const Event& event) {
    heard.add(event);
    if (const auto* joined = event.as<Joined>()) {
      server().set_viewpoint(joined->player, {});
    }
    if (on_server_event) {
      on_server_event(event);
    }
  };
}

Player& Game::invite(const ClientOptions& options) {
  Player& player = players_.emplace_back(Player{.link = connect(options)});
  player.link.on_event = [&player](const Event& event) {
    player.id = player.link.player;
    player.heard.add(event);
    if (player.on_event) {
      player.on_event(event);
    }
  };
  return player;
}

Player& Game::enter(const ClientOptions& options) {
  Player& player = invite(options);
  const auto is_in = [&] {
    return player.link.view_complete && server().stats(player.id).queued_bytes == 0;
  };
  if (!run_until(is_in, 60s)) {
    throw std::runtime_error("a player's first view was never complete");
  }
  return player;
}

ActorId Game::crate(const Crate& state, SpawnOptions options) {
  options.class_id = options.class_id ? options.class_id : crate_class;
  return server().spawn(state, options);
}

bool Game::converges(const Player& player, const std::vector<ActorId>& actors) {
  const auto is_current = [&](ActorId actor) {
    const auto* truth = server().get<Crate>(actor);
    return player->knows(actor) && (truth == nullptr || *truth == player.sees<Crate>(actor));
  };
  const auto agrees = [&] {
    return std::ranges::all_of(actors, is_current) && player->actors().size() == actors.size();
  };
  // Agreement that does not last is an accident of what is still on its way.
  for (int attempt = 0; attempt < 5; ++attempt) {
    if (run_until(agrees) && !run_until([&] { return !agrees(); }, 1s)) {
      return true;
    }
  }
  return false;
}

std::size_t Game::payload_bytes(const Player& player, const std::function<void()>& change) {
  std::vector<std::size_t> sizes;
  settle();
  tap = [&](const Address& /*from*/, const Address& to, std::span<const std::byte> bytes) {
    if (to == player.link.address) {
      sizes.push_back(bytes.size());
    }
    return true;
  };
  if (!run_until([&] { return sizes.size() >= 6; })) {
    throw std::runtime_error("an idle connection sent nothing");
  }
  // They differ by a byte or so, with what they acknowledge.
  const auto [least, most] = std::ranges::minmax(sizes);
  sizes.clear();
  change();
  run(500ms);
  tap = {};
  std::size_t total = 0;
  for (const std::size_t size : sizes) {
    total += size > most ? size - least : 0;
  }
  return total;
}

void Game::set_uplink(const Player& player, const io::Faults& faults) {
  network.set_faults(player.link.address, server_address, faults);
}

RigOptions with_class(const std::string& name, const ClassPolicy& rules) {
  RigOptions options;
  options.config.policy.classes[name] = rules;
  return options;
}

RigOptions with_bad_link(std::uint64_t seed) {
  return {.seed = seed,
          .faults = {.loss_ratio = 0.25, .duplicate_ratio = 0.05, .delay = 50ms, .jitter = 50ms}};
}

}  // namespace throng::test
