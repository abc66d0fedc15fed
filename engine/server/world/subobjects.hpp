#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/protocol/removals.hpp"
#include "engine/server/world/object_store.hpp"

namespace throng::server {

/// One for each class, in the layout's order.
using Stores = std::vector<std::unique_ptr<ObjectStore>>;

/// The audiences that every stranger to an actor is in.
inline constexpr schema::Rights usual_rights =
    schema::right_of(Audience::all) | schema::right_of(Audience::all_but_owner) |
    schema::right_of(Audience::simulated) | schema::right_of(Audience::initial_only);
/// The audiences that no stranger is in, whichever switches are on.
inline constexpr schema::Rights personal_rights =
    ~(usual_rights | (0xFFU * schema::right_of(Audience::switched)));

struct Subobject {
  std::uint32_t key = 0;
  std::uint32_t parent = 0;  ///< A key, or 0 for the actor.
  std::uint32_t class_index = 0;
  std::uint32_t row = 0;
  /// The audiences of the subobject and of its parents. A viewer must be in them all.
  schema::Rights needs = 0;
  bool edited = true;
  bool leaving = false;  ///< Gone for the game, but clients keep it for this tick's calls.
  bool removed = false;  ///< Gone for everyone, but still listed.
  Tick spawned_at = 0;   ///< 0 until the subobject is first encoded.
  Tick changed = 0;

  [[nodiscard]] bool visible_with(schema::Rights rights) const { return (needs & rights) == needs; }
};

/// The subobjects of one actor.
class Subobjects {
 public:
  struct Written {
    bool any = false;
    bool removes = false;
  };

  /// Gives the subobject the next key, unless it has one that is not listed, and returns its key.
  /// Its parent must have been added.
  std::uint32_t add(Subobject subobject, const Stores& stores);
  /// For a restored actor: no key up to this one is given out any more.
  void skip_keys(std::uint32_t last) { last_key_ = std::max(last_key_, last); }
  [[nodiscard]] std::uint32_t last_key() const { return last_key_; }
  void mark_edited(Subobject& subobject) { subobject.edited = edited_ = true; }
  /// Removes the subobject and all its descendants. They stay listed until finish_removals(), so
  /// that many removals take one pass. Returns true for the first that is pending.
  bool remove(std::uint32_t key);
  void finish_removals(Stores& stores);
  /// Makes the subobject and all its descendants gone for the game alone.
  void mark_leaving(std::uint32_t key);
  void release_all(Stores& stores);

  [[nodiscard]] std::span<const Subobject> all() const { return list_; }
  /// Also finds one that is gone.
  [[nodiscard]] Subobject* find(std::uint32_t key);
  [[nodiscard]] const Subobject* find(std::uint32_t key) const;
  /// Whether the subobject or any of its parents is leaving or removed.
  [[nodiscard]] bool is_gone(const Subobject& subobject) const;

  /// Call finish_removals() first.
  void encode_changes(Stores& stores, EncodeContext& encoding) {
    if (edited_) {
      encode_edits(stores, encoding);
    }
  }
  /// The last tick in which a subobject was added, changed or removed.
  [[nodiscard]] Tick changed() const { return changed_; }
  /// Like changed(), but for a stranger's rights it leaves out the subobjects that no stranger
  /// sees.
  [[nodiscard]] Tick changed_for(schema::Rights rights) const {
    return (rights & audiences_ & personal_rights) == 0 ? changed_in_public_ : changed_;
  }
  /// The last tick with a change that is sent until it is acknowledged: an addition, a removal, or
  /// one of an array.
  [[nodiscard]] Tick restructured() const { return restructured_; }
  /// Every audience that any of the subobjects, or any of their fields, has ever been limited to.
  [[nodiscard]] schema::Rights audiences() const { return audiences_; }

  // | removals | for each | 1 | key:number | class:gamma | whole:1 | parent:number, if whole |
  // | fields | | then | 0 |
  Written write(const Stores& stores, Recipient& recipient, wire::BitBuffer& out,
                std::vector<AssetId>& assets) const;

 private:
  void encode_edits(Stores& stores, EncodeContext& encoding);
  void on_changed(const Subobject& subobject, Tick tick) {
    changed_ = tick;
    changed_in_public_ = (subobject.needs & personal_rights) == 0 ? tick : changed_in_public_;
  }

  Tick changed_ = 0;
  Tick restructured_ = 0;
  Tick changed_in_public_ = 0;
  bool edited_ = false;
  bool removing_ = false;  ///< Some subobject in `list_` is `removed`.
  bool leaving_ = false;   ///< Some subobject in `list_` is `leaving`.
  schema::Rights audiences_ = 0;
  std::uint32_t last_key_ = 0;
  std::vector<Subobject> list_;     ///< By key, so parents come first.
  std::vector<Subobject> removed_;  ///< Since the last encode.
  protocol::Removals removals_;
};

}  // namespace throng::server
