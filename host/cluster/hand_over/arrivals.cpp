#include "host/cluster/hand_over/arrivals.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "engine/server/saving/restorer.hpp"
#include "host/cluster/hand_over/passengers.hpp"

namespace throng::cluster {

std::string Arrivals::find_refusal(const Peer& peer, const Ask& ask) const {
  const std::string& name = context.options.name;
  for (const std::string& own : {trouble(), blockage(peer)}) {
    if (!own.empty()) {
      return own;
    }
  }
  if (context.players.refuses_logins() || context.server.stopped()) {
    return fmt::format("\"{}\" is shutting down", name);
  }
  if (ask.bytes > max_cargo_bytes) {
    return fmt::format("it has {} bytes, and a hand-over may have {}", ask.bytes, max_cargo_bytes);
  }
  server::Restorer restorer(context.saving, {}, 0);
  for (const std::string& class_name : ask.classes) {
    if (!restorer.class_of({.name = class_name})) {
      return fmt::format(R"("{}" has no class of actor "{}"; upgrade it)", name, class_name);
    }
  }
  const auto new_seats = std::ranges::count_if(ask.passengers, [&](const Passenger& one) {
    return !context.players.is_reserved(one.login_id);
  });
  return std::cmp_greater(new_seats, context.players.free_seats())
             ? fmt::format("\"{}\" is full", name)
             : "";
}

void Arrivals::on_ask(const Peer& peer, const Ask& ask) {
  Answer answer{.offer = ask.offer, .refusal = find_refusal(peer, ask)};
  for (const Passenger& passenger : ask.passengers) {
    if (passenger.seat == 0 && answer.refusal.empty()) {
      Invitation invitation = invite(context, directory.self(), passenger);
      answer.redirects.push_back(std::move(invitation.redirect));
      answer.refusal = std::move(invitation.refusal);
    }
  }
  if (answer.refusal.empty()) {
    for (const Passenger& passenger : ask.passengers) {
      context.players.reserve_seat(passenger.login_id, context.after(arrival_seconds));
    }
  }
  post.send(peer.store(), std::move(answer));
}

void Arrivals::on_parcel(const Peer& peer, const Parcel& parcel) {
  if (parcel.number > ledger[peer.store()].received) {
    drop_stale(peer);
    inboxes_[peer.store()].try_emplace(
        parcel.number, parcel.cargo, peer.listing.run.epoch,
        context.now + std::max<std::size_t>(copies.backlog(peer), 1) - 1);
  }
}

void Arrivals::drop_stale(const Peer& peer) {
  std::erase_if(inboxes_[peer.store()], [&](const auto& entry) {
    return entry.first <= ledger[peer.store()].received ||
           entry.second.epoch != peer.listing.run.epoch;
  });
}

void Arrivals::update() {
  for (auto& [store, inbox] : inboxes_) {
    const Peer& peer = directory.peers().at(store);
    const std::uint64_t before = ledger[store].received;
    drop_stale(peer);
    for (auto next = inbox.begin();
         next != inbox.end() && next->first == ledger[store].received + 1 &&
         next->second.due_at <= context.now && directory.trouble().empty();
         next = inbox.erase(next)) {
      try {
        take(peer, next->second.cargo);
        blockages_.erase(store);
      } catch (const Error& error) {
        next->second.due_at = context.after(10);
        blockages_[store] =
            fmt::format(R"("{}" cannot take a hand-over, which stays with "{}": {})",
                        context.options.name, peer.name(), error.what());
        context.log(LogLevel::error, blockages_[store]);
        break;
      }
    }
    if (ledger[store].received != before) {
      directory.greet(peer);
    }
  }
}

void Arrivals::take(const Peer& peer, const std::string& bytes) {
  const std::optional cargo = read_cargo(bytes);
  if (!cargo) {
    throw Error("it is damaged, or from a later build");
  }
  server::Saving& saving = context.saving;
  const server::ReadSave save = server::read_save(wire::as_bytes(cargo->save), saving.shapes);
  server::Restorer restorer(saving, {}, cargo->clock_ms, server::Restorer::Source::hand_over);
  std::vector<const server::SavedActor*> batch;
  for (const server::SavedActor& actor : save.actors) {
    if (const server::Shape& shape = saving.shapes[actor.shape]; !restorer.class_of(shape)) {
      throw Error(
          fmt::format("there is no class of actor \"{}\"; upgrade this server", shape.name));
    }
    batch.push_back(&actor);
  }
  // Only a store from a backup can have one of them, and its own is then the older.
  for (const server::SavedActor& actor : save.actors) {
    if (saving.lasting.holds(actor.id)) {
      context.server.destroy(context.world.actors().id(saving.lasting.find(actor.id)));
    }
  }
  for (const ActorId actor : restorer.restore(batch)) {
    claims.on_copied(actor);
    messenger.tell(
        {.kind = Messenger::Notice::Kind::arrived, .server = peer.name(), .actor = actor});
  }
  for (const std::string& problem : restorer.problems()) {
    context.log(LogLevel::warning, problem);
  }
  for (const Traveller& traveller : cargo->travellers) {
    ledger.set_lives_here(traveller.user, true);
  }
  claims.on_arrived(*cargo);
  ledger.on_taken(peer.store());
}

}  // namespace throng::cluster
