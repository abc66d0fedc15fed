// The primitives that the link uses. All of them are libsodium's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

#include "engine/wire/bytes.hpp"

namespace throng::link {

using wire::Bytes;
using Key = std::array<std::byte, 32>;
using Digest = std::array<std::byte, 32>;
using Nonce = std::array<std::byte, 12>;
using Mac = std::array<std::byte, 16>;

inline constexpr std::size_t tag_bytes = 16;

/// Throws Error if libsodium cannot start. Cheap after the first call.
void start_crypto();

/// sha256(), hmac_sha256() and short_mac() hash the concatenation of `parts`.
[[nodiscard]] Digest sha256(std::initializer_list<Bytes> parts);
[[nodiscard]] Digest hmac_sha256(const Key& key, std::initializer_list<Bytes> parts);
/// Keyed BLAKE2b.
[[nodiscard]] Mac short_mac(const Key& key, std::initializer_list<Bytes> parts);
/// In constant time.
[[nodiscard]] bool same_mac(const Mac& left, const Mac& right);
/// The first eight bytes of the SHA-256, as a little-endian number.
[[nodiscard]] std::uint64_t fingerprint(Bytes bytes);
/// SipHash-2-4 under a key of zeros: quick, and for finding damage, not forgery.
[[nodiscard]] std::uint64_t checksum(Bytes bytes);

[[nodiscard]] Key x25519_public(const Key& secret);
/// Nothing if the peer's key has low order.
[[nodiscard]] std::optional<Key> x25519(const Key& secret, const Key& peer);

/// Four zero bytes, then the counter.
[[nodiscard]] Nonce counter_nonce(std::uint64_t counter);
/// ChaCha20-Poly1305 in place. The last `tag_bytes` of `text` are for the tag.
void seal(const Key& key, const Nonce& nonce, Bytes associated, std::span<std::byte> text);
[[nodiscard]] bool open(const Key& key, const Nonce& nonce, Bytes associated,
                        std::span<std::byte> text);

void wipe(std::span<std::byte> secret);

/// The system's randomness, or for a simulation a stream that its seed repeats.
class Random {
 public:
  explicit Random(std::optional<std::uint64_t> seed = {});

  void fill(std::span<std::byte> bytes);

  template <class T>
  [[nodiscard]] T next() {
    T value{};
    fill(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  /// An independent source of the same kind.
  [[nodiscard]] Random fork();

 private:
  std::optional<std::uint64_t> seed_;
  std::uint64_t draws_ = 0;
};

}  // namespace throng::link
