// The parts of Event that need a layout.
#include "engine/replication/event_box.hpp"

#include "engine/schema/object.hpp"

namespace throng {

std::string_view Event::call_name() const {
  return data_.call == nullptr ? std::string_view() : data_.call->name;
}

const void* Event::view_erased(detail::TypeKey type, const void* object) const {
  return object == nullptr ? nullptr : detail::view_as(data_.layout->object.views, object, type);
}

const void* Event::argument_erased(detail::TypeKey type, std::string_view name) const {
  const schema::Value* value =
      data_.call == nullptr ? nullptr : schema::find_value(data_.call->arguments.parts, name, type);
  return value == nullptr ? nullptr : schema::at(data_.arguments, value->offset);
}

const void* Event::field_erased(detail::TypeKey type, std::string_view name,
                                const void* object) const {
  const schema::Value* value = object == nullptr ? nullptr : data_.layout->find(name, type);
  return value == nullptr ? nullptr : schema::at(object, value->offset);
}

}  // namespace throng
