#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/flat_map.hpp"
#include "engine/server/saving/value_reader.hpp"
#include "host/cluster/border/frame_items.hpp"
#include "host/cluster/directory/directory.hpp"
#include "host/cluster/hand_over/claims.hpp"
#include "host/cluster/packer.hpp"

namespace throng::cluster {

/// Plays the neighbours' border streams into this world, one frame in each tick.
///
/// A copy follows the server that last sent its record. While an actor is being handed over, its
/// copy is an *orphan*: it stands still until the next server's record comes, or the actor itself.
class Copies {
 public:
  Copies(const Context& context, Post& post, Claims& claims)
      : context_(context),
        world_(context.world),
        post_(post),
        claims_(claims),
        packer_(context.saving),
        values_(context.saving) {}

  void on_frame(const Peer& peer, Frame frame);
  /// Call once in each tick, before the game runs.
  void play();
  /// Makes orphans of actors that were this server's, with only what is public of them.
  void demote(std::span<const ActorIndex> actors, const std::string& heir);

  /// The frames that have come, and are yet to be played.
  [[nodiscard]] std::size_t backlog(const Peer& peer) const;
  [[nodiscard]] std::size_t count(const Peer& peer) const;
  /// For a copy: the name of the server that runs its actor, or is about to.
  [[nodiscard]] std::string authority(ActorIndex index) const;

 private:
  struct Source {
    const Peer* peer = nullptr;
    std::deque<Frame> frames{};
    std::uint64_t epoch = 0;
    std::uint64_t next_frame = 0;  ///< 0 while only a whole one will do.
    Ticks played_at = 0;
    bool is_paused = false;
    std::size_t least_backlog = 0;  ///< Lately.
    FlatMap<std::uint32_t, ActorId> by_handle{};
  };

  /// The fields of this schema for the parts of a shape, or null.
  struct Binding {
    const server::Shape* shape = nullptr;
    std::vector<const schema::Value*> fields{};
  };

  struct Copy {
    ActorId actor{};
    Source* source = nullptr;  ///< Null for an orphan.
    std::uint32_t handle = 0;
    const Binding* binding = nullptr;
    Source* rival = nullptr;  ///< It was the source, and has yet to say that the actor has left.
  };

  struct Orphan {
    std::string heir{};
    Ticks until = 0;
  };

  [[nodiscard]] std::size_t frames_due(Source& source) const;
  void play(Source& source, const Frame& frame);
  void play_records(Source& source, const std::string& records);
  void play_changes(Source& source, const std::string& changes);
  void play_change(Source& source, const ChangeItem& item);
  void play_call(Source& source, const CallItem& item);
  void play_leave(Source& source, const LeaveItem& item);
  void play_gone(const GoneItem& item);
  void watch_silence(Source& source);

  /// Null unless the handle stands for a copy that follows this source.
  [[nodiscard]] Copy* find(Source& source, std::uint32_t handle);
  [[nodiscard]] bool is_live(ActorId actor) const;
  [[nodiscard]] std::vector<ActorId> copies_of(const Source* source) const;
  [[nodiscard]] const Binding& bind(std::uint64_t shape, ActorIndex index);
  void orphan(ActorId actor, const std::string& heir);
  /// For a copy whose actor lives on.
  void drop(ActorIndex index);

  const Context& context_;
  server::World& world_;
  Post& post_;
  Claims& claims_;
  Packer packer_;
  server::ValueReader values_;
  std::map<StoreId, Source> sources_;
  std::vector<Copy> copies_;  ///< By actor.
  std::map<ActorId, Orphan> orphans_;
  std::map<std::uint64_t, Binding> bindings_;
  std::vector<ChangeItem> changes_;  ///< Of the frame in hand.
  std::uint64_t travels_ = 0;
};

}  // namespace throng::cluster
