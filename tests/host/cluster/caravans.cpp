#include "tests/host/cluster/caravans.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "engine/link/crypto/crypto.hpp"

namespace throng::test {

Schema caravan_schema() {
  Schema schema("caravans");
  schema.actor<Trader>("trader")
      .position(&Trader::position)
      .field("name", &Trader::name)
      .field("partner", &Trader::partner)
      .field("bag", &Trader::bag, {}, {.audience = Audience::owner})
      .field("plan", &Trader::plan, {.audience = Audience::team})
      .field("pact", &Trader::pact, {.audience = Audience::members})
      .field("banner", &Trader::banner, {.audience = Audience::switched})
      .field("diary", &Trader::diary, {.audience = Audience::nobody})
      .interpolated()
      .takes_input()
      .rewindable();
  schema.actor<Wagon>("wagon")
      .position(&Wagon::position)
      .field("speed", &Wagon::speed)
      .field("load", &Wagon::load)
      .interpolated()
      .takes_input();
  schema.subobject<Pouch>("pouch").field("item", &Pouch::item).field("label", &Pouch::label);
  schema.actor<Tree>("tree").position(&Tree::position).field("height", &Tree::height);
  schema.actor<Beacon>("beacon").position(&Beacon::position).field("text", &Beacon::text);
  schema.actor<Title>("title").field("text", &Title::text);
  schema.input<Steer>("steer").field("step", &Steer::step);
  schema.call<Wave>("wave", {.to = To::viewers}).field("text", &Wave::text).field("at", &Wave::at);
  schema.call<Whisper>("whisper", {.to = To::viewers, .audience = Audience::team})
      .field("text", &Whisper::text);
  schema.call<Touch>("touch").from_viewers();
  schema.call<Poke>("poke").from_viewers().on_copies();
  schema.cluster_message<Note>("note").field("text", &Note::text).field("about", &Note::about);
  schema.cluster_message<Whip>("whip").on<Wagon>();
  return schema;
}

host::Settings caravan_settings(const std::string& name, const std::string& folder) {
  constexpr double endless = std::numeric_limits<double>::infinity();
  host::Settings settings{
      .config = {.server = {.listen = "127.0.0.1:0", .max_players = 32, .threads = 1},
                 .connection = {.timeout_seconds = 3}},
      .log = {.level = LogLevel::error},
      .store = {.file = folder + '/' + name + ".db", .save_seconds = 1},
      .cluster = {.name = name, .homes = {"west", "east"}, .slack = 2},
      .zones = {
          {"west", {.x = {-endless, 0}}}, {"mid", {.x = {0, 60}}}, {"east", {.x = {60, endless}}}}};
  Policy& policy = settings.config.policy;
  policy.nodes = {{"near", {.cell_size = 10}},
                  {"team", {.kind = NodeKind::team}},
                  {"follows", {.kind = NodeKind::dependent}}};
  for (const char* kind : {"trader", "wagon", "tree"}) {
    policy.classes[kind] = {.nodes = {"near"}, .cull_distance = 20, .leave_margin = 2};
  }
  policy.classes["beacon"] = {.nodes = {"team"}};
  policy.classes["title"] = {.nodes = {"follows"}};
  return settings;
}

std::vector<int> first_items(const std::string& name) {
  const auto first = static_cast<int>(link::fingerprint(wire::as_bytes(name)) % 100'000'000) * 10;
  std::vector<int> items(items_per_holder);
  std::iota(items.begin(), items.end(), first);
  return items;
}

Caravans::Caravans(host::Host& host, Mode mode, std::uint64_t seed)
    : server_(host.server()), cluster_(*host.cluster()), mode_(mode), dice_(seed) {
  if (mode == Mode::plain || !host.store().value_or(host::StoreStatus{}).is_new) {
    return;
  }
  const float x = cluster_.in_zone({-20, 0}) ? -20 : cluster_.in_zone({30, 0}) ? 30 : 80;
  for (int number = 0; number < wagons_per_server; ++number) {
    server_.spawn(Wagon{{x, 0},
                        number == 0 ? 0.7F : -0.4F,
                        first_items(cluster_.name() + std::to_string(number))},
                  {.outlives_owner = true, .lasting = true});
  }
}

ActorId Caravans::trader_of(PlayerId player) const {
  for (const ActorId actor : server_.owned_by(player)) {
    if (server_.get<Trader>(actor) != nullptr) {
      return actor;
    }
  }
  return {};
}

void Caravans::welcome(const Joined& joined) {
  ActorId trader = trader_of(joined.player);
  if (!trader) {
    const std::string name(joined.name);
    const float x = joined.options.empty() ? 0 : std::stof(std::string(joined.options));
    trader = server_.spawn(Trader{.position = {x, 0}, .name = name, .bag = first_items(name)},
                           {.owner = joined.player, .lasting = true});
  }
  if (!server_.possessed(joined.player)) {
    server_.possess(joined.player, trader);
  }
}

void Caravans::tick() {
  while (const Event* event = server_.poll()) {
    if (listener) {
      listener(*event);
    }
    if (const auto* joined = event->as<Joined>()) {
      welcome(*joined);
    } else if (const auto* steer = event->call<Steer>();
               steer != nullptr && steer->step != 0 && !server_.parent(event->actor())) {
      server_.edit_field<Vec3>(event->actor(), "position")->x += steer->step;
    }
  }
  for (const ActorId wagon :
       mode_ == Mode::frozen ? std::vector<ActorId>() : server_.actors<Wagon>()) {
    if (server_.get<Wagon>(wagon)->speed != 0) {
      Wagon& state = *server_.edit<Wagon>(wagon);
      state.position.x += state.speed;
      if (mode_ == Mode::lively && std::abs(state.position.x - 30) > 50) {
        state.speed = std::copysign(state.speed, 30 - state.position.x);
      }
    }
  }
  if (mode_ == Mode::lively) {
    make_mischief();
  }
}

void Caravans::make_mischief() {
  const std::vector traders = server_.actors<Trader>();
  const std::vector wagons = server_.actors<Wagon>();
  const auto any_of = [&](const std::vector<ActorId>& actors) {
    return actors.empty() ? ActorId{} : actors[dice_.below(actors.size())];
  };
  const ActorId trader = any_of(traders);
  const ActorId wagon = any_of(wagons);
  const ActorId other = dice_.below(2) == 0 ? any_of(traders) : any_of(wagons);
  const ActorId one = dice_.below(2) == 0 ? trader : wagon;
  const std::uint32_t roll = dice_.below(300);
  const std::string portal = server_names.at(dice_.below(server_names.size()));
  if (one && other && roll < 100) {
    trade(one, other);
  } else if (one && roll < 103 && portal != cluster_.name()) {
    cluster_.hand_over(one, portal);
  } else if (trader && wagon && roll < 107) {
    server_.attach(trader, wagon);
    server_.edit<Trader>(trader)->position = {};
  } else if (trader && roll < 120) {
    server_.detach(trader);
    server_.edit<Trader>(trader)->partner = other;
  } else if (trader && roll < 126) {
    const ActorId title = server_.spawn(Title{"lucky"}, {.lifetime_seconds = 2});
    server_.set_dependency(title, trader);
    server_.set_owner_actor(title, trader);
  } else if (const std::vector players = server_.players();
             other && !players.empty() && roll < 132) {
    server_.set_visibility(other, players[0],
                           roll < 128 ? Visibility::hidden : Visibility::by_policy);
  }
}

// An item goes from a bag, a load or a pouch into another.
void Caravans::trade(ActorId from, ActorId to) {
  const auto items_of = [&](ActorId holder) -> std::vector<int>& {
    return server_.get<Trader>(holder) != nullptr ? server_.edit<Trader>(holder)->bag
                                                  : server_.edit<Wagon>(holder)->load;
  };
  int item = 0;
  if (const std::vector pouches = server_.subobjects(from);
      !pouches.empty() && dice_.below(2) == 0) {
    const SubobjectId pouch = pouches[dice_.below(pouches.size())];
    item = server_.get<Pouch>(pouch)->item;
    server_.remove(pouch);
  } else if (std::vector<int>& items = items_of(from); !items.empty()) {
    item = items.back();
    items.pop_back();
  } else {
    return;
  }
  if (dice_.below(2) == 0) {
    items_of(to).push_back(item);
  } else {
    server_.add(to, Pouch{item},
                {.audience = dice_.below(2) == 0 ? Audience::owner : Audience::all});
  }
}

void Visitor::update() {
  client.update();
  while (const Event* event = client.poll()) {
    if (listener) {
      listener(*event);
    }
    redirects += event->as<Redirected>() != nullptr ? 1 : 0;
    if (const auto* end = event->as<Disconnected>()) {
      ending = end->reason;
      ending_text = end->text;
    }
  }
  while (client.input_progress().due && client.send_input(Steer{step}) == Status::ok) {
  }
  client.flush();
}

}  // namespace throng::test
