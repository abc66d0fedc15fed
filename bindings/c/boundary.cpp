#include "bindings/c/boundary.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>

#include <throng/error.hpp>

namespace throng::capi {
namespace {

// In WebAssembly each pointer is followed by padding, so the layouts are the same there.
static_assert(sizeof(throng_login) == 40 && offsetof(throng_login, ticket) == 32,
              "the structs of throng.h are laid out for 64-bit systems");

constexpr std::uint64_t max_count = std::uint64_t{1} << 31U;
constexpr std::uint32_t min_struct_bytes = 16;
constexpr std::uint32_t max_struct_bytes = 4096;

class Failure : public Error {
 public:
  Failure(throng_status status, const std::string& problem) : Error(problem), status_(status) {}
  [[nodiscard]] throng_status status() const { return status_; }

 private:
  throng_status status_;
};

/// A plain array, so that it works when memory has run out, and needs no destructor after a DLL is
/// unloaded.
std::array<char, 1024>& last_error() {
  thread_local std::array<char, 1024> text{};
  return text;
}

throng_status set_last_error(std::string_view function, throng_status status,
                             std::string_view problem) {
  // The C++ API starts some of its texts with its own name for the function.
  if (const std::size_t colon = problem.find(": ");
      colon != std::string_view::npos && function.ends_with(problem.substr(0, colon))) {
    problem.remove_prefix(colon + 2);
  }
  std::array<char, 1024>& text = last_error();
  std::size_t size = 0;
  for (const std::string_view part : {function, std::string_view(": "), problem}) {
    size += part.copy(text.data() + size, text.size() - 1 - size);
  }
  text[size] = '\0';
  return status;
}

std::string describe(const char* kind, std::uint32_t slot, std::uint32_t generation) {
  return kind + (' ' + std::to_string(slot)) + " (generation " + std::to_string(generation) + ')';
}

}  // namespace

void fail(throng_status status, const std::string& problem) {
  throw Failure(status, problem);
}

throng_status report_exception(const char* function) noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return set_last_error(function, failure.status(), failure.what());
  } catch (const Error& error) {
    return set_last_error(function, THRONG_REFUSED, error.what());
  } catch (const std::bad_alloc&) {
    return set_last_error(function, THRONG_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return set_last_error(function, THRONG_INTERNAL, error.what());
  } catch (...) {
    return set_last_error(function, THRONG_INTERNAL, "an unknown exception");
  }
}

throng_status report(const char* function, Status status) noexcept {
  switch (status) {
    case Status::ok:
      return THRONG_OK;
    case Status::too_large:
      return set_last_error(function, THRONG_TOO_LARGE, "it is past the limit for one message");
    case Status::queue_full:
      return set_last_error(function, THRONG_QUEUE_FULL, "nothing more can be queued yet");
    case Status::gone:
      return set_last_error(function, THRONG_GONE, "the connection, player or actor is not there");
    case Status::not_owner:
      return set_last_error(function, THRONG_NOT_OWNER, "this client does not own the actor");
    case Status::unsupported:
      break;
  }
  return set_last_error(function, THRONG_UNSUPPORTED, "the server's schema does not have it");
}

void check_items(const void* items, std::uint64_t count, const char* name) {
  if (count >= max_count || (items == nullptr && count != 0)) {
    refuse(name + std::string(items == nullptr ? " is null, but its" : " is too long: its") +
           " length is " + std::to_string(count));
  }
}

std::uint32_t up_to(std::uint32_t most, std::uint32_t number, const char* name) {
  if (number > most) {
    refuse(name + (" must be from 0 to " + std::to_string(most)) + ", not " +
           std::to_string(number));
  }
  return number;
}

std::size_t size_of(const void* sized, const char* name) {
  std::uint32_t size = 0;
  std::memcpy(&size, &need(static_cast<const std::byte*>(sized), name), sizeof size);
  // No struct is shorter than the minimum, which catches a caller who passes the size of a pointer.
  if (size < min_struct_bytes || size % sizeof(void*) != 0 || size > max_struct_bytes) {
    refuse(name + (".struct_size is " + std::to_string(size)) + "; set it to the struct's size");
  }
  return size;
}

void read_sized(const void* theirs, std::span<std::byte> ours, const char* name) {
  const std::span given(static_cast<const std::byte*>(theirs), size_of(theirs, name));
  const std::size_t shared = std::min(given.size(), ours.size());
  if (std::ranges::any_of(given.subspan(shared), [](std::byte b) { return b != std::byte{}; })) {
    fail_as_newer(name);
  }
  std::memcpy(ours.data(), given.data(), shared);
}

void write_sized(std::span<const std::byte> ours, void* theirs, std::size_t size) {
  constexpr std::size_t kept = sizeof(std::uint32_t);
  const std::size_t shared = std::min(size, ours.size());
  std::memcpy(static_cast<std::byte*>(theirs) + kept, ours.data() + kept, shared - kept);
  std::memset(static_cast<std::byte*>(theirs) + shared, 0, size - shared);
}

void fail_as_newer(const char* name) {
  fail(THRONG_UNSUPPORTED,
       name + std::string(" sets a member that Throng " THRONG_VERSION
                          " does not know; clear the struct first, or upgrade"));
}

ActorId whole_actor(throng_actor actor) {
  if (actor.subobject != 0) {
    refuse("this takes an actor, not a subobject");
  }
  return from_c(actor).actor;
}

void fail_as_gone(throng_actor actor) {
  const std::string part =
      actor.subobject == 0 ? "" : "subobject " + std::to_string(actor.subobject) + " of ";
  fail(THRONG_GONE, part + describe("actor", actor.slot, actor.generation) + " is not here");
}

void fail_as_gone(throng_player player) {
  fail(THRONG_GONE, describe("player", player.slot, player.generation) + " is not here");
}

}  // namespace throng::capi

const char* throng_last_error() {
  return throng::capi::last_error().data();
}

const char* throng_version() {
  return THRONG_VERSION;
}
