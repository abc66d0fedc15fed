#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>

namespace throng::relevancy {

/// Random choices that a seed replays with any standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(engine_() % limit); }
  bool one_in(std::size_t times) { return below(times) == 0; }
  /// A whole number from `-limit` to `limit`.
  float within(std::uint32_t limit) {
    return static_cast<float>(below(2 * limit + 1)) - static_cast<float>(limit);
  }

  template <class Value>
  Value pick(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace throng::relevancy
