#include "engine/server/world/subobjects.hpp"

#include <algorithm>
#include <utility>

namespace throng::server {
namespace {

template <class List>
auto* find_in(List& list, std::uint32_t key) {
  const auto found = std::ranges::lower_bound(list, key, {}, &Subobject::key);
  return found != list.end() && found->key == key ? &*found : nullptr;
}

}  // namespace

Subobject* Subobjects::find(std::uint32_t key) {
  return find_in(list_, key);
}
const Subobject* Subobjects::find(std::uint32_t key) const {
  return find_in(list_, key);
}

std::uint32_t Subobjects::add(Subobject subobject, const Stores& stores) {
  subobject.key = subobject.key == 0 ? last_key_ + 1 : subobject.key;
  skip_keys(subobject.key);
  if (const Subobject* parent = find(subobject.parent)) {
    subobject.needs |= parent->needs;
  }
  audiences_ |= subobject.needs | stores[subobject.class_index]->layout().audiences;
  list_.insert(std::ranges::upper_bound(list_, subobject.key, {}, &Subobject::key), subobject);
  edited_ = true;
  return subobject.key;
}

bool Subobjects::remove(std::uint32_t key) {
  Subobject* subobject = find(key);
  if (subobject == nullptr) {
    return false;
  }
  subobject->removed = true;
  return !std::exchange(removing_, true);
}

void Subobjects::finish_removals(Stores& stores) {
  const std::size_t first = removed_.size();
  leaving_ = false;
  std::erase_if(list_, [&](const Subobject& subobject) {
    const std::span gone = std::span(removed_).subspan(first);
    if (!subobject.removed && find_in(gone, subobject.parent) == nullptr) {
      leaving_ = leaving_ || subobject.leaving;
      return false;
    }
    stores[subobject.class_index]->release(subobject.row);
    removed_.push_back(subobject);
    return true;
  });
  removing_ = false;
  edited_ = true;
}

void Subobjects::mark_leaving(std::uint32_t key) {
  if (Subobject* subobject = find(key)) {
    subobject->leaving = leaving_ = true;
  }
}

bool Subobjects::is_gone(const Subobject& subobject) const {
  const Subobject* next = removing_ || leaving_ ? &subobject : nullptr;
  while (next != nullptr && !next->leaving && !next->removed) {
    next = find(next->parent);
  }
  return next != nullptr;
}

void Subobjects::release_all(Stores& stores) {
  for (const Subobject& subobject : std::exchange(list_, {})) {
    stores[subobject.class_index]->release(subobject.row);
  }
}

void Subobjects::encode_edits(Stores& stores, EncodeContext& encoding) {
  const Tick tick = encoding.tick;
  edited_ = false;
  for (const Subobject& subobject : removed_) {
    if (subobject.spawned_at != 0) {
      removals_.add(subobject.key, tick, subobject.needs);
      restructured_ = tick;
      on_changed(subobject, tick);
    }
  }
  removed_.clear();
  for (Subobject& subobject : list_) {
    ObjectStore& store = *stores[subobject.class_index];
    if (std::exchange(subobject.edited, false) &&
        (store.encode_changes(subobject.row, encoding).any || subobject.spawned_at == 0)) {
      subobject.spawned_at = subobject.spawned_at == 0 ? tick : subobject.spawned_at;
      subobject.changed = tick;
      on_changed(subobject, tick);
      restructured_ =
          std::max({restructured_, subobject.spawned_at, store.arrays_changed(subobject.row)});
    }
  }
  if (changed_ == tick) {
    removals_.trim(tick, list_.size());
  }
}

Subobjects::Written Subobjects::write(const Stores& stores, Recipient& recipient,
                                      wire::BitBuffer& out, std::vector<AssetId>& assets) const {
  const auto is_unacked = [&](Tick tick) { return recipient.is_unacked(tick); };
  const bool all = removals_.needs_whole(is_unacked);
  Written written{.removes = removals_.write(is_unacked, recipient.rights(), out) || all};
  written.any = written.removes;
  for (const Subobject& subobject : list_) {
    if (!subobject.visible_with(recipient.rights())) {
      continue;
    }
    const bool whole = all || is_unacked(subobject.spawned_at);
    if (!whole && !recipient.is_unsent(subobject.changed)) {
      continue;
    }
    const std::size_t start = out.size();
    out.flag(true);
    out.number(subobject.key);
    out.write(wire::gamma(subobject.class_index));
    out.flag(whole);
    if (whole) {
      out.number(subobject.parent);
    }
    const ObjectStore& store = *stores[subobject.class_index];
    Recipient newcomer(0, 0, recipient.rights());
    if (store.write(subobject.row, whole ? newcomer : recipient, &store.layout().defaults, false,
                    out, assets) ||
        whole) {
      written.any = true;
    } else {
      out.truncate(start);
    }
  }
  out.flag(false);
  return written;
}

}  // namespace throng::server
