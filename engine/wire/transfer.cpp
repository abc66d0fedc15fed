#include "engine/wire/transfer.hpp"

namespace throng::wire {

// Out of line: inlined into every field of every format, it only makes the code larger.
void Encoder::append(Bytes bytes) {
  bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
}

}  // namespace throng::wire
