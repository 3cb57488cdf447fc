#pragma once

#include <optional>

#include "isa/base/bytes.h"
#include "isa/base/units.h"
#include "isa/types/data_type.h"
#include "isa/types/dims.h"

namespace tilesim {

enum class Space : uint8_t { memory, scratchpad };
inline constexpr std::array<std::string_view, 2> kSpaceNames = {"memory", "scratchpad"};

constexpr std::string_view name_of(Space space) {
  return kSpaceNames.at(static_cast<size_t>(space));
}

/// Row-major strides, in bytes, with nothing between the elements.
Dims dense_strides(const Dims& shape, DataType type);

/// The scratchpad's layout. The last axis holds the channels, and is padded to `alignment` bytes.
/// With a single channel, the axis before it (the row) is padded instead.
Dims padded_strides(const Dims& shape, DataType type, int64_t alignment);

/// Elements at regular steps in a memory. Strides are in bytes, and may be zero or negative.
struct Tile {
  Space space = Space::scratchpad;
  Address address;
  DataType type = DataType::int8;
  Dims shape;
  Dims strides;

  static Tile dense(Space space, Address address, DataType type, const Dims& shape) {
    return {space, address, type, shape, dense_strides(shape, type)};
  }

  [[nodiscard]] size_t rank() const { return shape.size(); }
  [[nodiscard]] int64_t elements() const { return shape.product(); }
  /// The size of the elements alone, without what lies between them.
  [[nodiscard]] int64_t bytes() const { return elements() * size_of(type); }
  /// From the lowest byte of any element to just past the highest.
  [[nodiscard]] AddressRange extent() const;

  /// The same bytes as another type of the same size.
  [[nodiscard]] Tile as(DataType other) const { return {space, address, other, shape, strides}; }
  /// The same elements in dense order, at address 0.
  [[nodiscard]] Tile made_dense() const { return dense(space, {}, type, shape); }
  /// `count` positions along `axis`, `step` apart, beginning at `start`.
  [[nodiscard]] Tile slice(size_t axis, int64_t start, int64_t count, int64_t step = 1) const;
  /// Axis i of the result is axis `order[i]` of this tile. Axes left out stay at position 0.
  [[nodiscard]] Tile permuted(const Dims& order) const;
  /// Repeats elements to fill `wanted` by NumPy's rules.
  [[nodiscard]] Tile broadcast(const Dims& wanted) const;
  /// The same elements in the same order under another shape, if strides can express that.
  [[nodiscard]] std::optional<Tile> reshaped(const Dims& wanted) const;

  friend bool operator==(const Tile&, const Tile&) = default;
};

/// Gives tiles of one shape the fewest axes (one at least) that still visit the same elements of
/// each in the same order.
void merge_axes(std::span<Tile> tiles);

/// The runs of adjacent bytes that a tile consists of, in its own order.
class Runs {
 public:
  explicit Runs(Tile tile);

  [[nodiscard]] int64_t length() const { return length_; }
  [[nodiscard]] int64_t count() const { return shape_.product(); }
  [[nodiscard]] Address address() const { return address_; }
  /// How many runs follow this one along the innermost axis, and how far apart they are.
  [[nodiscard]] int64_t rest_of_row() const {
    return shape_.empty() ? 0 : shape_.back() - index_.back() - 1;
  }
  [[nodiscard]] int64_t row_stride() const { return strides_.back(); }
  /// Moves on by up to `rest_of_row` runs.
  void skip(int64_t runs) {
    index_.back() += runs;
    address_ += runs * row_stride();
  }

  /// Moves to the next run. After the last it returns false, and is back at the first.
  bool next() {
    for (size_t axis = shape_.size(); axis-- > 0;) {
      address_ += strides_[axis];
      if (++index_[axis] < shape_[axis]) return true;
      address_ += -strides_[axis] * shape_[axis];
      index_[axis] = 0;
    }
    return false;
  }

 private:
  Address address_;
  int64_t length_;
  Dims shape_;
  Dims strides_;
  Dims index_;
};

/// A copy from one tile to another of the same shape and element size, worked out once.
class TileCopy {
 public:
  TileCopy(const Tile& from, const Tile& to);

  /// These copy from and to elements in dense order.
  static TileCopy gathering(const Tile& from) { return {from, from.made_dense()}; }
  static TileCopy scattering(const Tile& to) { return {to.made_dense(), to}; }

  /// The tiles' addresses count from these pointers.
  void operator()(const uint8_t* source, uint8_t* destination) const;

 private:
  struct Side {
    Address address;
    Dims row_strides;
    int64_t run_stride = 0;
  };

  template <class Element>
  void copy_elements(const uint8_t* from, uint8_t* to) const;
  void copy_row(const uint8_t* from, uint8_t* to) const;

  Dims rows_;
  int64_t runs_ = 1;  // in each row
  int64_t length_;    // of each run
  Side from_;
  Side to_;
};

/// Copies between a tile, which must lie within `memory`, and its elements in dense order.
void gather(const Tile& tile, ByteView memory, ByteSpan dense);
Bytes gather(const Tile& tile, ByteView memory);
void scatter(const Tile& tile, ByteView dense, ByteSpan memory);

}  // namespace tilesim
