#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <throng/types.hpp>

#include "base/prefetch.hpp"
#include "relevancy/spatial/lattice.hpp"
#include "relevancy/viewer.hpp"

namespace throng::relevancy {

/// Actors by cell. Only occupied cells exist, and each is one run of a shared array.
class GridLayer {
 public:
  /// How quickly an actor has ever moved without viewers being told. Each has the last one's bits.
  enum class Speed : std::uint8_t { still = 0, slow = 2, fast = 3 };

  struct Entry {
    static constexpr unsigned speed_shift = 30;

    Vec3 position{};
    std::uint32_t label = 0;  ///< | Speed:2 | ActorIndex:30 |

    [[nodiscard]] ActorIndex actor() const { return label & ((1U << speed_shift) - 1); }
    [[nodiscard]] Speed speed() const { return static_cast<Speed>(label >> speed_shift); }
  };

  struct Address {
    std::uint32_t cell = 0;
    std::uint32_t place = 0;
  };

  using Run = std::span<const Entry>;

  /// Padding, so that a vector load may read this many entries beyond the end of any run.
  static constexpr std::size_t spare_entries = 16;

  explicit GridLayer(const Lattice& lattice) : lattice_(lattice), entries_(spare_entries) {
    free_blocks_.fill(no_block);
  }

  [[nodiscard]] Address insert(const Entry& entry);
  /// Returns the actor whose entry was moved to `address` to fill the gap, or `no_actor`.
  [[nodiscard]] ActorIndex erase(Address address);

  /// Sets the entry's position without changing its cell. If this returns false, the cell is no
  /// longer right for it: erase() and insert() it before the layer is read again.
  [[nodiscard]] bool overwrite(Address address, Vec3 position, Speed speed) {
    const Cell& cell = cells_[address.cell];
    Entry& entry = entries_[cell.block + address.place];
    entry = {position, entry.label | (static_cast<std::uint32_t>(speed) << Entry::speed_shift)};
    const float height = lattice_.height(position);
    return lattice_.key(position) == cell.key && height >= cell.bottom && height <= cell.top;
  }
  void prefetch_cell(Address address) const { prefetch_memory(&cells_[address.cell]); }
  [[nodiscard]] const Entry& operator[](Address address) const {
    return entries_[cells_[address.cell].block + address.place];
  }

  /// Appends the cells that may hold an actor within `reach` of the viewpoint, allowing for its
  /// cone. A cell is appended twice only for a viewpoint with a cone.
  void find_cells(const WorldViewpoint& viewpoint, float reach, std::vector<Run>& found) const;
  /// Appends the cells that may hold an actor from `inner` to `outer` away from `centre`.
  void find_cells_in_shell(Vec3 centre, float inner, float outer, std::vector<Run>& found) const;

  static void drop_repeats(std::vector<Run>& cells);

  /// Calls `visit(entry)` for each entry.
  template <class Visit>
  void for_each_entry(Visit visit) const {
    for (const Cell& cell : cells_) {
      std::ranges::for_each(run(cell), visit);
    }
  }

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t occupied_cells() const {
    return cells_.size() - 1 - spare_cells_.size();
  }
  [[nodiscard]] const Lattice& lattice() const { return lattice_; }

 private:
  static constexpr std::uint32_t no_block = ~std::uint32_t{0};
  static constexpr std::uint8_t least_order = 2;

  struct alignas(32) Cell {
    std::uint64_t key = 0;
    std::uint32_t next = 0;   ///< The next cell of the same slot, or 0.
    std::uint32_t block = 0;  ///< The index of the cell's first entry in `entries_`.
    std::uint32_t size = 0;   ///< 0 in a spare cell.
    /// Every entry's Lattice::height() is within these. They only ever widen.
    float bottom = std::numeric_limits<float>::infinity();
    float top = -std::numeric_limits<float>::infinity();
    std::uint8_t order = 0;  ///< The block has room for 2 to the power of this.
  };

  struct Place;
  class Region;

  /// Calls `visit(place, cell)` for each occupied cell of the region. It may leave out those
  /// that are not `wanted(place)`.
  template <class Wanted, class Visit>
  void for_each_cell(const Region& region, Wanted wanted, Visit visit) const;
  [[nodiscard]] Run run(const Cell& cell) const { return {&entries_[cell.block], cell.size}; }
  [[nodiscard]] std::size_t slot_of(std::uint64_t key) const {
    return Lattice::hash(key) & (slots_.size() - 1);
  }
  /// Searches a slot from its `first` cell. 0 if no cell has the key.
  [[nodiscard]] std::uint32_t find_from(std::uint32_t first, std::uint64_t key) const;
  [[nodiscard]] std::uint32_t open_cell(std::uint64_t key);
  void link_cell(std::uint32_t index);
  void close_cell(std::uint32_t index);
  void resize_block(Cell& cell, int order);
  [[nodiscard]] std::uint32_t take_block(std::uint8_t order);
  void free_block(const Cell& cell);

  Lattice lattice_;
  std::vector<Cell> cells_ = std::vector<Cell>(1);  ///< The first stays empty, and stands for none.
  std::vector<Entry> entries_;
  /// A hash table, whose size is a power of two: the first cell of each slot, or 0.
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(8);
  std::vector<std::uint32_t> spare_cells_;
  /// A free list for each Cell::order, linked through the `label` of each free block's first entry.
  std::array<std::uint32_t, 32> free_blocks_{};
  std::size_t size_ = 0;
  /// Every cell's `bottom` and `top` are within these.
  float bottom_ = std::numeric_limits<float>::infinity();
  float top_ = -std::numeric_limits<float>::infinity();
};

}  // namespace throng::relevancy
