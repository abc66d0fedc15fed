#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/prefetch.hpp"
#include "relevancy/viewer.hpp"

namespace throng::server {

/// For each actor, the connections that have a channel for it. So what happens to an actor costs
/// those connections alone.
class ActorHolders {
 public:
  /// Workers list these while they write, and the game's thread applies them afterwards.
  struct Change {
    relevancy::ActorIndex actor = 0;
    std::uint32_t connection = 0;
    bool holds = false;
  };

  void reserve_actors(std::size_t count);
  void apply(std::span<const Change> changes);

  [[nodiscard]] bool any(relevancy::ActorIndex actor) const {
    const Head& head = heads_[actor];
    return (head.groups[0] | head.groups[1] | head.groups[2]) != 0 || head.next != no_chunk;
  }
  void prefetch(relevancy::ActorIndex actor) const { prefetch_memory(&heads_[actor]); }
  /// Slow: for checks.
  [[nodiscard]] bool holds(relevancy::ActorIndex actor, std::uint32_t connection) const;

  /// Calls `visit(connection)` for each holder, in no particular order.
  template <class Visit>
  void for_each(relevancy::ActorIndex actor, Visit visit) const {
    const auto visit_all = [&](std::span<const Group> groups) {
      for (const Group group : groups) {
        for (unsigned rest = group & member_bits; rest != 0; rest &= rest - 1) {
          visit(((group >> group_size) * group_size) +
                static_cast<unsigned>(std::countr_zero(rest)));
        }
      }
    };
    visit_all(heads_[actor].groups);
    for (std::uint32_t index = heads_[actor].next; index != no_chunk; index = chunks_[index].next) {
      visit_all(std::span(chunks_[index].groups).first(chunks_[index].size));
    }
  }

 private:
  static constexpr std::uint32_t no_chunk = ~std::uint32_t{0};
  static constexpr std::uint32_t group_size = 15;
  static constexpr std::uint32_t member_bits = (1U << group_size) - 1;

  /// Connections of consecutive indices, a bit for each. In a crowd that keeps the lists short.
  /// | the first one's index / group_size:17 | members:15 |
  using Group = std::uint32_t;

  /// The start of one actor's list, and all of it where players are few.
  struct alignas(16) Head {
    std::array<Group, 3> groups{};  ///< 0 where free.
    std::uint32_t next = no_chunk;
  };

  /// A further piece of the list. Only the first of these may have room.
  struct alignas(64) Chunk {
    std::uint32_t next = no_chunk;
    std::uint32_t size = 0;
    std::array<Group, 14> groups{};
  };

  void apply_one(const Change& change);
  [[nodiscard]] static Group* find_among(std::span<Group> groups, std::uint32_t number);
  [[nodiscard]] Group* find_in_chunks(relevancy::ActorIndex actor, std::uint32_t number);
  void add(relevancy::ActorIndex actor, Group group);
  void remove(relevancy::ActorIndex actor, Group& group);

  std::vector<Head> heads_;  ///< By actor.
  std::vector<Chunk> chunks_;
  std::uint32_t free_ = no_chunk;  ///< The head of the list of unused chunks.
};

}  // namespace throng::server
