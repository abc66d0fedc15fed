#include "relevancy/spatial/boundary_test.hpp"

#include <array>
#include <bit>
#include <cstdint>

#include "relevancy/spatial/cell_prefetcher.hpp"

// Highway compiles this file once for each instruction set, by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "relevancy/spatial/boundary_test.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace throng::relevancy::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, GridLayer::spare_entries>;

static_assert(sizeof(GridLayer::Entry) == 16, "loaded as four words: x, y, z and the label");

void find_near_boundary(std::span<const GridLayer::Run> cells, Vec3 viewpoint,
                        const Boundary& given, std::vector<const GridLayer::Entry*>& found) {
  const Floats floats;
  const hn::RebindToSigned<Floats> ints;
  const Boundary boundary = given;
  const auto all = [floats](float value) HWY_ATTR { return hn::Set(floats, value); };
  const auto fast_bit = hn::Set(ints, 1 << GridLayer::Entry::speed_shift);
  CellPrefetcher ahead(cells);
  for (const GridLayer::Run cell : cells) {
    ahead.before(cell);
    for (std::size_t first = 0; first < cell.size(); first += hn::Lanes(floats)) {
      hn::Vec<Floats> x;
      hn::Vec<Floats> y;
      hn::Vec<Floats> z;
      hn::Vec<Floats> label;
      hn::LoadInterleaved4(floats, &cell[first].position.x, x, y, z, label);
      x = hn::Sub(x, all(viewpoint.x));
      y = hn::Sub(y, all(viewpoint.y));
      z = hn::Sub(z, all(viewpoint.z));
      // In the order of squared_distance(), so that both round alike.
      const auto squared = hn::Add(hn::Add(hn::Mul(x, x), hn::Mul(y, y)), hn::Mul(z, z));
      const auto moves = hn::RebindMask(floats, hn::Lt(hn::BitCast(ints, label), hn::Zero(ints)));
      const auto is_fast = hn::RebindMask(floats, hn::TestBit(hn::BitCast(ints, label), fast_bit));
      const auto by_speed = [&](float Shells::* limit) HWY_ATTR {
        return hn::IfThenElse(
            is_fast, all(boundary.fast.*limit),
            hn::IfThenElse(moves, all(boundary.slow.*limit), all(boundary.still.*limit)));
      };
      const auto inner = by_speed(&Shells::inner);
      const auto outer = by_speed(&Shells::outer);
      const auto in_shell =
          hn::Or(hn::And(hn::Ge(squared, inner), hn::Le(squared, all(boundary.cull))),
                 hn::And(hn::Gt(squared, all(boundary.reach)), hn::Le(squared, outer)));
      std::array<std::uint8_t, 8> bytes{};
      hn::StoreMaskBits(floats, hn::And(in_shell, hn::FirstN(floats, cell.size() - first)),
                        bytes.data());
      for (unsigned lanes = bytes[0] | unsigned{bytes[1]} << 8U; lanes != 0; lanes &= lanes - 1) {
        found.push_back(&cell[first + static_cast<unsigned>(std::countr_zero(lanes))]);
      }
    }
  }
}

}  // namespace
}  // namespace throng::relevancy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace throng::relevancy {

HWY_EXPORT(find_near_boundary);

void find_near_boundary(std::span<const GridLayer::Run> cells, Vec3 viewpoint,
                        const Boundary& boundary, std::vector<const GridLayer::Entry*>& found) {
  HWY_DYNAMIC_DISPATCH(find_near_boundary)(cells, viewpoint, boundary, found);
}

}  // namespace throng::relevancy
#endif
