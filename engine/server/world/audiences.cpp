#include "engine/server/world/audiences.hpp"

#include <algorithm>
#include <utility>

namespace throng::server {
namespace {

std::uint8_t with_bit(std::uint8_t bits, unsigned number, bool set) {
  return static_cast<std::uint8_t>(set ? bits | (1U << number) : bits & ~(1U << number));
}

}  // namespace

void Audiences::set_team(ActorIndex index, std::uint32_t team) {
  if (std::exchange(actors_[index].team, team) != team) {
    relevancy_.change(index, [&](relevancy::Graph& graph) { graph.set_team(index, team); });
  }
}

void Audiences::set_member(ActorIndex index, PlayerId player, unsigned number, bool member) {
  std::vector<Extras::Member>& members = actors_.extras(index).members;
  const auto found = std::ranges::find(members, player, &Extras::Member::player);
  const std::uint8_t old_sets = found == members.end() ? 0 : found->sets;
  const std::uint8_t sets = with_bit(old_sets, number, member);
  if (sets == old_sets) {
    return;
  }
  // Matching by slot also drops the stale entry of an earlier player in the same slot.
  std::erase_if(members, [&](const Extras::Member& old) { return old.player.slot == player.slot; });
  if (sets != 0) {
    members.push_back({.player = player, .sets = sets});
  }
  changes_.add(index, TickChanges::recheck);
}

void Audiences::set_members(ActorIndex index, const std::vector<Extras::Member>& members) {
  const auto same = [](const Extras::Member& left, const Extras::Member& right) {
    return left.player == right.player && left.sets == right.sets;
  };
  const Extras* old = actors_[index].extras.get();
  if (old == nullptr ? !members.empty() : !std::ranges::equal(old->members, members, same)) {
    actors_.extras(index).members = members;
    changes_.add(index, TickChanges::recheck);
  }
}

void Audiences::set_switch(ActorIndex index, unsigned number, bool on) {
  const Extras* extras = actors_[index].extras.get();
  const std::uint8_t old = extras == nullptr ? 0 : extras->switches;
  if (const std::uint8_t switches = with_bit(old, number, on); switches != old) {
    actors_.extras(index).switches = switches;
    actors_[index].saved = false;
    changes_.add(index, TickChanges::recheck);
  }
}

}  // namespace throng::server
