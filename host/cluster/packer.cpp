#include "host/cluster/packer.hpp"

#include <algorithm>

#include "engine/server/saving/value_reader.hpp"

namespace throng::cluster {

Packed Packer::pack(const schema::CallLayout& call, const void* arguments) {
  std::string& shape = shapes_[&call];
  if (shape.empty()) {
    shape = wire::as_text(saving_.shapes.find(saving_.shapes.add(server::shape_of(call)))->bytes);
  }
  wire::Encoder values;
  writer_.write(call.arguments, arguments, values);
  return {shape, std::string(wire::as_text(values.bytes()))};
}

std::optional<Packer::Unpacked> Packer::unpack(std::span<const schema::CallLayout> calls,
                                               const Packed& packed) {
  const std::optional key = saving_.shapes.add(wire::as_bytes(packed.shape));
  if (!key) {
    return std::nullopt;
  }
  const server::Shape& shape = saving_.shapes[*key];
  const auto call = std::ranges::find(calls, shape.name, &schema::CallLayout::name);
  if (call == calls.end() || !server::holds_one_value(shape, wire::as_bytes(packed.values))) {
    return std::nullopt;
  }
  Unpacked unpacked{static_cast<std::uint32_t>(call - calls.begin()), schema::Object(call->object)};
  wire::ByteReader reader(wire::as_bytes(packed.values));
  server::ValueReader(saving_, server::ValueReader::Absent::null)
      .read(shape, reader, call->arguments, unpacked.arguments.get());
  return unpacked;
}

}  // namespace throng::cluster
