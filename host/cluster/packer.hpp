#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "engine/schema/object.hpp"
#include "engine/server/saving/value_writer.hpp"
#include "host/cluster/bus/letters.hpp"

namespace throng::cluster {

/// Turns the arguments of calls and messages into bytes for another server, and back. They are
/// matched by name, and their references by id, so the two builds may differ.
class Packer {
 public:
  struct Unpacked {
    std::uint32_t index = 0;  ///< In the list that unpack() was given.
    schema::Object arguments{};
  };

  explicit Packer(server::Saving& saving) : saving_(saving), writer_(saving, server::Naming::any) {}

  [[nodiscard]] Packed pack(const schema::CallLayout& call, const void* arguments);
  /// Nothing if it is malformed, or is none of `calls`.
  [[nodiscard]] std::optional<Unpacked> unpack(std::span<const schema::CallLayout> calls,
                                               const Packed& packed);

 private:
  server::Saving& saving_;
  server::ValueWriter writer_;
  std::map<const schema::CallLayout*, std::string> shapes_;
};

}  // namespace throng::cluster
