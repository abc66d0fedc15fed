// What the C API's client and server share: keys bound to a layout, and a frame arena.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <throng/events.hpp>
#include <throng/stats.hpp>

#include "bindings/c/boundary.hpp"
#include "bindings/c/key_registry.hpp"
#include "engine/schema/object.hpp"

namespace throng::capi {

/// Some fields of an object, each as the game's struct (CLayout) and the engine's object
/// (schema::Value) hold it. Importing copies from the game to the engine, and exporting copies
/// back.
class Fields {
 public:
  Fields(std::span<const CLayout> c_layouts, std::span<const schema::Value> values)
      : c_layouts_(c_layouts), values_(values) {}

  void check(const void* value) const {
    check_fields(c_layouts_, values_, static_cast<const std::byte*>(value));
  }
  /// `value` must have passed check().
  void import_to(void* object, const void* value) const {
    import_fields(c_layouts_, values_, static_cast<const std::byte*>(value), object);
  }
  void export_from(const void* object, void* value, FrameArena& arena) const {
    export_fields(c_layouts_, values_, object, static_cast<std::byte*>(value), arena);
  }
  /// Skips texts and containers, for a struct that the game keeps from frame to frame.
  void import_numbers_to(void* object, const void* value) const {
    import_numbers(c_layouts_, values_, static_cast<const std::byte*>(value), object);
  }
  void export_numbers_from(const void* object, void* value) const {
    export_numbers(c_layouts_, values_, object, static_cast<std::byte*>(value));
  }

 private:
  std::span<const CLayout> c_layouts_;
  std::span<const schema::Value> values_;
};

/// Translates keys, structs and events between the C API and one client or server.
class Binding {
 public:
  /// `layout` is the client's or server's own, and must outlive the binding.
  Binding(KeyRegistry keys, const schema::Layout& layout);

  [[nodiscard]] const KeyRegistry& keys() const { return keys_; }
  [[nodiscard]] FrameArena& arena() { return arena_; }
  [[nodiscard]] ChannelId channel(throng_key key) const;
  /// None for key 0.
  [[nodiscard]] ClassId class_or_any(throng_key key) const;
  /// An array of throng_actor or throng_player.
  template <class Id>
  [[nodiscard]] throng_array to_array(const std::vector<Id>& ids) {
    return arena_.allocate(ids, [](Id id) { return to_c(id); });
  }
  [[nodiscard]] bool extends(ClassId id, const Entry& base) const;

  /// All the fields of a class, call or input.
  [[nodiscard]] Fields fields_of(const Entry& record) const;
  /// The fields that `key` names in an object of class `id`: one field, or all those of a class.
  /// Refuses a key that the class does not have, and a `value` that is null or of the wrong size.
  [[nodiscard]] Fields pick(ClassId id, throng_key key, const void* value,
                            std::uint64_t size) const;
  /// A scratch object of a class, call or input. Each record has two.
  [[nodiscard]] void* scratch_object(const Entry& record, bool second = false);
  /// The record's scratch_object(), filled from the game's struct.
  [[nodiscard]] void* to_object(const Entry& record, const void* value, std::uint64_t size);

  /// `id` is the class of the event's actor or subobject. The result's `kind` is 0 for an event
  /// that the C API lacks.
  [[nodiscard]] throng_event to_event(const Event& event, ClassId id);

 private:
  KeyRegistry keys_;
  const schema::Layout* layout_;
  std::vector<schema::Object> class_objects_;
  std::vector<schema::Object> call_objects_;
  FrameArena arena_;
};

/// `Stats` is throng_connection_stats or throng_server_stats.
template <class Stats>
void copy_traffic(const Traffic& traffic, Stats& stats) {
  stats.datagrams_sent = traffic.datagrams_sent;
  stats.bytes_sent = traffic.bytes_sent;
  stats.datagrams_received = traffic.datagrams_received;
  stats.bytes_received = traffic.bytes_received;
  stats.datagrams_dropped = traffic.drops.total();
  stats.unreliable_dropped = traffic.unreliable_dropped;
}

[[nodiscard]] throng_connection_stats to_c(const ConnectionStats& stats);

inline std::uint32_t ownership(bool owned, bool possessed) {
  return possessed ? THRONG_POSSESSED : owned ? THRONG_OWNED : THRONG_UNOWNED;
}

}  // namespace throng::capi
