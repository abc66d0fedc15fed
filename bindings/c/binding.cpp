#include "bindings/c/binding.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

#include "bindings/c/boundary.hpp"

namespace throng::capi {

Binding::Binding(KeyRegistry keys, const schema::Layout& layout)
    : keys_(std::move(keys)),
      layout_(&layout),
      class_objects_(2 * layout.classes.size()),
      call_objects_(2 * layout.calls.size()) {}

ChannelId Binding::channel(throng_key key) const {
  return {keys_.find(key, {Kind::channel}).index + 1};
}

ClassId Binding::class_or_any(throng_key key) const {
  return {key == 0 ? 0 : keys_.find(key, {Kind::object_class}).index + 1};
}

bool Binding::extends(ClassId id, const Entry& base) const {
  std::optional<std::uint32_t> index = id.number - 1;
  while (index && *index != base.index) {
    index = layout_->classes[*index].base;
  }
  return index.has_value();
}

Fields Binding::fields_of(const Entry& record) const {
  return {record.c_layout.parts, record.kind == Kind::object_class
                                     ? layout_->classes[record.index].declared
                                     : layout_->calls[record.index].arguments.parts};
}

Fields Binding::pick(ClassId id, throng_key key, const void* value, std::uint64_t size) const {
  const Entry& entry = keys_.find(key, {Kind::field, Kind::object_class});
  const Entry& owner = entry.kind == Kind::field ? keys_[entry.owner] : entry;
  if (owner.kind != Kind::object_class || !extends(id, owner)) {
    refuse("it is of " + describe(keys_[keys_.key_of(id)]) + ", not of " + describe(owner) +
           (entry.kind == Kind::field ? ", which has " + describe(entry) : ""));
  }
  check_size(entry, value, size);
  if (entry.kind != Kind::field) {
    return fields_of(entry);
  }
  // An inherited field has the same offset as in its base class.
  return {{&entry.c_layout, 1}, {&layout_->classes[owner.index].declared[entry.index], 1}};
}

void* Binding::scratch_object(const Entry& record, bool second) {
  const bool is_class = record.kind == Kind::object_class;
  schema::Object& object =
      (is_class ? class_objects_ : call_objects_)[(2 * record.index) + (second ? 1 : 0)];
  if (object.get() == nullptr) {
    object = schema::Object(is_class ? layout_->classes[record.index].object
                                     : layout_->calls[record.index].object);
  }
  return object.get();
}

void* Binding::to_object(const Entry& record, const void* value, std::uint64_t size) {
  check_size(record, value, size);
  const Fields fields = fields_of(record);
  fields.check(value);
  void* const object = scratch_object(record);
  fields.import_to(object, value);
  return object;
}

throng_connection_stats to_c(const ConnectionStats& stats) {
  using Seconds = std::chrono::duration<double>;
  throng_connection_stats result{.bytes_per_second = stats.bytes_per_second,
                                 .round_trip_seconds = Seconds(stats.round_trip).count(),
                                 .jitter_seconds = Seconds(stats.jitter).count(),
                                 .loss_ratio = stats.loss_ratio,
                                 .queued_bytes = stats.queued_bytes,
                                 .clamped_values = stats.clamped_values};
  copy_traffic(stats.traffic, result);
  return result;
}

}  // namespace throng::capi
