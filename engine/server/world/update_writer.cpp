#include "engine/server/world/update_writer.hpp"

namespace throng::server {

WrittenUpdate write_update(const ActorTable& actors, ActorIndex index, Recipient& recipient,
                           protocol::Ownership ownership, wire::BitBuffer& out,
                           std::vector<AssetId>& assets) {
  const Actor& actor = actors[index];
  const ObjectStore& store = *actors.stores()[actor.class_index];
  const schema::ClassLayout& layout = store.layout();
  const Extras* extras = actor.extras.get();
  const bool is_spawn = recipient.needs_spawn();

  protocol::UpdateHead head;
  const schema::Baseline* baseline = nullptr;
  if (is_spawn) {
    head.spawn = {.class_index = actor.class_index,
                  .id = actors.id(index),
                  .archetype = actor.archetype,
                  .placed_key = extras == nullptr ? 0 : extras->placed_key,
                  .ownership = ownership};
    if (head.spawn->placed_key == 0) {
      baseline = actor.archetype == 0 ? &layout.defaults
                                      : &layout.archetypes[actor.archetype - 1].baseline;
    }
  }
  WrittenUpdate written{.any = is_spawn};
  if (extras != nullptr) {
    // The parent and the position are both sent until acknowledged, or after a loss one could
    // arrive without the other.
    if (recipient.is_unacked(extras->attached_at)) {
      head.parent = actors.id(extras->attachment.parent);
      written.any = is_spawn || recipient.is_unsent(extras->attached_at);
    }
    // A spawn also removes the subobjects that the client may no longer see.
    const Subobjects& parts = extras->subobjects;
    head.has_subobjects = is_spawn ? parts.changed() != 0
                                   : recipient.is_unsent(parts.changed_for(recipient.rights()));
  }

  protocol::write_head(head, out);
  written.any = store.write(actor.row, recipient, baseline, head.parent.has_value(), out, assets) ||
                written.any;
  if (extras != nullptr && head.has_subobjects) {
    const Subobjects::Written parts =
        extras->subobjects.write(actors.stores(), recipient, out, assets);
    written.any = written.any || parts.any;
    written.removes_subobject = parts.removes;
  }
  return written;
}

}  // namespace throng::server
