#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/server/saving/value_reader.hpp"

namespace throng::server {

/// Turns one batch of records into actors. Call hold_back() to learn which can be, then restore()
/// with those, and then problems().
class Restorer {
 public:
  static constexpr std::size_t not_held = ~std::size_t{0};

  /// What the records are. The ids in the last two are known throughout a cluster.
  enum class Source : std::uint8_t { save, hand_over, border };

  /// `owner` gets what a player owned. `clock_ms` is the time by the records' clock.
  Restorer(Saving& saving, const Owner& owner, std::uint64_t clock_ms, Source source = Source::save)
      : saving_(saving), values_(saving), owner_(owner), clock_ms_(clock_ms), source_(source) {}

  /// The class of this schema that has the shape's name and kind, if any.
  [[nodiscard]] std::optional<std::uint32_t> class_of(const Shape& shape, bool subobject = false);
  /// For each record, `not_held` or else the index of the record that holds it back: one whose
  /// class is gone or, with `placed_too`, a placed one. Each holds back itself, and all that it
  /// owns or is attached to it.
  [[nodiscard]] std::vector<std::size_t> hold_back(std::span<const SavedActor> actors,
                                                   bool placed_too);
  /// No actor that is here has one of their ids, unless it is a copy. Such a copy is given the
  /// record in place, so that clients keep it. If `placed` is given, it becomes the first.
  std::vector<ActorId> restore(std::span<const SavedActor* const> actors, ActorId placed = {});

  /// A line for each kind of thing that did not fit.
  [[nodiscard]] std::vector<std::string> problems() const;

 private:
  /// Finds or spawns the record's actor, and gives it its id.
  [[nodiscard]] ActorId take_place(const SavedActor& saved, ActorId placed);
  [[nodiscard]] ActorId spawn(const SavedActor& saved);
  /// Takes from a copy the links and subobjects that the record lacks.
  void strip(ActorIndex index, const SavedActor& saved);
  void apply_settings(ActorIndex index, const SavedActor& saved);
  void apply_values(ActorIndex index, const SavedActor& saved);
  void apply_links(ActorIndex index, const SavedActor& saved);
  /// Adds to `misfits_` the fields that do not fit.
  void read_object(const Shape& shape, wire::Bytes values, std::uint32_t key,
                   const schema::ClassLayout& layout, void* object, const SavedActor& saved);

  Saving& saving_;
  ValueReader values_;
  Owner owner_;
  std::uint64_t clock_ms_;
  Source source_;
  std::map<std::string_view, std::uint32_t> classes_;  ///< By name. Filled on first use.
  std::set<LastingId> incoming_;                 ///< Of the copies for which the batch has records.
  std::vector<Misfit> misfits_;                  ///< Of the actor in hand.
  std::map<std::string, std::size_t> problems_;  ///< With how often each came up.
};

}  // namespace throng::server
