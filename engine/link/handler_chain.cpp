#include "engine/link/handler_chain.hpp"

#include <algorithm>
#include <string>

#include <throng/error.hpp>

namespace throng::link {
namespace {

template <class Iterator, class Step>
std::optional<std::size_t> run(Iterator first, const Iterator& last, std::size_t size,
                               std::size_t limit, Step step) {
  try {
    for (; first != last; ++first) {
      const std::optional<std::size_t> next = step(**first, size);
      if (!next || *next > limit) {
        return std::nullopt;
      }
      size = *next;
    }
    return size;
  } catch (...) {
    return std::nullopt;
  }
}

}  // namespace

HandlerChain::HandlerChain(const PacketHandlerFactory& factory) {
  if (factory) {
    handlers_ = factory();
  }
  for (const auto& handler : handlers_) {
    if (!handler) {
      throw Error("packet_handlers returned a null handler");
    }
    reserved_bytes_ += std::min(handler->reserved_bytes(), max_reserved_bytes + 1);
  }
  if (reserved_bytes_ > max_reserved_bytes) {
    throw Error("packet_handlers may reserve at most " + std::to_string(max_reserved_bytes) +
                " bytes in all");
  }
}

std::optional<std::size_t> HandlerChain::outgoing(std::span<std::byte> buffer, std::size_t size) {
  return run(handlers_.begin(), handlers_.end(), size,
             std::min(buffer.size(), size + reserved_bytes_),
             [&](PacketHandler& handler, std::size_t in) { return handler.outgoing(buffer, in); });
}

std::optional<std::size_t> HandlerChain::incoming(std::span<std::byte> buffer, std::size_t size) {
  return run(handlers_.rbegin(), handlers_.rend(), size, buffer.size(),
             [&](PacketHandler& handler, std::size_t in) { return handler.incoming(buffer, in); });
}

}  // namespace throng::link
