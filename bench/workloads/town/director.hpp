#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <throng/server.hpp>

#include "bench/workloads/town/script.hpp"

namespace throng::bench::town {

/// Does on a server all that `town` has beyond moving the World's actors.
class Director {
 public:
  /// `actors` are the World's, just spawned, with none for those that another server has. All three
  /// arguments must outlive this.
  Director(Server& server, const World& world, std::span<const ActorId> actors);

  /// Acts out the ticks after `from`, up to and including `to`.
  void advance(Tick from, Tick to);
  void on_joined(std::uint32_t pawn, PlayerId player);
  // For a pawn that another server has handed here, or a projectile that is handed there.
  void on_arrived(std::uint32_t pawn);
  void on_departed(ActorId projectile);

 private:
  struct Pawn {
    SubobjectId inventory{};
    ActorId projectile{};
    Flight flight{};
    Tick next_second_at = 0;
  };

  /// What a pawn does once a second: it fires in the even ones, and its projectile ends in the odd.
  void begin_second(std::uint32_t number, Tick from, Tick to);

  Server* server_;
  const World* world_;
  Census census_;
  std::span<const ActorId> actors_;
  std::vector<Pawn> pawns_;
};

}  // namespace throng::bench::town
