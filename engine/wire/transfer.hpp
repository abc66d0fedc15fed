// Lets a format be described once, as `transfer(stream, message)`, for both directions.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/wire/bytes.hpp"

namespace throng::wire {

class Encoder {
 public:
  static constexpr bool reading = false;

  /// An integer, bool or enum, in as many bytes as its type has.
  template <class T>
  void fixed(const T& value) {
    std::memcpy(extend(sizeof value), &value, sizeof value);
  }

  template <class T>
  void varint(const T& value) {
    const std::size_t size = varint_bytes(value);
    ByteWriter({extend(size), size}).varint(value);
  }

  template <class Byte, std::size_t Size>
  void raw(const std::array<Byte, Size>& bytes) {
    append(std::as_bytes(std::span(bytes)));
  }

  /// A varint size, then the bytes.
  void text(const std::string& text, std::size_t max_bytes) {
    check(text.size() <= max_bytes);
    varint(text.size());
    append(as_bytes(text));
  }

  /// The same, for bytes that stay where they are.
  void view(Bytes bytes) {
    varint(bytes.size());
    append(bytes);
  }

  /// A varint count, then `each(item)`.
  template <class T, class Each>
  void list(std::vector<T>& items, std::size_t max_items, Each each) {
    check(items.size() <= max_items);
    varint(items.size());
    for (T& item : items) {
      each(item);
    }
  }

  /// Guards what a later version has added to the end of a message.
  static bool has_more() { return true; }
  static void check(bool holds) { invariant(holds, "what we send keeps its own format"); }

  void append(Bytes bytes);
  [[nodiscard]] std::vector<std::byte> take() {
    buffer_.resize(std::exchange(size_, 0));
    return std::exchange(buffer_, {});
  }
  /// Valid until the next change.
  [[nodiscard]] Bytes bytes() const { return {buffer_.data(), size_}; }
  void clear() { size_ = 0; }

 private:
  /// Returns the place for so many more bytes.
  std::byte* extend(std::size_t count) {
    if (buffer_.size() - size_ < count) [[unlikely]] {
      grow(count);
    }
    return buffer_.data() + std::exchange(size_, size_ + count);
  }
  void grow(std::size_t count);

  std::vector<std::byte> buffer_;
  std::size_t size_ = 0;
};

class Decoder {
 public:
  static constexpr bool reading = true;

  explicit Decoder(Bytes bytes) : reader_(bytes) {}

  template <class T>
  void fixed(T& value) {
    const std::uint64_t word = reader_.fixed(sizeof(T));
    if constexpr (std::is_same_v<T, double>) {
      value = std::bit_cast<double>(word);
    } else if constexpr (std::is_same_v<T, float>) {
      value = std::bit_cast<float>(static_cast<std::uint32_t>(word));
    } else {
      value = static_cast<T>(word);
    }
  }

  template <class T>
  void varint(T& value) {
    const std::uint64_t word = reader_.varint();
    value = reader_.check(word <= std::numeric_limits<T>::max()) ? static_cast<T>(word) : T{};
  }

  template <class Byte, std::size_t Size>
  void raw(std::array<Byte, Size>& bytes) {
    if (const Bytes source = reader_.raw(Size); !source.empty()) {
      std::memcpy(bytes.data(), source.data(), Size);
    }
  }

  void text(std::string& text, std::size_t max_bytes) {
    const std::uint64_t size = reader_.varint();
    check(size <= max_bytes);
    text = as_text(reader_.raw(size));
  }

  void view(Bytes& bytes) { bytes = reader_.raw(reader_.varint()); }

  template <class T, class Each>
  void list(std::vector<T>& items, std::size_t max_items, Each each) {
    const std::uint64_t count = reader_.varint();
    check(count <= max_items);
    for (std::uint64_t index = 0; index < count && ok(); ++index) {
      each(items.emplace_back());
    }
  }

  [[nodiscard]] bool has_more() const { return !rest().empty(); }
  void check(bool holds) { reader_.check(holds); }

  [[nodiscard]] bool ok() const { return reader_.ok(); }
  [[nodiscard]] Bytes rest() const { return reader_.rest(); }

 private:
  ByteReader reader_;
};

template <class Message>
[[nodiscard]] std::vector<std::byte> encode(Message message) {
  Encoder encoder;
  transfer(encoder, message);
  return encoder.take();
}

/// Bytes after the message are ignored: that is where a later version adds to it.
template <class Message>
[[nodiscard]] std::optional<Message> decode(Bytes bytes) {
  Decoder decoder(bytes);
  Message message{};
  transfer(decoder, message);
  return decoder.ok() ? std::optional<Message>(std::move(message)) : std::nullopt;
}

}  // namespace throng::wire
