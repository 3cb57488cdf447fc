#pragma once

// A pass over tensors, described as a nest of loops so that one search can tile it and one walk can
// move its tiles.

#include <functional>

#include "compiler/kernel/emission.h"

namespace tilesim {

/// How one axis of an operand follows the loops: position = offset + the sum of step * loop index.
/// With no terms, every tile takes the whole axis.
struct Index {
  struct Term {
    size_t loop;
    int64_t step = 1;
  };

  std::vector<Term> terms;
  int64_t offset = 0;
};

struct Operand {
  std::string_view name;
  Tile whole;
  std::vector<Index> indices;
  /// Pads all axes after the first together, as one row, instead of padding the channels.
  bool one_row = false;
};

/// A dense tile with an element for each position of some loops within a tile.
struct Scratch {
  std::string_view name;
  DataType type;
  Dims loops;
  bool only_if_split = false;  // for partial sums, which a whole reduction does not need
};

struct Nest {
  Dims extents;
  /// Tile sizes that are multiples of these waste no part of a unit.
  Dims granules;
  /// Every loop is in one chain. Within a chain, a loop is cut only once those before it are down
  /// to 1, which keeps their order. The search orders the `kept` chains, and `reduced` is
  /// innermost.
  std::vector<Dims> kept;
  Dims reduced;

  /// Loaded in this order. One that is in the scratchpad already is used where it lies.
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::vector<Scratch> scratch;

  /// About how long the arithmetic on a tile of these sizes takes.
  std::function<Cycles(const Dims&)> compute;
  /// How much later than that its result is there, on a pipelined unit.
  Cycles latency;
  /// A limit on the product of a tile's sizes.
  int64_t most_positions = INT64_MAX;
  /// Whether one step reads several operands, which should then start in different banks.
  bool skewed = false;
  /// Whether a reduction may be cut to save time, and not only to fit.
  bool splits_freely = true;

  /// Whether tiles of these sizes cut a reduction into parts.
  [[nodiscard]] bool is_split(const Dims& size) const {
    return std::ranges::any_of(reduced, [&](int64_t loop) { return size[loop] < extents[loop]; });
  }
};

/// One tile of a nest, with its operands in the scratchpad. Parts outside an operand are cut off.
struct Visit {
  Dims start;
  Dims size;
  bool first = true;  // of the tiles that are reduced together
  bool last = true;
  std::vector<Tile> inputs;
  std::vector<Tile> outputs;
  std::vector<Tile> scratch;
};

/// Chooses a tiling, and emits the loads and stores around a call of `body` for each tile. Throws
/// an InputError if not even the smallest tile fits.
void run_nest(Emission& emission, const Nest& nest, const std::function<void(const Visit&)>& body);

}  // namespace tilesim
