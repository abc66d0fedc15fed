// What every function of the C API does at its edge: checks pointers, and turns failures into a
// status and a text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include <throng/throng.h>
#include <throng/types.hpp>

namespace throng::capi {

/// Throws. The enclosing guard() returns `status`, and makes `problem` the last error.
[[noreturn]] void fail(throng_status status, const std::string& problem);
[[noreturn]] inline void refuse(const std::string& problem) {
  fail(THRONG_REFUSED, problem);
}

/// Sets the last error from the current exception, and returns its status. Call it in a catch
/// block.
throng_status report_exception(const char* function) noexcept;
/// Converts `status`, and sets the last error unless it is Status::ok.
throng_status report(const char* function, Status status) noexcept;

/// Runs a function's body, which returns nothing, a Status, or a throng_status that is no error.
template <class Body>
throng_status guard(const char* function, const Body& body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return THRONG_OK;
    } else if constexpr (std::is_same_v<decltype(body()), Status>) {
      return report(function, body());
    } else {
      return body();
    }
  } catch (...) {
    return report_exception(function);
  }
}

template <class T>
T& need(T* pointer, const char* name) {
  if (pointer == nullptr) {
    refuse(std::string(name) + " is null");
  }
  return *pointer;
}

/// Refuses null with a count above 0, and a count that no memory could hold.
void check_items(const void* items, std::uint64_t count, const char* name);

template <class T>
std::span<const T> items_of(const T* items, std::uint64_t count, const char* name) {
  check_items(static_cast<const void*>(items), count, name);
  return {items, static_cast<std::size_t>(count)};
}
inline std::span<const std::byte> bytes_of(const void* data, std::uint64_t size, const char* name) {
  return items_of(static_cast<const std::byte*>(data), size, name);
}
inline std::string text_of(throng_bytes bytes, const char* name) {
  const std::span letters = items_of(bytes.data, bytes.size, name);
  return {letters.begin(), letters.end()};
}
inline std::string_view text_of(const char* text, const char* name) {
  return &need(text, name);
}
inline std::string_view text_or_empty(const char* text) {
  return text == nullptr ? "" : text;
}

/// Refuses a number above `most`.
std::uint32_t up_to(std::uint32_t most, std::uint32_t number, const char* name);

/// For a C enumeration whose numbers are those of the C++ one, and for other small numbers.
template <class Small>
Small up_to(Small most, std::uint32_t number, const char* name) {
  return static_cast<Small>(up_to(static_cast<std::uint32_t>(most), number, name));
}

inline std::uint8_t audience_number(std::uint32_t number) {
  return up_to(std::uint8_t{7}, number, "the audience's number");
}

/// Zero stands for a default.
template <class T>
T given_or(T given, T usual) {
  return given == T{} ? usual : given;
}

inline std::optional<double> unless_zero(double given) {
  return given == 0 ? std::nullopt : std::optional(given);
}

// Structs that begin with `struct_size`. The caller's may be older and shorter than the library's,
// or newer and longer.

/// The checked `struct_size`.
std::size_t size_of(const void* sized, const char* name);
void read_sized(const void* theirs, std::span<std::byte> ours, const char* name);
void write_sized(std::span<const std::byte> ours, void* theirs, std::size_t size);
[[noreturn]] void fail_as_newer(const char* name);

/// Copies the caller's struct. Members that an older struct lacks are zero, as are all for a null
/// pointer. A newer struct is refused if it sets a member that this version does not know.
template <class Sized>
Sized take(const Sized* given, const char* name) {
  Sized ours{};
  if (given != nullptr) {
    read_sized(given, std::as_writable_bytes(std::span(&ours, 1)), name);
  }
  if constexpr (requires { ours.reserved; }) {
    if (ours.reserved != 0) {
      fail_as_newer(name);
    }
  }
  return ours;
}

/// A caller's struct to fill. The constructor checks its size, so that a poll with a bad struct
/// consumes no event.
template <class Sized>
class OutStruct {
 public:
  OutStruct(Sized* theirs, const char* name) : theirs_(theirs), size_(size_of(theirs, name)) {}
  void give(const Sized& ours) const {
    write_sized(std::as_bytes(std::span(&ours, 1)), theirs_, size_);
  }

 private:
  Sized* theirs_;
  std::size_t size_;
};

// Ids and small values.

inline SubobjectId from_c(throng_actor actor) {
  return {.actor = {.slot = actor.slot, .generation = actor.generation}, .key = actor.subobject};
}
inline PlayerId from_c(throng_player player) {
  return {.slot = player.slot, .generation = player.generation};
}
inline Vec3 from_c(throng_vec3 vector) {
  return {.x = vector.x, .y = vector.y, .z = vector.z};
}
/// Refuses a subobject.
ActorId whole_actor(throng_actor actor);

inline throng_actor to_c(ActorId actor, std::uint32_t subobject = 0) {
  return {.slot = actor.slot, .generation = actor.generation, .subobject = subobject};
}
inline throng_actor to_c(SubobjectId part) {
  return to_c(part.actor, part.key);
}
inline throng_player to_c(PlayerId player) {
  return {.slot = player.slot, .generation = player.generation};
}
inline throng_vec3 to_c(Vec3 vector) {
  return {.x = vector.x, .y = vector.y, .z = vector.z};
}
inline throng_pose to_c(const Pose& pose) {
  const auto [x, y, z, w] = pose.rotation;
  return {.position = to_c(pose.position), .rotation = {.x = x, .y = y, .z = z, .w = w}};
}

/// THRONG_NOTHING if there is no pose.
inline throng_status give(const std::optional<Pose>& pose, throng_pose& out) {
  if (pose) {
    out = to_c(*pose);
  }
  return pose ? THRONG_OK : THRONG_NOTHING;
}

[[noreturn]] void fail_as_gone(throng_actor actor);
[[noreturn]] void fail_as_gone(throng_player player);

}  // namespace throng::capi
