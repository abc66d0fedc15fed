#include "host/cluster/hand_over/departures.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/server/saving/actor_writer.hpp"
#include "host/cluster/hand_over/passengers.hpp"

namespace throng::cluster {
namespace {

constexpr double offer_seconds = 5;
constexpr double ask_again_seconds = 0.5;
/// How long a crossing that was refused is left alone.
constexpr double back_off_seconds = 2;

std::string save_of(const std::vector<std::string>& records, const server::Shapes& shapes) {
  std::vector<wire::Bytes> views;
  views.reserve(records.size());
  for (const std::string& record : records) {
    views.push_back(wire::as_bytes(record));
  }
  return std::string(wire::as_text(server::write_save(views, shapes)));
}

}  // namespace

Departures::Offer& Departures::add(Cause cause, std::string to, const Subject& subject) {
  Offer& offer = offers_[subject] = {subject, cause, std::move(to), ++numbers_};
  offer.expires_at = context.after(offer_seconds) - 1;
  return offer;
}

void Departures::offer(Cause cause, std::string to, ActorId actor, PlayerId player) {
  // A game that asks again in each tick must not keep it from being answered.
  const auto earlier = offers_.find({actor, player});
  if (earlier == offers_.end() || earlier->second.is_over || earlier->second.to != to ||
      earlier->second.cause != cause) {
    add(cause, std::move(to), {actor, player});
  }
}

void Departures::offer_user(std::string to, const std::string& user) {
  const std::uint64_t number = add(Cause::login, std::move(to), {.user = user}).number;
  context.saver.read_user(user, [this, user, number](auto stored) {
    if (const auto found = offers_.find({.user = user});
        found != offers_.end() && found->second.number == number) {
      found->second.stored = std::move(stored);
    }
  });
}

void Departures::on_answer(const Peer& peer, Answer answer) {
  const auto subject = asks_.find(answer.offer);
  const auto found = subject == asks_.end() ? offers_.end() : offers_.find(subject->second);
  if (found == offers_.end()) {
    return;
  }
  Offer& offer = found->second;
  if (offer.asked_as != answer.offer || offer.to != peer.name() || offer.is_over) {
    return;
  }
  answer.refusal.empty() ? void(offer.redirects = std::move(answer.redirects))
                         : refuse(offer, std::move(answer.refusal));
}

void Departures::refuse(Offer& offer, std::string text) {
  offer.is_over = true;
  offer.expires_at = offer.cause == Cause::crossing ? context.after(back_off_seconds) : 0;
  if (offer.cause == Cause::game) {
    messenger.tell({.kind = Messenger::Notice::Kind::failed,
                    .server = offer.to,
                    .actor = offer.actor,
                    .player = offer.player,
                    .text = std::move(text)});
  } else {
    context.log(LogLevel::warning, fmt::format("cannot hand over to \"{}\": {}", offer.to, text));
  }
}

void Departures::update() {
  // The game's wish goes ahead of a crossing of the same group.
  for (const Cause cause : {Cause::game, Cause::login, Cause::crossing}) {
    for (auto next = offers_.begin(); next != offers_.end();) {
      next =
          next->second.cause == cause && step(next->second) ? offers_.erase(next) : std::next(next);
    }
  }
  std::erase_if(asks_, [&](const auto& entry) { return !offers_.contains(entry.second); });
}

bool Departures::has_lapsed(const Offer& offer) const {
  if (!offer.actor) {
    return offer.player && context.players.players().find_present(offer.player) == nullptr;
  }
  const server::Actor* actor = context.world.find(offer.actor);
  return actor == nullptr || actor->is_copy() || actor->lifecycle != server::Lifecycle::replicated;
}

bool Departures::step(Offer& offer) {
  if (offer.is_over) {
    return context.now >= offer.expires_at;
  }
  if (has_lapsed(offer)) {
    if (offer.cause == Cause::game) {
      refuse(offer, "it is no longer here");
    }
    return true;
  }
  if (context.now >= offer.expires_at) {
    refuse(offer, offer.hindrance);
    return false;
  }
  const Peer* peer = directory.find_met(offer.to);
  offer.hindrance = trouble();
  if (!offer.hindrance.empty()) {
    return false;
  }
  offer.hindrance = fmt::format("\"{}\" does not answer", offer.to);
  // One that has taken more than was sent will show, once it has saved, that this store is behind.
  if (peer == nullptr || peer->taken > ledger[peer->store()].sent ||
      (!offer.redirects && context.now < offer.ask_at)) {
    return false;
  }
  try {
    return offer.cause == Cause::login ? step_user(offer, *peer) : step_group(offer, *peer);
  } catch (const Error& error) {
    refuse(offer, error.what());
    return false;
  }
}

std::string Departures::find_hindrance(const Group& group) const {
  for (const PlayerId id : group.players) {
    if (context.players.players()[id].user_id == server::guest_prefix) {
      throw Error(
          "a guest without a name cannot be known again there; give each player a name or a "
          "ticket");
    }
    // After a travel, their actors are put away until they have joined again.
    if (!context.players.is_playing(id) ||
        context.players.players()[id].joined_travels != context.internals.travels()) {
      return "one of its players is joining or leaving";
    }
  }
  for (const ActorIndex index : group.actors) {
    if (claims.awaits(context.world.actors().id(index))) {
      return "one of its players is still on the way here";
    }
    // Its LifetimeEnded may have been handled, and must not be again.
    if (const Tick end = context.world.lifetimes().end_of(index);
        end != 0 && end <= context.internals.tick()) {
      return "the lifetime of one of its actors is ending";
    }
  }
  return {};
}

bool Departures::step_group(Offer& offer, const Peer& peer) {
  const Group group = gather_group(context, offer.actor, offer.player);
  if (offer.cause == Cause::crossing) {
    const std::optional<Zone>& zone = peer.listing.info.zone;
    if (leader_of(context, group) != offer.actor.slot || context.server.space(offer.actor) != 0 ||
        !zone || !contains(*zone, context.world.hierarchy().world_position(offer.actor.slot))) {
      return true;
    }
  }
  if (std::string hindrance = find_hindrance(group); !hindrance.empty()) {
    offer.hindrance = std::move(hindrance);
    return false;
  }
  Cargo cargo = pack(group);
  const auto connections = std::ranges::count(
      group.players, 0, [&](PlayerId id) { return context.players.players()[id].seat; });
  if (!offer.redirects || offer.passengers != group.players ||
      std::ssize(*offer.redirects) != connections || cargo.save.size() > max_cargo_bytes) {
    ask(offer, peer, cargo, group.players);
    return false;
  }
  ledger.add_to_outbox(peer.store(), write_cargo(std::move(cargo)));
  give_up(group, peer, *offer.redirects);
  return true;
}

bool Departures::step_user(Offer& offer, const Peer& peer) {
  if (!offer.stored) {
    offer.hindrance = "the user's actors cannot be read";
    return false;
  }
  Cargo cargo{.clock_ms = context.saver.clock_ms(), .travellers = {{.user = offer.user}}};
  std::vector<std::string> records;
  for (const server::StoredActor& actor : *offer.stored) {
    const std::optional saved =
        server::read_record(wire::as_bytes(actor.record), context.saving.shapes);
    if (!saved) {
      throw Error(fmt::format("the record of actor {} is malformed", to_string(actor.id)));
    }
    if (saved->had_player && !saved->owner) {
      cargo.claims.push_back({actor.id, offer.user, Claim::owns});
    }
    records.push_back(actor.record);
  }
  cargo.save = save_of(records, context.saving.shapes);
  if (!offer.redirects) {
    ask(offer, peer, cargo, {});
    return false;
  }
  for (const server::StoredActor& actor : *offer.stored) {
    context.saver.erase(actor.id);
  }
  ledger.set_lives_here(offer.user, false);
  ledger.add_to_outbox(peer.store(), write_cargo(std::move(cargo)));
  return true;
}

Cargo Departures::pack(const Group& group) const {
  server::ActorWriter writer(context.saving, server::Naming::any);
  std::vector<std::string> records;
  for (const ActorIndex index : group.actors) {
    const ActorIndex owner = context.world.hierarchy().parent(index, &Extras::ownership);
    records.emplace_back(wire::as_text(writer.write(
        index,
        {.keeps_parent = true, .keeps_owner = std::ranges::binary_search(group.actors, owner)})));
  }
  if (const std::string& field = writer.values().failed_field(); !field.empty()) {
    throw Error(fmt::format("the custom codec of \"{}\" threw", field));
  }
  Cargo cargo{.save = save_of(records, context.saving.shapes)};
  claims.describe(group, cargo);
  return cargo;
}

void Departures::ask(Offer& offer, const Peer& peer, const Cargo& cargo,
                     const std::vector<PlayerId>& passengers) {
  const bool is_new = std::exchange(offer.passengers, passengers) != passengers;
  // An answer that takes longer than the next try must still count.
  offer.asked_as = offer.asked_as == 0 || is_new ? ++numbers_ : offer.asked_as;
  asks_[offer.asked_as] = static_cast<const Subject&>(offer);
  offer.ask_at = context.after(ask_again_seconds);
  offer.redirects.reset();
  server::Shapes& shapes = context.saving.shapes;
  std::set<std::string> classes;
  for (const server::SavedActor& actor :
       server::read_save(wire::as_bytes(cargo.save), shapes).actors) {
    classes.insert(shapes[actor.shape].name);
  }
  Ask letter{offer.asked_as, cargo.save.size(), {classes.begin(), classes.end()}};
  for (const PlayerId id : offer.passengers) {
    letter.passengers.push_back(passenger_of(context, id));
  }
  post.send(peer.store(), std::move(letter));
}

// The players are sent on at once, while the parcel is still being saved. If this server fails
// before that, they find no actors there, and are sent back here.
void Departures::give_up(const Group& group, const Peer& peer,
                         const std::vector<std::string>& redirects) {
  server::World& world = context.world;
  for (const Subject& subject : offered_of(group)) {
    if (Offer& other = offers_.at(subject); other.to == peer.name()) {
      other.is_over = true;
      other.expires_at = 0;
    }
  }
  claims.on_departing(group);
  std::vector<ActorIndex> staying;
  std::vector<ActorId> going;
  for (const ActorIndex index : group.actors) {
    const ActorId actor = world.actors().id(index);
    messenger.tell({.kind = Messenger::Notice::Kind::departed,
                    .server = peer.name(),
                    .actor = actor,
                    .actor_value = world.actor(index).user_value});
    stream.on_handed_over(index, peer.name());
    const bool stays =
        stream.streams(peer, index) && context.zone && context.server.space(actor) == 0 &&
        (!world.actors().layout_of(index).position ||
         is_near(*context.zone, world.hierarchy().world_position(root_of(world, index)),
                 directory.self().border));
    stays ? staying.push_back(index) : going.push_back(actor);
    claims.on_going(index);
    // No store has an actor that is not lasting, so the next run must place it again.
    if (const server::Actor& own = world.actor(index);
        !own.lasting() && own.extras && own.extras->placed_key != 0) {
      world.placed().leave_unsaved(own.extras->placed_key);
    }
  }
  std::ranges::for_each(going, [&](ActorId actor) { context.server.destroy(actor); });
  copies.demote(staying, peer.name());
  for (const PlayerId id : group.players) {
    ledger.set_lives_here(context.players.players()[id].user_id, false);
  }
  for (auto text = redirects.begin(); const PlayerId id : group.players) {
    if (context.players.players()[id].seat == 0) {
      redirect(context, id, *text++);
    }
  }
}

std::vector<Departures::Subject> Departures::offered_of(const Group& group) const {
  std::vector<Subject> subjects;
  subjects.reserve(group.actors.size());
  for (const ActorIndex index : group.actors) {
    subjects.push_back({.actor = context.world.actors().id(index)});
  }
  for (const PlayerId player : group.players) {
    subjects.push_back({.player = player});
  }
  std::erase_if(subjects, [&](const Subject& subject) { return !offers_.contains(subject); });
  return subjects;
}

std::size_t Departures::count(const Peer* peer) const {
  return static_cast<std::size_t>(std::ranges::count_if(offers_, [&](const auto& entry) {
    return (peer == nullptr || entry.second.to == peer->name()) && !entry.second.is_over;
  }));
}

}  // namespace throng::cluster
