// What a Frame holds. A `handle` is the sender's index of an actor, and stands for it from its
// first record to its leave.
#pragma once

#include <cstdint>
#include <string>

#include "host/cluster/bus/letters.hpp"

namespace throng::cluster {

/// An actor enters, or more than its own fields has changed.
struct RecordItem {
  std::uint32_t handle = 0;
  bool jumped = false;
  wire::Bytes record{};  ///< From ActorWriter::write_public().
};

struct ChangeItem {
  std::uint32_t handle = 0;
  wire::Bytes fields{};  ///< For each: | index in the class's shape:n | value |
};

/// A To::viewers call that any stranger would get.
struct CallItem {
  std::uint32_t handle = 0;
  std::uint32_t subobject = 0;
  Packed packed{};
};

struct LeaveItem {
  enum class Fate : std::uint8_t { out_of_sight, destroyed, torn_off, handed_over };

  std::uint32_t handle = 0;
  Fate fate = Fate::out_of_sight;
  std::string heir{};  ///< The server that it is handed to.
};

/// A placed actor that clients must not take from their level.
struct GoneItem {
  std::uint64_t key = 0;
  std::string class_name{};  ///< Empty if it may matter at any distance.
  Vec3 site{};
};

template <class Stream>
void transfer(Stream& stream, RecordItem& item) {
  transfer_all(stream, item.handle, item.jumped, item.record);
}

template <class Stream>
void transfer(Stream& stream, ChangeItem& item) {
  transfer_all(stream, item.handle, item.fields);
}

template <class Stream>
void transfer(Stream& stream, CallItem& item) {
  transfer_all(stream, item.handle, item.subobject, item.packed);
}

template <class Stream>
void transfer(Stream& stream, LeaveItem& item) {
  transfer_all(stream, item.handle, item.fate, item.heir);
}

template <class Stream>
void transfer(Stream& stream, GoneItem& item) {
  transfer_all(stream, item.key, item.class_name, item.site.x, item.site.y, item.site.z);
}

template <class Item>
void add_item(wire::Encoder& run, Item item) {
  transfer(run, item);
}

/// Stops at the first that is malformed.
template <class Item, class Visit>
void for_each_item(const std::string& run, Visit visit) {
  for (wire::Decoder decoder(wire::as_bytes(run)); decoder.has_more();) {
    Item item;
    transfer(decoder, item);
    if (decoder.ok()) {
      visit(item);
    }
  }
}

}  // namespace throng::cluster
