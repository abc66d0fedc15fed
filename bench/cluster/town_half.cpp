#include "bench/cluster/town_half.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "engine/schema/info.hpp"

namespace throng::bench {
namespace {

constexpr std::array numbered_classes{town::citizen_class, town::villager_class,
                                      town::vehicle_class, prop_class};

}  // namespace

Schema make_numbered_schema() {
  Schema schema = make_schema();
  for (const ClassId base : numbered_classes) {
    schema.dynamic_actor("numbered " + std::to_string(base.number))
        .extends(base)
        .field<std::uint32_t>("number", {.audience = Audience::nobody});
  }
  return schema;
}

TownHalf::TownHalf(host::Host& host, const Workload& workload, bool is_west, double cut)
    : server_(host.server()),
      cluster_(host.cluster()),
      world_(workload),
      actors_(spawn(is_west, cut)),
      director_(server_, world_, actors_) {}

std::vector<ActorId> TownHalf::spawn(bool is_west, double cut) {
  std::vector<ActorId> actors(world_.actors());
  const auto first_numbered =
      static_cast<std::uint32_t>(detail::info_of(make_schema()).classes.size() + 1);
  for (std::uint32_t number = 0; number < world_.actors(); ++number) {
    const Body body = world_.body(number, 0);
    const bool has_player = world_.census()->team(number) != 0;
    if (((cluster_ != nullptr && has_player) || body.position.x < cut) != is_west) {
      continue;
    }
    const ClassId base = world_.class_of(number);
    const auto place = std::ranges::find(numbered_classes, base) - numbered_classes.begin();
    const ActorId actor = actors[number] =
        server_.spawn({.class_id = {first_numbered + static_cast<std::uint32_t>(place)},
                       .user_value = number + 1,
                       .lasting = base == town::citizen_class || base == town::vehicle_class});
    *server_.edit<Body>(actor) = body;
    *server_.edit_field<std::uint32_t>(actor, "number") = number;
    if (cluster_ != nullptr && number < world_.workload().players) {
      cluster_->set_pinned(actor, true);
    }
  }
  return actors;
}

void TownHalf::handle(const Event& event) {
  if (const auto* joined = event.as<Joined>(); joined != nullptr && !joined->handed_over) {
    const auto pawn = static_cast<std::uint32_t>(std::stoul(std::string(joined->name)));
    server_.possess(joined->player, actors_.at(pawn));
    director_.on_joined(pawn, joined->player);
    if (cluster_ != nullptr) {
      cluster_->set_pinned(actors_[pawn], false);
    }
  } else if (const auto* left = event.as<Left>(); left != nullptr &&
                                                  left->reason != CloseReason::redirected &&
                                                  left->reason != CloseReason::server_stopped) {
    throw Error("a bot has left: " + std::string(left->text));
  } else if (event.as<cluster::Arrived>() != nullptr) {
    on_arrived(event.actor());
  } else if (event.as<cluster::Departed>() != nullptr && event.actor_value() != 0) {
    actors_[event.actor_value() - 1] = {};
  } else if (event.as<cluster::Departed>() != nullptr) {
    director_.on_departed(event.actor());
  }
}

void TownHalf::on_arrived(ActorId actor) {
  ++arrivals_;
  const auto* number = server_.get_field<std::uint32_t>(actor, "number");
  if (number == nullptr) {
    server_.destroy(actor);  // A projectile, whose shooter is not here.
    return;
  }
  actors_[*number] = actor;
  server_.set_user_value(actor, *number + 1);
  if (*number < world_.workload().players) {
    director_.on_arrived(*number);
  }
}

void TownHalf::play(Tick tick) {
  while (const Event* event = server_.poll()) {
    handle(*event);
  }
  // Its own movers are scattered among the World's, so each is worked out alone.
  for (std::uint32_t number = 0; number < world_.movers(); ++number) {
    if (actors_[number]) {
      Body& body = *server_.edit<Body>(actors_[number]) = world_.body(number, tick);
      body.position = world_.rides(number) ? Vec3{} : body.position;
    }
  }
  director_.advance(std::exchange(written_, tick), tick);
}

}  // namespace throng::bench
