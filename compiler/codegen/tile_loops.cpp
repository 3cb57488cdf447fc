#include "compiler/codegen/tile_loops.h"

#include <numeric>

namespace tilesim {
namespace {

/// After how many tiles along a loop those positions that share an element fall in the same places
/// again.
int64_t block_period(const Kernel& kernel, const Tiling& tiling, int64_t loop) {
  int64_t period = 1;
  for (const KernelOperand& input : kernel.nest.inputs) {
    for (const AffineIndex& index : input.map) {
      if (index.divisor == 1 || std::cmp_not_equal(index.terms[0].loop, loop)) continue;
      period = std::lcm(period, index.divisor / std::gcd(index.divisor, tiling.size[loop]));
    }
  }
  return period;
}

/// The tiles in one trip of each tile loop, also when it is unrolled for the slots or the blocks.
std::vector<int64_t> trip_sizes(const Kernel& kernel, const Tiling& tiling, const Dims& counts) {
  std::vector<int64_t> sizes;
  int64_t inner = 1;
  for (size_t i = counts.size(); i-- > 0; inner *= counts[i]) {
    if (counts[i] == 1) continue;
    const int64_t blocks = block_period(kernel, tiling, tiling.order[i]);
    for (int64_t slots = 1; slots <= tiling.depth; slots *= 2) {
      for (const int64_t unrolled : {slots, std::lcm(slots, blocks)}) {
        if (unrolled <= kMostTilesInTrip / inner) sizes.push_back(inner * unrolled);
      }
    }
  }
  return sizes;
}

void add(std::vector<int64_t>& values, const Dims& more) {
  values.insert(values.end(), more.begin(), more.end());
}

/// A task is the transfer of one operand for one tile, or the tile's body.
class SoftwarePipeline {
 public:
  SoftwarePipeline(const Kernel& kernel, const TileSequence& tiles)
      : kernel_(kernel),
        tiles_(tiles),
        body_(tiles.operands()),
        roller_(body_ + 1, tiles.size(), trip_sizes(kernel, tiles.tiling(), tiles.counts())) {
    const int64_t depth = tiles.tiling().depth;
    for (int64_t tile = 0; tile < std::min(depth, tiles.size()); ++tile) add_loads(tile);
    for (int64_t tile = 0; tile < tiles.size(); ++tile) {
      add_body_and_stores(tile);
      if (tile + depth < tiles.size()) add_loads(tile + depth);
    }
  }

  void emit(InstructionSelector& selector) const {
    roller_.emit(selector, [&](size_t kind, int64_t number) {
      if (kind == body_) {
        const TileInstance tile = tiles_[number];
        return std::visit([&](const auto& body) { emit_tile(selector, kernel_.nest, body, tile); },
                          kernel_.body);
      }
      const OperandPart part = tiles_.part(kind, number);
      if (kernel_.nest.is_output(kind)) return selector.transfer(part.home, part.in_use);
      selector.transfer(part.in_use, part.home);
    });
  }

 private:
  void add_loads(int64_t tile) {
    for (size_t input = 0; input < kernel_.nest.inputs.size(); ++input) {
      if (tiles_.takes_slot(input, tile)) add_task(input, tile);
    }
  }

  void add_body_and_stores(int64_t tile) {
    add_task(body_, tile);
    if (!tiles_.ends_reduction(tile)) return;
    for (size_t output = kernel_.nest.inputs.size(); output < body_; ++output) {
      if (tiles_.has_slots(output)) add_task(output, tile);
    }
  }

  void add_task(size_t kind, int64_t tile) {
    TileSignature signature;
    if (roller_.may_roll() && kind == body_) {
      add_body(signature, kernel_, tiles_, tile);
    } else if (roller_.may_roll()) {
      const OperandPart part = tiles_.part(kind, tile);
      signature = transfer_signature(part.home, part.in_use);
    }
    roller_.add(kind, tile, std::move(signature));
  }

  const Kernel& kernel_;
  const TileSequence& tiles_;
  size_t body_;  // the kind of a body's task; any other is an operand
  LoopRoller roller_;
};

/// Returns where it then lies.
Tile load_whole(InstructionSelector& selector, const KernelOperand& operand, const Tile& home,
                const TileSlots& slot, Address workspace) {
  const Tile held{Space::scratchpad, workspace + slot.offset, home.type, home.shape, slot.strides};
  // Planes come one after another, and only the first is waited for.
  const int64_t planes = operand.one_row ? home.shape[0] : 1;
  const auto plane = [&](const Tile& tile, int64_t i) {
    return planes > 1 ? tile.slice(0, i, 1) : tile;
  };
  const int64_t rows = home.shape[1];
  const int64_t band = ceil_div(rows, operand.whole_in);
  for (int64_t row = 0; row < rows; row += band) {
    const int64_t count = std::min(band, rows - row);
    selector.transfer(plane(held, 0).slice(1, row, count), plane(home, 0).slice(1, row, count));
  }
  selector.loop(planes - 1,
                [&](int64_t i) { selector.transfer(plane(held, i + 1), plane(home, i + 1)); });
  return held;
}

}  // namespace

void add_body(TileSignature& signature, const Kernel& kernel, const TileSequence& tiles,
              int64_t number) {
  const TileInstance tile = tiles[number];
  add(signature.form, {tile.first ? 1 : 0, tile.last ? 1 : 0});
  add(signature.form, tile.size);
  for (size_t operand = 0; operand < tiles.operands(); ++operand) {
    const OperandPart part = tiles.part(operand, number);
    add(signature.form, part.home.shape);
    add(signature.form, part.padding);
    signature.offsets.push_back(part.in_use.address.value);
  }
  if (const auto* body = std::get_if<WindowBody>(&kernel.body)) {
    extend_signature(signature, *body, tile);
  }
}

TileSignature transfer_signature(const Tile& a, const Tile& b) {
  return {{a.shape.begin(), a.shape.end()}, {a.address.value, b.address.value}};
}

void emit_tiles(InstructionSelector& selector, const Kernel& kernel, const TileSequence& tiles) {
  SoftwarePipeline(kernel, tiles).emit(selector);
}

void emit_kernel(InstructionSelector& selector, const Kernel& kernel,
                 const KernelSchedule& schedule, const Allocation& allocation, Address workspace) {
  const LoopNest& nest = kernel.nest;
  std::vector<Tile> wholes;
  for (size_t i = 0; i < nest.operands(); ++i) {
    const KernelOperand& operand = nest.operand(i);
    const Tile home = allocation.resolve(operand.view);
    wholes.push_back(operand.whole_in == 0
                         ? home
                         : load_whole(selector, operand, home, schedule.operands[i], workspace));
  }
  const Box all{Dims::filled(nest.extents.size(), 0), nest.extents};
  emit_tiles(selector, kernel, TileSequence(nest, schedule, all, wholes, workspace));
}

}  // namespace tilesim
