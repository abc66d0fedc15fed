#pragma once

#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include <throng/error.hpp>

namespace throng::io {

/// Throws Error in place of the standard library's bare "Resource temporarily unavailable".
template <class Body>
[[nodiscard]] std::thread start_thread(Body body) {
  try {
    return std::thread(std::move(body));
  } catch (const std::system_error& error) {
    throw Error("cannot start a thread (" + error.code().message() +
                "); raise the limit on processes with `ulimit -u`");
  }
}

}  // namespace throng::io
