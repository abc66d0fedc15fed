#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/function_ref.hpp"
#include "relevancy/graph.hpp"

namespace throng::server {

/// The keys of the present level's placed actors. Clients have those actors from their own copy of
/// the level, so each client must be told which of them are gone, and which are back.
///
/// The gone ones are kept in coarse cells. A client subscribes to each cell that it comes near, and
/// from then on hears of every change in it.
class PlacedActors {
  struct Cell;

 public:
  /// As a class: the actor may matter at any distance.
  static constexpr std::uint32_t any_class = ~std::uint32_t{0};

  /// Where the level has an actor.
  struct Site {
    Vec3 position{};
    std::uint32_t space = 0;
    std::uint32_t class_index = any_class;
    bool is_saved = true;  ///< Whether a store keeps that it is gone. Not so for another server's.
  };

  struct Change {
    std::uint64_t key = 0;
    bool gone = false;
    bool is_saved = true;   ///< See Site.
    bool is_first = false;  ///< Of its cell.
    const Cell* cell = nullptr;
  };

  /// One connection's. It must be passed to tell() in every tick.
  struct Subscriptions {
    std::unordered_set<const Cell*> cells{};
    relevancy::Viewer scanned{};  ///< Its viewpoints and spaces, when cells were last looked for.
    bool must_scan = true;
  };

  explicit PlacedActors(const relevancy::Graph& graph) : graph_(graph) {}

  /// For a key that is new or gone.
  void add(std::uint64_t key, const Site& site);
  /// For a key that was added. `anywhere`: the actor was seen from further than its class is.
  void on_destroyed(std::uint64_t key, bool anywhere = false);
  /// For an actor that was destroyed before it could be spawned here. Does nothing if the key is
  /// known.
  void add_destroyed(std::uint64_t key, const Site& site);
  /// For a key that it contains: the next run has it again, whatever becomes of it in this one.
  void leave_unsaved(std::uint64_t key) { sites_.at(key).is_saved = false; }
  /// For a key that is not gone, whose actor this server no longer knows of.
  void forget(std::uint64_t key) { sites_.erase(key); }
  /// Every connection's Subscriptions must start afresh.
  void clear();
  void end_tick() { changes_.clear(); }

  /// True also for the key of an actor that is gone.
  [[nodiscard]] bool contains(std::uint64_t key) const { return sites_.contains(key); }
  [[nodiscard]] const std::set<std::uint64_t>& gone() const { return gone_; }
  /// For a key that it contains.
  [[nodiscard]] const Site& site(std::uint64_t key) const { return sites_.at(key); }
  /// Those of this tick, in order.
  [[nodiscard]] std::span<const Change> changes() const { return changes_; }

  /// Calls `hear(key, gone)` for all that the viewer's client is yet to be told, in order.
  void tell(const relevancy::Viewer& viewer, Subscriptions& subscriptions,
            FunctionRef<std::uint64_t, bool> hear) const {
    if (!cells_.empty()) {
      tell_of_cells(viewer, subscriptions, hear);
    }
  }

 private:
  struct CellKey {
    std::uint32_t space = 0;
    std::uint32_t class_index = 0;
    std::array<std::int64_t, 3> at{};
    friend auto operator<=>(const CellKey&, const CellKey&) = default;
  };

  struct Cell {
    CellKey key{};
    std::set<std::uint64_t> gone{};
  };

  void tell_of_cells(const relevancy::Viewer& viewer, Subscriptions& subscriptions,
                     FunctionRef<std::uint64_t, bool> hear) const;
  [[nodiscard]] Cell& cell_of(const Site& site);
  /// From how far a cell of the class is subscribed to.
  [[nodiscard]] double radius_of(std::uint32_t class_index) const;
  [[nodiscard]] bool has_moved(const relevancy::Viewer& then, const relevancy::Viewer& now) const;
  [[nodiscard]] bool is_near(const CellKey& cell, const relevancy::Viewer& viewer) const;
  void find_cells(const relevancy::Viewer& viewer, FunctionRef<const Cell&> visit) const;

  const relevancy::Graph& graph_;
  std::unordered_map<std::uint64_t, Site> sites_;
  std::set<std::uint64_t> gone_;
  std::map<CellKey, Cell> cells_;
  std::map<std::uint32_t, double> cell_sizes_;  ///< By class, for those that have cells.
  std::vector<Change> changes_;
};

}  // namespace throng::server
