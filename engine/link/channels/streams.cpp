#include "engine/link/channels/streams.hpp"

#include <algorithm>
#include <array>

#include "engine/wire/sequence.hpp"

namespace throng::link {
namespace {

/// Keeps every offset in flight well within what its low bits can tell apart.
constexpr std::uint64_t max_in_flight_bytes = std::uint64_t{1} << (offset_bits - 2);
constexpr std::size_t max_gaps = 1024;

}  // namespace

void SendStream::reset(std::uint64_t offset, Window& window) {
  window.used -= static_cast<std::size_t>(reserved_ - first_);
  first_ = acked_ = sent_ = reserved_ = offset;
  queue_.clear();
  acked_beyond_.clear();
  lost_.clear();
}

void SendStream::push(wire::Bytes message, bool final) {
  std::array<std::byte, wire::max_varint_bytes> buffer{};
  wire::ByteWriter prefix(buffer);
  prefix.varint(message_prefix(message.size(), final));
  queue_.push(prefix.written());
  queue_.push(message);
}

std::size_t SendStream::message_bytes_at(std::uint64_t offset) const {
  const std::uint64_t prefix = wire::ByteReader(bytes({.begin = offset, .end = end()})).varint();
  return wire::varint_bytes(prefix) + static_cast<std::size_t>(prefix / 2);
}

wire::Interval SendStream::take(std::size_t max_bytes, Window& window) {
  if (!lost_.empty()) {
    wire::Interval bunch = lost_.ranges().front();
    bunch.end = std::min(bunch.end, bunch.begin + max_bytes);
    lost_.erase_below(bunch.end);
    return bunch;
  }
  const std::uint64_t wanted = std::min({end(), sent_ + max_bytes, acked_ + max_in_flight_bytes});
  while (reserved_ < wanted) {
    const std::size_t size = message_bytes_at(reserved_);
    if (!window.fits(size)) {
      break;
    }
    window.used += size;
    reserved_ += size;
  }
  const wire::Interval bunch{.begin = sent_, .end = std::min(wanted, reserved_)};
  sent_ = bunch.end;
  return bunch;
}

wire::Bytes SendStream::bytes(wire::Interval bunch) const {
  return queue_.bytes().subspan(static_cast<std::size_t>(bunch.begin - first_),
                                static_cast<std::size_t>(bunch.size()));
}

void SendStream::on_delivered(wire::Interval bunch, Window& window) {
  if (bunch.end <= acked_) {
    return;
  }
  if (bunch.begin > acked_) {
    acked_beyond_.insert(bunch);
    return;
  }
  acked_beyond_.erase_below(bunch.end);
  acked_ = acked_beyond_.absorb(bunch.end);
  lost_.erase_below(acked_);
  std::uint64_t done = acked_ == end() ? acked_ : first_;
  while (done < acked_ && done + message_bytes_at(done) <= acked_) {
    done += message_bytes_at(done);
  }
  const auto size = static_cast<std::size_t>(done - first_);
  window.used -= size;
  queue_.pop(size);
  first_ = done;
}

std::size_t SendStream::unsent_bytes() const {
  std::uint64_t total = end() - sent_;
  for (const wire::Interval& range : lost_.ranges()) {
    total += range.size();
  }
  return static_cast<std::size_t>(total);
}

void ReceiveStream::reset(std::uint64_t offset, Window& window) {
  window.used -= queue_.size();
  first_ = whole_until_ = offset;
  queue_.clear();
  beyond_.clear();
}

bool ReceiveStream::store(std::uint64_t low_offset, wire::Bytes bunch, Window& window) {
  std::uint64_t begin = wire::expand_counter(low_offset, offset_bits, whole_until_);
  const std::uint64_t end = begin + bunch.size();
  if (end <= whole_until_) {
    return true;
  }
  begin = std::max(begin, whole_until_);
  const auto size = static_cast<std::size_t>(end - first_);
  const std::size_t growth = size - std::min(size, queue_.size());
  if (!window.fits(growth) || (begin != whole_until_ && beyond_.ranges().size() >= max_gaps)) {
    return false;
  }
  window.used += growth;
  queue_.extend_to(size);
  std::ranges::copy(bunch.last(static_cast<std::size_t>(end - begin)),
                    queue_.bytes().subspan(static_cast<std::size_t>(begin - first_)).begin());
  if (begin == whole_until_) {
    beyond_.erase_below(end);
    whole_until_ = beyond_.absorb(end);
  } else {
    beyond_.insert({.begin = begin, .end = end});
  }
  return true;
}

std::optional<StreamMessage> ReceiveStream::front(std::size_t max_bytes, bool& broken) const {
  const auto whole = static_cast<std::size_t>(whole_until_ - first_);
  wire::ByteReader reader(queue_.bytes().first(whole));
  const std::uint64_t prefix = reader.varint();
  if (reader.ok() ? prefix / 2 > max_bytes : whole >= wire::max_varint_bytes) {
    broken = true;
    return std::nullopt;
  }
  const StreamMessage message{.bytes = reader.raw(prefix / 2), .final = prefix % 2 != 0};
  return reader.ok() ? std::optional(message) : std::nullopt;
}

void ReceiveStream::pop(const StreamMessage& message, Window& window) {
  const auto size =
      static_cast<std::size_t>(message.bytes.data() - queue_.bytes().data()) + message.bytes.size();
  window.used -= size;
  queue_.pop(size);
  first_ += size;
}

}  // namespace throng::link
