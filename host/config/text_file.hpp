#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace throng::host {

inline constexpr std::size_t max_text_file_bytes = std::size_t{1024} * 1024;

/// What a TOML key may have without quotes. They are also safe in a URL and in a NATS subject.
inline constexpr std::string_view bare_letters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";

/// A whole file, or a pipe. Throws Error if it cannot be read or is too large.
[[nodiscard]] std::string read_text_file(const std::string& path);

/// The text without its byte-order mark. Throws Error if it is too large, or is UTF-16.
[[nodiscard]] std::string_view checked_text(std::string_view text, const std::string& path);

/// Each line, without the white space at its ends.
[[nodiscard]] std::vector<std::string_view> trimmed_lines(std::string_view text);

/// Escapes control characters, so that a message which quotes the text stays on one line.
[[nodiscard]] std::string on_one_line(std::string_view text);

}  // namespace throng::host
