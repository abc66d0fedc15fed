#include "host/cluster/hand_over/claims.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

namespace throng::cluster {
namespace {

constexpr std::uint8_t veil_flags = Claim::hidden | Claim::paused;

std::array<std::pair<const server::ActorSet*, Claim::Flag>, 3> overrides_of(
    const server::Player& player) {
  const server::ViewerSettings& settings = player.viewer_settings;
  return {{{&settings.hidden, Claim::hidden},
           {&settings.paused, Claim::paused},
           {&settings.shown, Claim::shown}}};
}

}  // namespace

void Claims::list_overrides(ActorIndex index, std::vector<Claim>& claims) const {
  for (const server::Player& player : context_.players.players().all()) {
    for (const auto& [set, flag] : overrides_of(player)) {
      if (set->contains(world_.actors().id(index))) {
        claims.push_back({context_.saving.lasting.identify(index), player.user_id, flag});
      }
    }
  }
}

void Claims::describe(const Group& group, Cargo& cargo) const {
  const server::Players& players = context_.players.players();
  const auto claim = [&](ActorIndex index, const std::string& user, Tie tie) {
    cargo.claims.push_back({context_.saving.lasting.identify(index), user, tie.flags, tie.sets});
  };
  for (const ActorIndex index : group.actors) {
    const server::Actor& actor = world_.actor(index);
    const ActorId id = world_.actors().id(index);
    if (const ActorIndex above = world_.hierarchy().parent(index, &Extras::ownership);
        actor.owner.player && !std::ranges::binary_search(group.actors, above)) {
      claim(index, players[actor.owner.player].user_id,
            {static_cast<std::uint8_t>(Claim::owns |
                                       (actor.owner.possessed ? Claim::possesses : 0))});
    }
    for (const auto& [member, sets] :
         actor.extras ? std::span(actor.extras->members) : std::span<Extras::Member>()) {
      if (const server::Player* player = players.find_present(member)) {
        claim(index, player->user_id, {.sets = sets});
      }
    }
    if (!actor.overridden) {
      continue;
    }
    list_overrides(index, cargo.claims);
    for (const auto& [user, ties] : ties_) {
      if (const auto tie = ties.find(id); tie != ties.end()) {
        claim(index, user, tie->second);
      }
    }
  }
  for (const PlayerId id : group.players) {
    const server::Player& player = players[id];
    const server::ViewerSettings& settings = player.viewer_settings;
    cargo.travellers.push_back(
        {player.user_id, true, settings.team, settings.space, settings.groups});
    distant_.list(player.user_id, cargo.claims);
    for (const auto& [set, flag] : overrides_of(player)) {
      for (const ActorId actor : set->list()) {
        if (world_.find(actor) != nullptr &&
            !std::ranges::binary_search(group.actors, actor.slot)) {
          claim(actor.slot, player.user_id, {flag});
        }
      }
    }
  }
}

void Claims::on_going(ActorIndex index) {
  std::vector<Claim> claims;
  if (world_.actor(index).overridden) {
    list_overrides(index, claims);
  }
  for (const Claim& claim : claims) {
    if ((claim.flags & veil_flags) != 0 && player_of(claim.user)) {
      distant_.add(claim);
    }
  }
}

void Claims::on_copied(ActorId actor) {
  for (const auto& [user, flags] : distant_.take(context_.saving.lasting.id_of(actor.slot))) {
    const PlayerId player = player_of(user);
    player ? apply(player, actor, {flags}) : add(user, actor, {flags});
  }
}

void Claims::on_departing(const Group& group) {
  // Otherwise what was hidden from a player would be copied to where they go.
  for (const PlayerId id : group.players) {
    const server::Player& player = context_.players.players()[id];
    present_.erase(player.user_id);
    distant_.forget(player.user_id);
    for (const auto& [set, flag] : overrides_of(player)) {
      for (const ActorId actor : set->list()) {
        if (world_.find(actor) != nullptr && (flag & veil_flags) != 0) {
          add(player.user_id, actor, {flag});
        }
      }
    }
  }
  for (const ActorIndex index : group.actors) {
    for (auto next = ties_.begin(); world_.actor(index).overridden && next != ties_.end(); ++next) {
      changes_ += next->second.erase(world_.actors().id(index));
    }
  }
}

void Claims::add(const std::string& user, ActorId actor, Tie tie) {
  Tie& own = ties_[user][actor];
  own.flags |= tie.flags;
  own.sets |= tie.sets;
  world_.actor(actor.slot).overridden = true;
  ++changes_;
}

void Claims::on_arrived(const Cargo& cargo) {
  for (const Traveller& traveller : cargo.travellers) {
    Awaited& awaited = awaited_[traveller.user];
    awaited.travels = context_.internals.travels();
    awaited.traveller = traveller;
    awaited.until = context_.after(arrival_seconds);
  }
  std::set<std::string> users;
  for (const Claim& claim : cargo.claims) {
    const ActorId actor = world_.actors().id(context_.saving.lasting.find(claim.actor));
    if (!actor) {
      if ((claim.flags & veil_flags) != 0 && awaits(claim.user)) {
        distant_.add(
            {claim.actor, claim.user, static_cast<std::uint8_t>(claim.flags & veil_flags)});
      }
      continue;
    }
    add(claim.user, actor, {claim.flags, claim.sets});
    users.insert(claim.user);
    if (const auto awaited = awaited_.find(claim.user);
        awaited != awaited_.end() && (claim.flags & Claim::owns) != 0) {
      awaited->second.owned.push_back(actor);
      awaited_actors_.insert(actor);
      context_.saver.await(claim.user, {&actor, 1});
    }
  }
  for (const Traveller& traveller : cargo.travellers) {
    users.insert(traveller.user);
  }
  for (const std::string& user : users) {
    if (const PlayerId player = player_of(user);
        context_.players.players().find_present(player) != nullptr) {
      redeem(player);
    }
  }
}

void Claims::apply(PlayerId player, ActorId actor, Tie tie) {
  Server& server = context_.server;
  if ((tie.flags & (Claim::hidden | Claim::shown)) != 0) {
    server.set_visibility(
        actor, player, (tie.flags & Claim::hidden) != 0 ? Visibility::hidden : Visibility::shown);
  }
  if ((tie.flags & Claim::paused) != 0) {
    server.set_paused(actor, player, true);
  }
  if (const server::Actor& found = world_.actor(actor.slot);
      found.is_copy() || found.lifecycle != server::Lifecycle::replicated) {
    return;
  }
  for (std::uint8_t number = 0; number < schema::audience_numbers; ++number) {
    if ((tie.sets >> number & 1) != 0) {
      server.set_member(actor, player, true, number);
    }
  }
  // What the game has given to another in the meantime stays theirs.
  if ((tie.flags & Claim::owns) != 0 && !server.owner(actor) && !server.owner_actor(actor)) {
    (tie.flags & Claim::possesses) != 0 ? server.possess(player, actor)
                                        : server.set_owner(actor, player);
  }
}

bool Claims::redeem(PlayerId player) {
  const std::string user = context_.players.players()[player].user_id;
  present_[user] = player;
  const auto awaited = awaited_.find(user);
  const bool was_awaited = awaited != awaited_.end();
  const bool has_all = was_awaited && awaited->second.traveller.is_playing &&
                       awaited->second.travels == context_.internals.travels();
  if (was_awaited) {
    const Traveller& traveller = awaited->second.traveller;
    if (traveller.team != 0) {
      context_.server.set_team(player, traveller.team);
    }
    if (!traveller.groups.empty()) {
      context_.server.set_groups(player, traveller.groups);
    }
    if (!context_.server.possessed(player) &&
        traveller.space != std::numeric_limits<std::uint32_t>::max()) {
      context_.server.set_space(player, traveller.space);
    }
  }
  if (const auto entry = ties_.extract(user)) {
    ++changes_;
    for (const auto& [actor, tie] : entry.mapped()) {
      if (world_.find(actor) != nullptr) {
        apply(player, actor, tie);
      }
    }
  }
  if (was_awaited) {
    end_awaiting(user, false);
  }
  return has_all;
}

void Claims::end_awaiting(const std::string& user, bool for_good) {
  const auto entry = awaited_.extract(user);
  context_.saver.end_awaiting(user, entry.mapped().owned, for_good);
  for (const ActorId actor : entry.mapped().owned) {
    awaited_actors_.erase(actor);
  }
}

void Claims::end_session(const std::string& user) {
  if (!awaits(user) && !player_of(user)) {
    distant_.forget(user);
    changes_ += ties_.erase(user);
  }
}

std::vector<std::string> Claims::update() {
  std::vector<std::string> ended;
  for (const auto& [user, awaited] : awaited_) {
    if (awaited.until <= context_.now) {
      ended.push_back(user);
    }
  }
  for (const std::string& user : ended) {
    end_awaiting(user, true);
  }
  std::erase_if(present_, [&](const auto& entry) {
    const bool has_left = !context_.server.exists(entry.second);
    if (has_left) {
      ended.push_back(entry.first);
    }
    return has_left;
  });
  std::ranges::for_each(ended, [&](const std::string& user) { end_session(user); });
  for (auto& [user, ties] : ties_) {
    std::erase_if(ties, [&](const auto& entry) { return world_.find(entry.first) == nullptr; });
  }
  std::erase_if(ties_, [](const auto& entry) { return entry.second.empty(); });
  return ended;
}

PlayerId Claims::player_of(const std::string& user) const {
  const auto found = present_.find(user);
  return found != present_.end() && context_.server.exists(found->second) ? found->second
                                                                          : PlayerId{};
}

std::set<ActorId> Claims::veiled() const {
  std::set<ActorId> actors;
  for (const auto& [user, ties] : ties_) {
    for (const auto& [actor, tie] : ties) {
      if ((tie.flags & veil_flags) != 0) {
        actors.insert(actor);
      }
    }
  }
  return actors;
}

}  // namespace throng::cluster
