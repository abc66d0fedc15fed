// The plain data of a schema, and the private parts of the public classes, for the library's use.
#pragma once

#include <utility>

#include <throng/detail/schema_info.hpp>

namespace throng {
class Schema;

// NOLINTBEGIN(misc-unused-using-decls)
using detail::ArchetypeInfo;
using detail::CallInfo;
using detail::ChannelInfo;
using detail::ClassInfo;
using detail::ContainerInfo;
using detail::Custom;
using detail::FieldInfo;
using detail::Nested;
using detail::SchemaInfo;
using detail::StructInfo;
using detail::TypeInfo;
using detail::ValueType;
// NOLINTEND(misc-unused-using-decls)

namespace detail {

struct Access {
  /// By a private constructor.
  template <class Public, class Inner>
  [[nodiscard]] static Public make(Inner inner) {
    return Public(std::move(inner));
  }
  template <class Public>
  [[nodiscard]] static auto& core(Public& outer) {
    return *outer.core_;
  }
  template <class Public>
  [[nodiscard]] static auto& info(Public& outer) {
    return outer.info_;
  }
  [[nodiscard]] static const ErasedValue& erased(const NamedValue& named) { return named.erased_; }

  // These three take a state that has a dynamic layout, or null.
  template <class Public, class Options, class Key>
  [[nodiscard]] static auto spawn(Public& server, const void* state, const Options& options,
                                  Key placed_key) {
    return placed_key == 0 ? server.spawn_erased(nullptr, state, options, 0)
                           : server.place_erased(nullptr, state, options, placed_key);
  }
  template <class Public, class Options, class Key>
  [[nodiscard]] static auto place_again(Public& server, const void* state, const Options& options,
                                        Key placed_key) {
    return server.place_again_erased(nullptr, state, options, placed_key);
  }
  template <class Public, class Options>
  [[nodiscard]] static auto add(Public& server, SubobjectId parent, const void* state,
                                const Options& options) {
    return server.add_erased(nullptr, parent, state, options);
  }
};

[[nodiscard]] const SchemaInfo& info_of(const Schema& schema);

}  // namespace detail
}  // namespace throng
