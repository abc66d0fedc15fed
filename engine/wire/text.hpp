#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace throng::wire {

/// At most `max_bytes` of `text`, cut between UTF-8 characters.
constexpr std::string_view cut_text(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) {
    return text;
  }
  const auto continues = [&](std::size_t index) {
    return (static_cast<unsigned char>(text[index]) & 0xC0U) == 0x80U;
  };
  std::size_t size = max_bytes;
  while (size > 0 && max_bytes - size < 3 && continues(size)) {
    --size;
  }
  return text.substr(0, continues(size) ? max_bytes : size);
}

/// Whether a browser can be redirected there.
inline bool is_websocket_url(std::string_view url) {
  return (url.starts_with("ws://") || url.starts_with("wss://")) &&
         std::ranges::none_of(url, [](unsigned char letter) { return letter <= ' '; });
}

}  // namespace throng::wire
