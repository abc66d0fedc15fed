// The wire's part of a layout, as bytes. A server sends it to a client whose own differs.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/schema/layout.hpp"
#include "engine/wire/bytes.hpp"

namespace throng::schema {

inline constexpr std::size_t max_description_bytes = std::size_t{1} << 20U;

[[nodiscard]] std::vector<std::byte> describe(const Layout& layout);

/// A complete layout in which nothing is bound. Nothing if the bytes are no sound description.
[[nodiscard]] std::optional<Layout> read_description(wire::Bytes bytes);

/// Ties the server's layout to this side's structs, by name. Says what has changed in a way that
/// cannot be matched, if anything.
[[nodiscard]] std::optional<std::string> bind(Layout& remote, const Layout& local);

}  // namespace throng::schema
