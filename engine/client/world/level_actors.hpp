#pragma once

#include <cstdint>
#include <map>

#include <throng/types.hpp>

#include "engine/schema/object.hpp"

namespace throng::client {

/// The placed actors of the level that the client has loaded, by key. The spawn of a placed actor
/// holds only what differs from the state that is kept here.
class LevelActors {
 public:
  struct Entry {
    const schema::ObjectType* type = nullptr;
    schema::Object object{};
    /// Set where no C++ type tells the class: the server's layout has a copy of `type`.
    ClassId class_id{};
    ActorId actor{};  ///< The last that has spawned for it.
  };

  /// False if the key is in use. `type` outlives this.
  [[nodiscard]] bool place(std::uint64_t key, const schema::ObjectType& type, const void* state,
                           ClassId class_id = {}) {
    return entries_
        .try_emplace(
            key, Entry{.type = &type, .object = schema::Object(type, state), .class_id = class_id})
        .second;
  }
  /// For a key that find() has.
  void on_spawned(std::uint64_t key, ActorId actor) { entries_.at(key).actor = actor; }
  void clear() { entries_.clear(); }
  /// For a tool, which has no level: a placed actor whose key is unknown then starts from its
  /// class's defaults, and is not rejected.
  void set_optional(bool optional) { optional_ = optional; }

  [[nodiscard]] bool is_optional() const { return optional_; }
  [[nodiscard]] const Entry* find(std::uint64_t key) const {
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : &found->second;
  }

 private:
  std::map<std::uint64_t, Entry> entries_;
  bool optional_ = false;
};

}  // namespace throng::client
