#include "engine/wire/transfer.hpp"

#include <algorithm>

namespace throng::wire {

// Out of line: inlined into every field of every format, it only makes the code larger.
void Encoder::append(Bytes bytes) {
  std::ranges::copy(bytes, extend(bytes.size()));
}

void Encoder::grow(std::size_t count) {
  constexpr std::size_t least = 64;
  buffer_.resize(std::max({size_ + count, 2 * buffer_.size(), least}));
}

}  // namespace throng::wire
