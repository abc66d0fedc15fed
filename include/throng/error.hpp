#pragma once

#include <stdexcept>

namespace throng {

/// Misuse of the API, or a failure to start. The message is one line that names the cause.
/// Nothing that a peer sends causes one, and the call that throws has changed nothing.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace throng
