#include "host/cluster/bus/post.hpp"

#include <algorithm>

namespace throng::cluster {
namespace {

constexpr std::uint32_t envelope_version = 1;
/// A larger message would hold up NATS's other clients.
constexpr std::size_t max_envelope_bytes = std::size_t{256} * 1024;
constexpr std::size_t max_head_bytes = 128;

struct Envelope {
  std::uint32_t version = envelope_version;
  Sender from{};
  std::uint64_t letter = 0;
  std::uint64_t size = 0;  ///< Of the whole letter.
  std::uint64_t offset = 0;
  wire::Bytes piece{};
};

template <class Stream>
void transfer(Stream& stream, Envelope& one) {
  transfer_all(stream, one.version, one.from.store, one.from.epoch, one.letter, one.size,
               one.offset, one.piece);
  stream.check(one.version == envelope_version);
}

}  // namespace

Post::Post(Bus& bus, const std::string& world, Sender self)
    : bus_(bus), prefix_("throng." + world + '.'), self_(std::move(self)) {
  bus_.set_subscribed(prefix_ + "to." + self_.store, true);
  bus_.set_subscribed(prefix_ + "all", true);
}

void Post::publish(const std::string& subject, Letter letter) {
  const Bus::State state = bus_.state();
  if (!state.connected) {
    return;
  }
  const std::size_t room =
      std::clamp(state.max_payload, 2 * max_head_bytes, max_envelope_bytes) - max_head_bytes;
  const std::string bytes = write_letter(std::move(letter));
  Envelope envelope{.from = self_, .letter = ++letters_, .size = bytes.size()};
  for (; envelope.offset < bytes.size(); envelope.offset += room) {
    envelope.piece = wire::as_bytes(std::string_view(bytes).substr(envelope.offset, room));
    std::string message = encode_as_text(envelope);
    bytes_sent_ += message.size();
    bus_.publish(prefix_ + subject, std::move(message));
  }
}

std::optional<Post::Mail> Post::open(std::string_view message) {
  std::optional envelope = wire::decode<Envelope>(wire::as_bytes(message));
  if (!envelope || envelope->size > max_letter_bytes) {
    return std::nullopt;
  }
  std::string joined;
  std::string_view bytes = wire::as_text(envelope->piece);
  if (bytes.size() != envelope->size) {
    Partial& partial = partials_[envelope->from.store];
    if (envelope->offset == 0) {
      partial = {envelope->from.epoch, envelope->letter};
    }
    if (partial.epoch != envelope->from.epoch || partial.letter != envelope->letter ||
        partial.bytes.size() != envelope->offset ||
        partial.bytes.append(bytes).size() < envelope->size) {
      return std::nullopt;
    }
    joined = std::move(partials_.extract(envelope->from.store).mapped().bytes);
    bytes = joined;
  }
  std::optional letter = read_letter(bytes);
  return letter ? std::optional(Mail{std::move(envelope->from), std::move(*letter)}) : std::nullopt;
}

}  // namespace throng::cluster
