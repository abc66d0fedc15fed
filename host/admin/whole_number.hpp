#pragma once

#include <charconv>
#include <optional>
#include <string>

namespace throng::host::admin {

/// Nothing unless the text is all digits, and their number fits.
template <class Unsigned>
[[nodiscard]] std::optional<Unsigned> whole_number(const std::string& text) {
  const char* const end = text.data() + text.size();
  Unsigned number = 0;
  const auto result = std::from_chars(text.data(), end, number);
  return result.ec == std::errc{} && result.ptr == end ? std::optional(number) : std::nullopt;
}

}  // namespace throng::host::admin
