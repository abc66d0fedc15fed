// From a schema's JSON to code. Each throws Error, or an exception of the JSON library, for one
// that is malformed.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "engine/schema/info.hpp"

namespace throng::tools {

using SchemaJson = nlohmann::ordered_json;

[[nodiscard]] std::string to_typescript(const SchemaJson& schema);
[[nodiscard]] std::string to_csharp(const SchemaJson& schema);

[[nodiscard]] ValueType type_of(const SchemaJson& value);
/// The C API, and so every binding, lacks a container that holds another directly.
[[nodiscard]] bool has_c_type(const SchemaJson& value);

/// Makes identifiers of a schema's names, which may be any text.
class Identifiers {
 public:
  explicit Identifiers(std::set<std::string> reserved = {}) : taken_(std::move(reserved)) {}
  /// `last_giver` becomes `LastGiver`, or `LastGiver2` if that is taken.
  [[nodiscard]] std::string claim(std::string_view name);

 private:
  std::set<std::string> taken_;
};

}  // namespace throng::tools
