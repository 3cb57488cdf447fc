#pragma once

// A layout is no more than the order of a tile's strides, so changing one need not move a byte.

#include "isa/layout/tile.h"

namespace tilesim {

/// 0, 1, 2, ...
inline Dims plain_order(size_t rank) {
  Dims order;
  while (order.size() < rank) order.push_back(std::ssize(order));
  return order;
}

/// The order that undoes `Tile::permuted(order)`.
inline Dims inverse_order(const Dims& order) {
  Dims inverse = order;
  for (size_t i = 0; i < order.size(); ++i) inverse[order[i]] = static_cast<int64_t>(i);
  return inverse;
}

inline Dims in_order(const Dims& values, const Dims& order) {
  Dims result;
  for (const int64_t axis : order) result.push_back(values[axis]);
  return result;
}

/// The axes as they lie in memory, outermost first. Those that only repeat elements count as outer.
inline Dims storage_order(const Tile& tile) {
  const auto pitch = [&](int64_t axis) {
    return tile.strides[axis] == 0 ? INT64_MAX : std::abs(tile.strides[axis]);
  };
  Dims order = plain_order(tile.rank());
  for (size_t sorted = 1; sorted < order.size(); ++sorted) {  // stable, and without allocating
    for (size_t i = sorted; i > 0 && pitch(order[i - 1]) < pitch(order[i]); --i) {
      std::swap(order[i - 1], order[i]);
    }
  }
  return order;
}

/// Whether the elements along the last axis lie side by side, as the matrix unit needs them to.
inline bool has_adjacent_channels(const Tile& tile) {
  return tile.rank() == 0 || tile.shape.back() <= 1 || tile.strides.back() == size_of(tile.type);
}

}  // namespace tilesim
