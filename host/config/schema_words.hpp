// The words of a schema's JSON, in the order of their enumerators. docs/commands.md gives the
// format.
#pragma once

#include <array>
#include <string_view>

namespace throng::host {

inline constexpr int schema_file_version = 1;

inline constexpr auto type_words = std::to_array<std::string_view>(
    {"bool",   "int8",  "uint8",     "int16", "uint16",      "int32",    "uint32",      "int64",
     "uint64", "float", "double",    "vec3",  "vec3_double", "quat",     "quat_double", "string",
     "bytes",  "actor", "subobject", "asset", "struct",      "optional", "array",       "custom"});

}  // namespace throng::host
