#include "engine/link/crypto/crypto.hpp"

#include <throng/error.hpp>

#include "engine/link/crypto/sodium.hpp"

namespace throng::link {

void start_crypto() {
  if (sodium_init() < 0) {
    throw Error("libsodium could not start: the system gives it no randomness");
  }
}

Digest sha256(std::initializer_list<Bytes> parts) {
  crypto_hash_sha256_state state;
  crypto_hash_sha256_init(&state);
  for (const Bytes part : parts) {
    crypto_hash_sha256_update(&state, in(part), part.size());
  }
  Digest digest{};
  crypto_hash_sha256_final(&state, out(digest));
  return digest;
}

Digest hmac_sha256(const Key& key, std::initializer_list<Bytes> parts) {
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, in(key), key.size());
  for (const Bytes part : parts) {
    crypto_auth_hmacsha256_update(&state, in(part), part.size());
  }
  Digest digest{};
  crypto_auth_hmacsha256_final(&state, out(digest));
  return digest;
}

Mac short_mac(const Key& key, std::initializer_list<Bytes> parts) {
  Mac mac{};
  crypto_generichash_state state;
  crypto_generichash_init(&state, in(key), key.size(), mac.size());
  for (const Bytes part : parts) {
    crypto_generichash_update(&state, in(part), part.size());
  }
  crypto_generichash_final(&state, out(mac), mac.size());
  return mac;
}

bool same_mac(const Mac& left, const Mac& right) {
  return crypto_verify_16(in(left), in(right)) == 0;
}

std::uint64_t fingerprint(Bytes bytes) {
  const Digest digest = sha256({bytes});
  return wire::ByteReader(digest).fixed(8);
}

std::uint64_t checksum(Bytes bytes) {
  constexpr std::array<unsigned char, crypto_shorthash_KEYBYTES> key{};
  std::array<std::byte, crypto_shorthash_BYTES> sum{};
  crypto_shorthash(out(sum), bytes.empty() ? key.data() : in(bytes), bytes.size(), key.data());
  return wire::ByteReader(sum).fixed(sum.size());
}

Key x25519_public(const Key& secret) {
  Key key{};
  crypto_scalarmult_base(out(key), in(secret));
  return key;
}

std::optional<Key> x25519(const Key& secret, const Key& peer) {
  Key shared{};
  if (crypto_scalarmult(out(shared), in(secret), in(peer)) != 0) {
    return std::nullopt;
  }
  return shared;
}

Nonce counter_nonce(std::uint64_t counter) {
  Nonce nonce{};
  std::memcpy(nonce.data() + 4, &counter, sizeof counter);
  return nonce;
}

void seal(const Key& key, const Nonce& nonce, Bytes associated, std::span<std::byte> text) {
  crypto_aead_chacha20poly1305_ietf_encrypt(out(text), nullptr, in(text), text.size() - tag_bytes,
                                            in(associated), associated.size(), nullptr, in(nonce),
                                            in(key));
}

bool open(const Key& key, const Nonce& nonce, Bytes associated, std::span<std::byte> text) {
  return text.size() >= tag_bytes &&
         crypto_aead_chacha20poly1305_ietf_decrypt(out(text), nullptr, nullptr, in(text),
                                                   text.size(), in(associated), associated.size(),
                                                   in(nonce), in(key)) == 0;
}

void wipe(std::span<std::byte> secret) {
  sodium_memzero(secret.data(), secret.size());
}

Random::Random(std::optional<std::uint64_t> seed) : seed_(seed) {
  start_crypto();
}

void Random::fill(std::span<std::byte> bytes) {
  if (!seed_) {
    randombytes_buf(bytes.data(), bytes.size());
    return;
  }
  const std::array<std::uint64_t, randombytes_SEEDBYTES / 8> state{*seed_, draws_++};
  randombytes_buf_deterministic(bytes.data(), bytes.size(), in(std::as_bytes(std::span(state))));
}

Random Random::fork() {
  return seed_ ? Random(next<std::uint64_t>()) : Random();
}

}  // namespace throng::link
