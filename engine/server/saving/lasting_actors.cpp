#include "engine/server/saving/lasting_actors.hpp"

#include <algorithm>

#include "engine/schema/numbers.hpp"
#include "engine/schema/object.hpp"

namespace throng::server {
namespace {

/// Far above any actor's slot, so that a null id with a stray slot is no token.
constexpr std::uint32_t first_token_slot = 1U << 31U;

/// Returns whether `visit` changed a reference.
template <class Visit>
bool rewrite_value(const schema::Value& value, void* memory,
                   Visit& visit) {  // NOLINT(misc-no-recursion)
  bool changed = false;
  if (value.type == ValueType::actor) {
    changed = schema::store(memory, visit(SubobjectId{schema::load<ActorId>(memory)}).actor);
  } else if (value.type == ValueType::subobject) {
    changed = schema::store(memory, visit(schema::load<SubobjectId>(memory)));
  } else if (value.type == ValueType::structure) {
    for (const schema::Value& part : value.parts) {
      changed =
          (part.has_references && rewrite_value(part, schema::at(memory, part.offset), visit)) ||
          changed;
    }
  } else {
    for (std::size_t index = 0, count = value.container.size(memory); index < count; ++index) {
      changed = rewrite_value(value.parts[0], value.container.at(memory, index), visit) || changed;
    }
  }
  return changed;
}

}  // namespace

LastingActors::LastingActors(World& world, link::Random random) : world_(world), random_(random) {
  for (const schema::ClassLayout& layout : world.layout().classes) {
    std::vector<const schema::Value*>& fields = reference_fields_.emplace_back();
    for (const schema::Value& field : layout.declared) {
      if (field.has_references) {
        fields.push_back(&field);
      }
    }
  }
}

LastingId LastingActors::new_id() {
  // Only a seeded source, as a TestNetwork has, can repeat an id.
  for (LastingId id;; unused_ids_.pop_back()) {
    if (id && find(id) == no_actor) {
      return id;
    }
    if (unused_ids_.empty()) {
      unused_ids_.resize(256);  // Each draw may be a system call.
      random_.fill(std::as_writable_bytes(std::span(unused_ids_)));
    }
    id = unused_ids_.back();
  }
}

void LastingActors::add(ActorIndex index, LastingId id, Identity identity) {
  ids_.resize(world_.actors().index_limit());
  ids_[index] = id;
  by_id_[id] = index;
  world_.actor(index).identity = identity;
}

LastingId LastingActors::identify(ActorIndex index) {
  if (!id_of(index)) {
    add(index, new_id(), Identity::passing);
  }
  return ids_[index];
}

void LastingActors::remove(ActorIndex index) {
  leftovers_.erase(index);
  if (std::exchange(world_.actor(index).identity, Identity::none) != Identity::none) {
    by_id_.erase(ids_[index]);
    departed_[world_.actors().id(index)] = ids_[index];
    unfile(index);
    referrers_.erase(index);
  }
}

ActorIndex LastingActors::find(LastingId id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? no_actor : found->second;
}

LastingActors::Target LastingActors::target_of(SubobjectId reference) const {
  const ActorId actor = reference.actor;
  if (!actor) {
    return actor.slot - first_token_slot < tokens_.size() ? tokens_[actor.slot - first_token_slot]
                                                          : Target{};
  }
  if (world_.find(actor) != nullptr && id_of(actor.slot)) {
    return {ids_[actor.slot], reference.key};
  }
  const auto gone = departed_.find(actor);
  return gone == departed_.end() ? Target{} : Target{gone->second, reference.key};
}

SubobjectId LastingActors::reference_to(Target target) {
  if (const ActorIndex index = find(target.id); index != no_actor) {
    return {world_.actors().id(index), target.key};
  }
  const auto [entry, is_new] =
      token_numbers_.try_emplace(target, static_cast<std::uint32_t>(tokens_.size()));
  if (is_new) {
    tokens_.push_back(target);
  }
  return {.actor = {.slot = first_token_slot + entry->second}};
}

const LastingActors::Leftovers* LastingActors::leftovers(ActorIndex index) const {
  const auto found = leftovers_.empty() ? leftovers_.end() : leftovers_.find(index);
  return found == leftovers_.end() ? nullptr : &found->second;
}

bool LastingActors::link(ActorIndex index, Link kind, ActorIndex target) {
  Hierarchy& hierarchy = world_.hierarchy();
  // A tree is all of one server's.
  const bool is_alike = world_.actor(index).is_copy() == world_.actor(target).is_copy();
  if (kind == owner_link) {
    const bool sound = is_alike && !hierarchy.descends(target, index, &Extras::ownership);
    if (sound) {
      hierarchy.set_owner(index, target);
    }
    return sound;
  }
  if (kind == parent_link) {
    const bool sound = is_alike && world_.actors().layout_of(index).position &&
                       world_.actors().layout_of(target).position &&
                       !hierarchy.descends(target, index, &Extras::attachment);
    if (sound) {
      world_.set_space(index, world_.graph().settings(target).space);
      hierarchy.attach(index, target);
    }
    return sound;
  }
  if (world_.graph().depends_on(target, index)) {
    return false;
  }
  world_.relevancy().change(index,
                            [&](relevancy::Graph& graph) { graph.set_dependency(index, target); });
  return true;
}

template <class Visit>
void LastingActors::rewrite_references(ActorIndex index, Visit visit) {
  ActorTable& actors = world_.actors();
  const auto rewrite = [&](std::uint32_t class_index, std::uint32_t row) {
    bool changed = false;
    for (const schema::Value* field : reference_fields_[class_index]) {
      void* const memory = schema::at(actors.stores()[class_index]->state(row), field->offset);
      changed = rewrite_value(*field, memory, visit) || changed;
    }
    return changed;
  };
  const Actor& actor = actors[index];
  if (rewrite(actor.class_index, actor.row)) {
    actors.edit(index);
  }
  for (const Subobject& subobject :
       actor.extras ? actor.extras->subobjects.all() : std::span<const Subobject>()) {
    if (rewrite(subobject.class_index, subobject.row)) {
      actors.edit(index, *actor.extras->subobjects.find(subobject.key));
    }
  }
}

bool LastingActors::may_refer(ActorIndex index) const {
  const Actor& actor = world_.actor(index);
  return actor.identity != Identity::none &&
         (!reference_fields_[actor.class_index].empty() ||
          (actor.extras && actor.extras->subobjects.last_key() != 0));
}

void LastingActors::unfile(ActorIndex index) {
  if (const auto found = referrers_.find(index); found != referrers_.end()) {
    for (const LastingId target : std::exchange(found->second.targets, {})) {
      referrers_by_target_.erase({target, index});
    }
  }
}

void LastingActors::mend(ActorIndex index) {
  unfile(index);
  Referrer referrer;
  rewrite_references(index, [&](SubobjectId reference) {
    if (const Target target = target_of(reference); target.id) {
      referrer.targets.push_back(target.id);
      reference = reference_to(target);
    }
    if (reference.actor != ActorId{}) {
      referrer.references.push_back(reference);
    }
    return reference;
  });
  if (const auto found = leftovers_.find(index); found != leftovers_.end()) {
    const relevancy::Actor& now = world_.graph().settings(index);
    // What the game has set in the meantime stands.
    const std::array is_taken{
        now.parent != no_actor || world_.actor(index).owner.possessed,
        now.owner || world_.hierarchy().parent(index, &Extras::ownership) != no_actor,
        now.dependency != no_actor};
    for (const Link kind : {parent_link, owner_link, dependency_link}) {
      LastingId& wanted = found->second.links[kind];
      if (const ActorIndex target = find(wanted);
          is_taken[kind] || (target != no_actor && link(index, kind, target))) {
        wanted = {};
      } else if (wanted) {
        referrer.targets.push_back(wanted);
      }
    }
  }
  for (const LastingId target : referrer.targets) {
    referrers_by_target_.emplace(target, index);
  }
  if (referrer.references.empty() && referrer.targets.empty()) {
    referrers_.erase(index);
  } else {
    referrers_[index] = std::move(referrer);
  }
}

void LastingActors::list_referrers_of(LastingId id, std::vector<ActorIndex>& list) const {
  for (auto next = referrers_by_target_.lower_bound({id, 0});
       next != referrers_by_target_.end() && next->first == id; ++next) {
    list.push_back(next->second);
  }
}

void LastingActors::mend_all(std::vector<ActorIndex>& list) {
  std::ranges::sort(list);
  list.erase(std::ranges::unique(list).begin(), list.end());
  std::ranges::for_each(list, [&](ActorIndex referrer) { mend(referrer); });
}

void LastingActors::on_restored(std::span<const ActorId> actors) {
  std::vector<ActorIndex> referrers;
  for (const ActorId actor : actors) {
    if (!id_of(actor.slot)) {
      continue;
    }
    list_referrers_of(ids_[actor.slot], referrers);
    if (may_refer(actor.slot) || leftovers(actor.slot) != nullptr) {
      referrers.push_back(actor.slot);
    }
  }
  mend_all(referrers);
}

void LastingActors::end_tick() {
  if (by_id_.empty() && departed_.empty()) [[likely]] {
    return;
  }
  for (const ActorIndex index : world_.actors().edited()) {
    if (!may_refer(index)) {
      continue;
    }
    // Most edits leave the references alone, and their targets are then not looked up.
    scratch_.clear();
    rewrite_references(index, [&](SubobjectId reference) {
      if (reference.actor != ActorId{}) {
        scratch_.push_back(reference);
      }
      return reference;
    });
    const auto known = referrers_.find(index);
    if (known == referrers_.end() ? !scratch_.empty() : scratch_ != known->second.references) {
      mend(index);
    }
  }
  std::vector<ActorIndex> referrers;
  for (const auto& [actor, id] : departed_) {
    list_referrers_of(id, referrers);
  }
  mend_all(referrers);
  departed_.clear();
}

}  // namespace throng::server
