// Bit-packed reading and writing, lowest bit first.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "engine/wire/bytes.hpp"

namespace throng::wire {

/// The most bits that one store or load can move from any bit position.
inline constexpr unsigned word_bits = 56;
/// What a BitWriter may overwrite after the last byte that it fills.
inline constexpr std::size_t slack_bytes = 8;

constexpr std::uint64_t low_bits(std::uint64_t value, unsigned count) {
  return count >= 64 ? value : value & ((std::uint64_t{1} << count) - 1);
}

constexpr unsigned bit_width(std::uint64_t value) {
  return static_cast<unsigned>(std::bit_width(value));
}

constexpr std::size_t bytes_for(std::size_t bits) {
  return (bits + 7) / 8;
}

constexpr std::uint64_t zigzag(std::int64_t value) {
  return (static_cast<std::uint64_t>(value) << 1U) ^ (value < 0 ? ~std::uint64_t{0} : 0);
}

constexpr std::int64_t unzigzag(std::uint64_t value) {
  return static_cast<std::int64_t>((value >> 1U) ^ (0 - (value & 1U)));
}

/// Up to 56 bits, ready to write.
struct Code {
  std::uint64_t value = 0;
  unsigned size = 0;
};

/// The Elias gamma code of `value + 1`: N zeros, a one, and N more bits. For values below 2^27.
constexpr Code gamma(std::uint32_t value) {
  const std::uint64_t shifted = std::uint64_t{value} + 1;
  const unsigned zeros = bit_width(shifted >> 1U);
  return {.value = ((low_bits(shifted, zeros) << 1U) | 1U) << zeros, .size = (2 * zeros) + 1};
}

/// Reads a peer's bits. A read past the end gives zeros and fails the reader for good, so one check
/// of ok() serves many reads.
class BitReader {
 public:
  BitReader() = default;
  explicit BitReader(Bytes bytes) : bytes_(bytes) {}

  /// Up to 64 bits.
  std::uint64_t read(unsigned count) {
    if (count > word_bits) [[unlikely]] {
      const std::uint64_t low = take(32);
      return low | (take(count - 32) << 32U);
    }
    return take(count);
  }

  bool flag() { return take(1) != 0; }

  std::uint32_t gamma() {
    const auto zeros = static_cast<unsigned>(std::countr_zero(peek()));
    if (!check(zeros <= 27)) {
      return 0;
    }
    const std::uint64_t tail = take((2 * zeros) + 1) >> (zeros + 1);
    return static_cast<std::uint32_t>(((std::uint64_t{1} << zeros) | tail) - 1);
  }

  /// Undoes BitBuffer::number().
  std::uint64_t number() {
    const std::uint32_t nibbles = gamma();
    return check(nibbles <= 16) ? read(4 * nibbles) : 0;
  }

  void skip(std::size_t count) {
    if (check(count <= remaining())) {
      position_ += count;
    }
  }

  /// Fails the reader if `holds` is false. Returns `holds`.
  bool check(bool holds) {
    if (!holds) [[unlikely]] {
      position_ = (bytes_.size() * 8) + 1;
    }
    return holds;
  }

  [[nodiscard]] bool ok() const { return position_ <= bytes_.size() * 8; }
  [[nodiscard]] std::size_t position() const { return position_; }
  [[nodiscard]] std::size_t remaining() const { return ok() ? (bytes_.size() * 8) - position_ : 0; }

  /// At least the next 57 bits, without taking them.
  [[nodiscard]] std::uint64_t peek() const {
    const std::size_t first = position_ / 8;
    std::uint64_t word = 0;
    if (first + sizeof word <= bytes_.size()) [[likely]] {
      std::memcpy(&word, bytes_.data() + first, sizeof word);
    } else {
      for (std::size_t index = bytes_.size(); index > first; --index) {
        word = (word << 8U) | std::to_integer<std::uint64_t>(bytes_[index - 1]);
      }
    }
    return word >> (position_ % 8);
  }

  /// Takes bits that peek() has given. Going past the end fails the reader.
  void advance(unsigned count) { position_ += count; }
  /// Goes to where a copy of this reader stands, and fails if that has.
  void catch_up(const BitReader& copy) { position_ = copy.position_; }

 private:
  std::uint64_t take(unsigned count) {
    const std::uint64_t value = peek() & ((std::uint64_t{1} << count) - 1);
    position_ += count;
    return value;
  }

  Bytes bytes_;
  std::size_t position_ = 0;
};

/// Writes bits with no bounds check. The caller provides room for all of them, plus `slack_bytes`.
class BitWriter {
 public:
  explicit BitWriter(std::byte* start) : start_(start), next_(start) {}

  /// `code.value` has no bit set beyond `code.size`.
  void write(Code code) {
    pending_ |= code.value << pending_size_;
    pending_size_ += code.size;
    std::memcpy(next_, &pending_, sizeof pending_);
    next_ += pending_size_ / 8;
    pending_ >>= pending_size_ & ~7U;
    pending_size_ &= 7U;
  }

  [[nodiscard]] std::size_t size() const {
    return (static_cast<std::size_t>(next_ - start_) * 8) + pending_size_;
  }
  /// While the writer is_before() this, any Code fits within the first `room_bits`.
  [[nodiscard]] const std::byte* limit_for_words(std::size_t room_bits) const {
    return start_ + (std::max(room_bits / 8, slack_bytes) - slack_bytes);
  }
  [[nodiscard]] bool is_before(const std::byte* limit) const { return next_ < limit; }

 private:
  std::byte* start_;
  std::byte* next_;
  std::uint64_t pending_ = 0;
  unsigned pending_size_ = 0;
};

/// Copies the next `count` bits of `source`, which must have that many left.
template <class Writer>
void copy_bits(BitReader source, std::size_t count, Writer& writer) {
  while (count != 0) {
    const auto size = static_cast<unsigned>(std::min<std::size_t>(count, word_bits));
    writer.write({.value = source.read(size), .size = size});
    count -= size;
  }
}

/// A string of bits that grows as it is written. Clearing it keeps its memory.
class BitBuffer {
 public:
  void write(Code code) {
    const std::size_t first = size_ / 8;
    if (first + slack_bytes > bytes_.size()) [[unlikely]] {
      bytes_.resize((2 * first) + (2 * slack_bytes));
    }
    const auto used = static_cast<unsigned>(size_ % 8);
    const std::uint64_t word =
        low_bits(std::to_integer<std::uint64_t>(bytes_[first]), used) | (code.value << used);
    std::memcpy(bytes_.data() + first, &word, sizeof word);
    size_ += code.size;
  }

  /// The low `count` bits of `value`, up to 64.
  void write(std::uint64_t value, unsigned count) {
    if (count > word_bits) [[unlikely]] {
      write({.value = low_bits(value, 32), .size = 32});
      value >>= 32U;
      count -= 32;
    }
    write({.value = low_bits(value, count), .size = count});
  }

  void flag(bool value) { write({.value = value ? 1U : 0U, .size = 1}); }

  /// Any 64-bit value, shorter when small: the gamma code of its length in nibbles, then the
  /// nibbles.
  void number(std::uint64_t value) {
    const unsigned nibbles = (bit_width(value) + 3) / 4;
    write(gamma(nibbles));
    write(value, 4 * nibbles);
  }

  void append(const BitBuffer& other) { copy_bits(other.reader(), other.size(), *this); }

  /// Forgets all but the first `size` bits.
  void truncate(std::size_t size) {
    size_ = size;
    if (size % 8 != 0) {
      write({});
    }
  }
  void clear() { size_ = 0; }
  /// Makes room for the most that `other` has held.
  void reserve_like(const BitBuffer& other) {
    if (bytes_.size() < other.bytes_.size()) {
      bytes_.resize(other.bytes_.size());
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  /// Padded with zeros to a whole byte.
  [[nodiscard]] Bytes bytes() const { return {bytes_.data(), bytes_for(size_)}; }
  [[nodiscard]] BitReader reader(std::size_t from = 0) const {
    BitReader reader(bytes());
    reader.skip(from);
    return reader;
  }

  friend bool operator==(const BitBuffer& left, const BitBuffer& right) {
    return left.size_ == right.size_ && as_text(left.bytes()) == as_text(right.bytes());
  }

 private:
  std::vector<std::byte> bytes_;
  std::size_t size_ = 0;
};

}  // namespace throng::wire
