#pragma once

#include "isa/layout/axis_order.h"

namespace tilesim {

/// A position in `KernelModule::buffers`.
using BufferId = size_t;

/// Constants lie in external memory too, but may have a path of their own to the chip.
enum class Storage : uint8_t { constant, memory, scratchpad };

/// Elements at regular strides within a virtual buffer. It is a `Tile` that has no address yet, and
/// its members do what those of a tile do.
struct BufferView {
  BufferId buffer = 0;
  Storage storage = Storage::scratchpad;
  int64_t offset = 0;
  DataType type = DataType::int8;
  Dims shape;
  Dims strides;

  [[nodiscard]] bool on_chip() const { return storage == Storage::scratchpad; }
  [[nodiscard]] size_t rank() const { return shape.size(); }
  [[nodiscard]] int64_t elements() const { return shape.product(); }
  /// The elements, if the buffer starts at `base`.
  [[nodiscard]] Tile at(Address base) const {
    return {on_chip() ? Space::scratchpad : Space::memory, base + offset, type, shape, strides};
  }
  /// The same with addresses that count from the start of the buffer.
  [[nodiscard]] Tile relative() const { return at(Address(0)); }

  [[nodiscard]] BufferView as(DataType other) const;
  [[nodiscard]] BufferView slice(size_t axis, int64_t start, int64_t count, int64_t step = 1) const;
  [[nodiscard]] BufferView permuted(const Dims& order) const;
  [[nodiscard]] BufferView broadcast(const Dims& wanted) const;
  [[nodiscard]] std::optional<BufferView> reshaped(const Dims& wanted) const;
  /// Whether its elements fill their extent, each byte once.
  [[nodiscard]] bool is_gapless() const { return relative().extent().size() == relative().bytes(); }
  /// Another tile of the same buffer.
  [[nodiscard]] BufferView showing(const Tile& tile) const {
    return {buffer, storage, tile.address.value, tile.type, tile.shape, tile.strides};
  }
  /// Row-major elements of another shape, from the same first byte.
  [[nodiscard]] BufferView dense(const Dims& wanted) const;

  friend bool operator==(const BufferView&, const BufferView&) = default;
};

inline Dims storage_order(const BufferView& view) { return storage_order(view.relative()); }
inline bool has_adjacent_channels(const BufferView& view) {
  return has_adjacent_channels(view.relative());
}

/// Where `part` lies once the bytes of `from`, which are dense from address 0, have moved to `to`.
/// Nothing if strides cannot express that.
std::optional<Tile> relocated(Tile part, const Tile& from, const Tile& to);

/// Gives tiles of one shape the fewest axes. Unless `compact`, it only drops those of size 1.
void simplify_axes(std::span<Tile> tiles, bool compact);
void simplify_axes(std::span<BufferView> views, bool compact);

/// The last values of `dims`, with `filler` in front if there are too few.
template <size_t kSize>
std::array<int64_t, kSize> last_axes(const Dims& dims, int64_t filler) {
  const Dims wide = dims.widened(kSize, filler);
  std::array<int64_t, kSize> values{};
  std::copy_n(wide.end() - kSize, kSize, values.begin());
  return values;
}

}  // namespace tilesim
