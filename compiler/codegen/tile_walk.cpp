#include "compiler/codegen/tile_walk.h"

#include <deque>

#include "compiler/codegen/tile_instance.h"

namespace tilesim {
namespace {

/// Follows one operand from tile to tile, through its slots if it has any.
class OperandCursor {
 public:
  OperandCursor(const KernelOperand& operand, const Tile& whole, const TileSlots& slots,
                Address workspace)
      : operand_(operand), whole_(whole), slots_(slots), workspace_(workspace) {}

  /// Returns whether the part now has a fresh slot.
  bool move_to(const TileInstance& tile) {
    Tile part = whole_;
    for (size_t axis = 0; axis < part.rank(); ++axis) {
      const AffineIndex& index = operand_.map[axis];
      if (index.terms.empty()) continue;
      const int64_t first = index.at(tile.start);
      const int64_t begin = std::clamp<int64_t>(first, 0, part.shape[axis]);
      const int64_t end = std::clamp(first + index.span(tile.size), begin, part.shape[axis]);
      part = part.slice(axis, begin, end - begin);
    }
    if (part == part_) return false;
    part_ = in_use_ = part;
    if (slots_.count == 0) return false;
    const Address slot = workspace_ + slots_.offset + moves_++ % slots_.count * slots_.pitch;
    in_use_ = {Space::scratchpad, slot, part.type, part.shape, slots_.strides};
    return true;
  }

  /// The tile's part of the operand, and where the body finds that.
  [[nodiscard]] const Tile& part() const { return *part_; }
  [[nodiscard]] const Tile& in_use() const { return in_use_; }

 private:
  const KernelOperand& operand_;
  Tile whole_;
  const TileSlots& slots_;
  Address workspace_;
  int64_t moves_ = 0;
  std::optional<Tile> part_;
  Tile in_use_;
};

class TileWalk {
 public:
  TileWalk(InstructionSelector& selector, const Kernel& kernel, const KernelSchedule& schedule,
           const Allocation& allocation, Address workspace)
      : selector_(selector), kernel_(kernel), nest_(kernel.nest), tiling_(schedule.tiling) {
    for (size_t i = 0; const KernelOperand& input : nest_.inputs) {
      inputs_.emplace_back(input, allocation.resolve(input.view), schedule.inputs[i++], workspace);
    }
    for (size_t i = 0; const KernelOperand& output : nest_.outputs) {
      outputs_.emplace_back(output, allocation.resolve(output.view), schedule.outputs[i++],
                            workspace);
    }
    for (const TileSlots& slots : schedule.locals) {
      locals_.push_back(slots.count > 0 ? workspace + slots.offset : Address(0));
    }
  }

  /// Loads run ahead of the arithmetic in the code too, so that no full queue holds them back.
  void run() {
    for_each_index(tiling_.counts(nest_), [&](const Dims& index) {
      load(index);
      if (std::ssize(loaded_) == tiling_.depth) finish_oldest();
    });
    while (!loaded_.empty()) finish_oldest();
  }

 private:
  struct Loaded {
    TileInstance tile;
    std::vector<Tile> destinations;  // of its outputs
  };

  /// The tile at this position of the tile loops, as yet without operands.
  [[nodiscard]] TileInstance tile_at(const Dims& index) const {
    TileInstance tile{tiling_.size, tiling_.size, previous_start_};
    for (size_t i = 0; i < tiling_.order.size(); ++i) {
      const int64_t loop = tiling_.order[i];
      tile.start[loop] = index[i] * tiling_.size[loop];
      tile.size[loop] = std::min(tiling_.size[loop], nest_.extents[loop] - tile.start[loop]);
    }
    for (const int64_t loop : nest_.reduction) {
      tile.first &= tile.start[loop] == 0;
      tile.last &= tile.start[loop] + tile.size[loop] == nest_.extents[loop];
    }
    for (size_t i = 0; const LocalBuffer& local : nest_.locals) {
      tile.locals.push_back(Tile::dense(Space::scratchpad, locals_[i++], local.type,
                                        in_order(tile.size, local.loops)));
    }
    return tile;
  }

  void load(const Dims& index) {
    auto& [tile, destinations] = loaded_.emplace_back(Loaded{tile_at(index)});
    previous_start_ = tile.start;
    for (OperandCursor& input : inputs_) {
      if (input.move_to(tile)) selector_.transfer(input.in_use(), input.part());
      tile.inputs.push_back(input.in_use());
    }
    for (OperandCursor& output : outputs_) {
      output.move_to(tile);
      tile.outputs.push_back(output.in_use());
      destinations.push_back(output.part());
    }
  }

  void finish_oldest() {
    const Loaded& oldest = loaded_.front();
    std::visit([&](const auto& body) { emit_tile(selector_, nest_, body, oldest.tile); },
               kernel_.body);
    for (size_t i = 0; i < nest_.outputs.size() && oldest.tile.last; ++i) {
      if (!nest_.outputs[i].is_buffered()) continue;
      selector_.transfer(oldest.destinations[i], oldest.tile.outputs[i]);
    }
    loaded_.pop_front();
  }

  InstructionSelector& selector_;
  const Kernel& kernel_;
  const LoopNest& nest_;
  const Tiling& tiling_;
  std::vector<OperandCursor> inputs_;
  std::vector<OperandCursor> outputs_;
  std::vector<Address> locals_;
  Dims previous_start_ = Dims::filled(nest_.extents.size(), -1);
  std::deque<Loaded> loaded_;
};

}  // namespace

void emit_kernel(InstructionSelector& selector, const Kernel& kernel,
                 const KernelSchedule& schedule, const Allocation& allocation, Address workspace) {
  TileWalk(selector, kernel, schedule, allocation, workspace).run();
}

}  // namespace tilesim
