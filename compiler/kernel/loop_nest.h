#pragma once

// The iteration space of a kernel, and which elements of its operands each position touches.

#include <string_view>
#include <vector>

#include "compiler/graph/shapes.h"
#include "compiler/kernel/buffer_view.h"

namespace tilesim {

/// How one axis of an operand follows the loops: position = offset + the sum of factor * loop
/// index. With no terms, every position of the loops may touch the whole axis.
struct AffineIndex {
  struct Term {
    size_t loop;
    int64_t factor = 1;
  };

  std::vector<Term> terms;
  int64_t offset = 0;
  /// Whether positions may fall outside the axis, where they are padding and touch nothing.
  bool padded = false;
  /// So many of those positions share an element: the weights of a block, or two in a byte. Tiles
  /// along such a loop start at multiples of their size.
  int64_t divisor = 1;

  [[nodiscard]] int64_t at(const Dims& position) const;
  /// How many positions a tile of these sizes covers, padding included.
  [[nodiscard]] int64_t span(const Dims& size) const;
  /// How many elements of the axis those are, at most.
  [[nodiscard]] int64_t elements(const Dims& size) const;
};

/// For a sliding window, whose output positions and taps are each a loop.
AffineIndex window_index(const Slide& slide, size_t output_loop, size_t tap_loop);

struct KernelOperand {
  std::string_view name;
  BufferView view;
  std::vector<AffineIndex> map;  // an index for each axis of the view
  /// In a tile on chip, all axes after the first are padded together, instead of the channels.
  bool one_row = false;
  /// The body's own transfers address it, wherever it lies.
  bool direct = false;
  /// If not 0, all of it is loaded before the first tile where there is room, in so many transfers
  /// along axis 1.
  int64_t whole_in = 0;

  /// Whether its tiles pass through a buffer on chip. Others are used where they lie.
  [[nodiscard]] bool is_buffered() const { return !direct && !view.on_chip(); }
  [[nodiscard]] bool follows(size_t loop) const;
  /// How many bytes of it a tile of these sizes touches, at most.
  [[nodiscard]] int64_t bytes_touched(const Dims& size) const;
  /// The same, but of a table only the entries that the tile picks.
  [[nodiscard]] int64_t bytes_moved(const Dims& size) const {
    return std::min(bytes_touched(size), direct ? size.product() * size_of(view.type) : INT64_MAX);
  }
};

/// Each axis follows the loop of its number. One that was broadcast goes back to size 1 instead.
KernelOperand identity_operand(std::string_view name, const BufferView& view);

/// Values that never leave the chip: dense, with one for each position of some loops within a tile.
struct LocalBuffer {
  std::string_view name;
  DataType type;
  Dims loops;
  bool only_if_split = false;  // for partial sums, which a whole reduction does not need
  /// The accumulator memory, if it lies there and not in a workspace.
  std::optional<AddressRange> place;

  [[nodiscard]] int64_t bytes_for(const Dims& size) const {
    return in_order(size, loops).product() * size_of(type);
  }
};

struct LoopNest {
  Dims extents;
  /// Every loop is in one band, outermost first. The parallel bands may run in any order. Within a
  /// band, a loop is cut only once those before it are down to 1.
  std::vector<Dims> parallel;
  /// The innermost band. That rule makes every tiling add up its terms in the same order.
  Dims reduction;

  std::vector<KernelOperand> inputs;  // in the order in which they are loaded
  std::vector<KernelOperand> outputs;
  std::vector<LocalBuffer> locals;

  /// Whether tiles of these sizes cut the reduction into parts.
  [[nodiscard]] bool is_split(const Dims& size) const {
    return std::ranges::any_of(reduction, [&](int64_t loop) { return size[loop] < extents[loop]; });
  }
  /// The inputs and then the outputs.
  [[nodiscard]] size_t operands() const { return inputs.size() + outputs.size(); }
  [[nodiscard]] bool is_output(size_t operand) const { return operand >= inputs.size(); }
  [[nodiscard]] const KernelOperand& operand(size_t i) const {
    return is_output(i) ? outputs[i - inputs.size()] : inputs[i];
  }
  KernelOperand& operand(size_t i) { return is_output(i) ? outputs[i - inputs.size()] : inputs[i]; }
  /// Each returns the position in its list.
  size_t add_input(KernelOperand operand);
  size_t add_local(LocalBuffer local);
};

}  // namespace tilesim
