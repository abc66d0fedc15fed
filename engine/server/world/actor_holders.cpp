#include "engine/server/world/actor_holders.hpp"

#include <utility>

namespace throng::server {

void ActorHolders::reserve_actors(std::size_t count) {
  heads_.resize(count);
}

void ActorHolders::apply(std::span<const Change> changes) {
  constexpr std::size_t lead = 8;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    if (index + (2 * lead) < changes.size()) {
      prefetch_memory(&heads_[changes[index + (2 * lead)].actor]);
    }
    if (index + lead < changes.size() && heads_[changes[index + lead].actor].next != no_chunk) {
      prefetch_memory(&chunks_[heads_[changes[index + lead].actor].next]);
    }
    apply_one(changes[index]);
  }
}

inline void ActorHolders::apply_one(const Change& change) {
  const std::uint32_t number = change.connection / group_size;
  const std::uint32_t member = 1U << (change.connection % group_size);
  Group* const in_head = find_among(heads_[change.actor].groups, number);
  Group* const group = in_head != nullptr ? in_head : find_in_chunks(change.actor, number);
  if (group == nullptr) {
    if (change.holds) {
      add(change.actor, (number << group_size) | member);
    }
    return;
  }
  *group = change.holds ? *group | member : *group & ~member;
  if ((*group & member_bits) != 0) {
    return;
  }
  if (in_head != nullptr) {
    *group = 0;
  } else {
    remove(change.actor, *group);
  }
}

bool ActorHolders::holds(relevancy::ActorIndex actor, std::uint32_t connection) const {
  bool found = false;
  for_each(actor, [&](std::uint32_t holder) { found = found || holder == connection; });
  return found;
}

ActorHolders::Group* ActorHolders::find_among(std::span<Group> groups, std::uint32_t number) {
  for (Group& group : groups) {
    if (group != 0 && group >> group_size == number) {
      return &group;
    }
  }
  return nullptr;
}

ActorHolders::Group* ActorHolders::find_in_chunks(relevancy::ActorIndex actor,
                                                  std::uint32_t number) {
  Group* found = nullptr;
  for (std::uint32_t index = heads_[actor].next; index != no_chunk && found == nullptr;
       index = chunks_[index].next) {
    found = find_among(std::span(chunks_[index].groups).first(chunks_[index].size), number);
  }
  return found;
}

void ActorHolders::add(relevancy::ActorIndex actor, Group group) {
  for (Group& place : heads_[actor].groups) {
    if (place == 0) {
      place = group;
      return;
    }
  }
  std::uint32_t& head = heads_[actor].next;
  if (head == no_chunk || chunks_[head].size == chunks_[head].groups.size()) {
    if (free_ == no_chunk) {
      free_ = static_cast<std::uint32_t>(chunks_.size());
      chunks_.emplace_back();
    }
    const std::uint32_t index = std::exchange(free_, chunks_[free_].next);
    chunks_[index].next = std::exchange(head, index);
  }
  Chunk& first = chunks_[head];
  first.groups[first.size++] = group;
}

void ActorHolders::remove(relevancy::ActorIndex actor, Group& group) {
  std::uint32_t& head = heads_[actor].next;
  Chunk& first = chunks_[head];
  group = first.groups[--first.size];
  if (first.size == 0) {
    const std::uint32_t emptied = std::exchange(head, first.next);
    first.next = std::exchange(free_, emptied);
  }
}

}  // namespace throng::server
