#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/server/saving/actor_writer.hpp"
#include "host/cluster/border/frame_items.hpp"
#include "host/cluster/directory/directory.hpp"
#include "host/cluster/hand_over/claims.hpp"
#include "host/cluster/packer.hpp"

namespace throng::cluster {

/// Sends each neighbour, in every tick, what has changed in public within its border.
///
/// An attached actor goes where the root of its tree does, and one that is relevant only through
/// its dependency where that does.
class BorderStream {
 public:
  BorderStream(const Context& context, const Directory& directory, Post& post,
               const Claims& claims);

  /// Call once the tick is encoded, before its changes are cleared.
  void send();
  void on_resync(const Peer& peer, const Resync& resync);
  /// Call in the tick in which the actor is destroyed, or made a copy, for that reason.
  void on_handed_over(ActorIndex index, const std::string& heir) { heirs_[index] = heir; }

  /// As of the last tick, like the next.
  [[nodiscard]] bool streams(const Peer& peer, ActorIndex index) const;
  [[nodiscard]] std::size_t count(const Peer& peer) const;

 private:
  struct Feed {
    const Peer* peer = nullptr;
    std::uint64_t epoch = 0;
    Zone zone{};
    double border = 0;
    Ticks whole_frame = 0;    ///< The tick of the last, which is also its number.
    std::vector<bool> has{};  ///< By actor.
    wire::Encoder records{};
    wire::Encoder changes{};
    wire::Encoder calls{};
    wire::Encoder leaves{};
  };

  /// A declared field that a client can be sent.
  struct SentField {
    std::uint32_t declared = 0;
    std::uint32_t sent = 0;  ///< Its index in ClassLayout::fields.
  };

  /// Begins and ends feeds. Returns whether any needs a whole frame.
  bool update_feeds();
  void follow_veils();
  [[nodiscard]] bool is_public(ActorIndex index) const;
  /// The actor whose position decides who has a copy of this one, or `no_actor` if nobody may.
  [[nodiscard]] ActorIndex anchor_of(ActorIndex index) const;
  [[nodiscard]] bool is_within(const Feed& feed, ActorIndex anchor) const;
  void visit(ActorIndex index);
  /// Adds to a feed that has, or has just had, the actor.
  void describe(Feed& feed, ActorIndex index, bool had, bool has);
  [[nodiscard]] bool needs_record(ActorIndex index) const;
  void add_changes(Feed& feed, ActorIndex index);
  void add_calls(Feed& feed, ActorIndex index);
  [[nodiscard]] std::string gone_keys(const Feed& feed, bool all) const;
  void send_frame(Feed& feed);

  const Context& context_;
  const server::World& world_;
  const Directory& directory_;
  Post& post_;
  const Claims& claims_;
  server::ActorWriter writer_;
  Packer packer_;
  std::vector<std::vector<SentField>> sent_fields_;  ///< By class.
  std::vector<bool> personal_;                       ///< By class. See Graph::is_personal().
  std::optional<std::uint64_t> policy_changes_;
  std::uint64_t veil_changes_ = 0;
  std::set<ActorId> veiled_;  ///< Hidden from somebody, or paused for them.
  std::vector<Feed> feeds_;
  std::map<ActorIndex, std::string> heirs_;  ///< Of this tick.
  std::vector<Ticks> visited_at_;            ///< By actor.
  std::vector<ActorIndex> open_;             ///< To visit, though they may not have changed.
  wire::Encoder fields_;
};

}  // namespace throng::cluster
