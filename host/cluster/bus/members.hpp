// Describes a format of the cluster by its members alone: a number is a varint, a flag or an enum a
// byte, text and lists have their size in front, and a struct has a transfer() of its own.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

#include <throng/types.hpp>

#include "engine/wire/transfer.hpp"

namespace throng::cluster {

// NOLINTBEGIN(misc-no-recursion): only as deep as the members' types.
template <class Stream, class T>
void transfer_one(Stream& stream, T& member) {
  constexpr std::size_t no_limit = std::numeric_limits<std::uint32_t>::max();
  if constexpr (std::is_same_v<T, bool> || std::is_enum_v<T> || std::is_floating_point_v<T>) {
    stream.fixed(member);
  } else if constexpr (std::is_integral_v<T>) {
    stream.varint(member);
  } else if constexpr (std::is_same_v<T, std::string>) {
    stream.text(member, no_limit);
  } else if constexpr (std::is_same_v<T, wire::Bytes>) {
    stream.view(member);
  } else if constexpr (std::is_same_v<T, LastingId>) {
    stream.fixed(member.high);
    stream.fixed(member.low);
  } else if constexpr (requires { member.emplace_back(); }) {
    stream.list(member, no_limit, [&](auto& item) { transfer_one(stream, item); });
  } else {
    transfer(stream, member);
  }
}

template <class Stream, class... Members>
void transfer_all(Stream& stream, Members&... members) {
  (transfer_one(stream, members), ...);
}
// NOLINTEND(misc-no-recursion)

template <class T>
[[nodiscard]] std::string encode_as_text(T value) {
  return std::string(wire::as_text(wire::encode(std::move(value))));
}

}  // namespace throng::cluster
