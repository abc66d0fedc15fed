// Not supported: games make these through Struct and custom_codec().
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <throng/detail/type_key.hpp>

namespace throng::detail {

struct FieldInfo;

/// A struct inside a field. Struct<T> makes one.
struct Nested {
  TypeKey key = nullptr;
  std::shared_ptr<const std::vector<FieldInfo>> fields{};
  std::shared_ptr<const void> defaults{};
};

/// The game's own encoding of a type. custom_codec() makes one.
struct Custom {
  std::string name{};
  std::uint32_t max_bytes = 0;
  TypeKey key = nullptr;
  std::function<void(const void* value, std::vector<std::byte>& out)> encode{};
  std::function<bool(std::span<const std::byte> bytes, void* value)> decode{};
};

}  // namespace throng::detail
