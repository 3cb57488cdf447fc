// Reductions: each element of `dst` combines a window of `src`, in ascending order.

#include <limits>
#include <numeric>

#include "isa/data/float_order.h"
#include "isa/instructions/reduction_cost.h"
#include "isa/instructions/stages.h"

namespace tilesim {
namespace {

/// `src` with the two axes of the window after the three of the result.
Tile windows(const Instruction& instruction) {
  Tile tile = instruction.src_tile();
  tile.shape = tile.shape.followed_by(Dims(instruction.window));
  tile.strides = tile.strides.followed_by(Dims(instruction.window_strides));
  return tile;
}

Footprint footprint(const Instruction& instruction) {
  return accumulating_footprint(instruction, {windows(instruction)});
}

Cost cost(const Instruction& instruction, const Settings& settings) {
  return reduction_cost(instruction, footprint(instruction), settings);
}

/// Folds each window into its element of `results`. Windows may overlap, so `read` gets only a few
/// at a time.
template <class Number, class Read, class Combine>
void fold(std::vector<Number>& results, const Instruction& instruction, Read read,
          Combine combine) {
  constexpr int64_t kElementsAtATime = 1 << 14;
  const Tile all = windows(instruction);
  const int64_t window = Dims(instruction.window).product();
  const int64_t batch = ceil_div(kElementsAtATime, window);
  auto result = results.begin();
  for_each_index({all.shape[0], all.shape[1], ceil_div(all.shape[2], batch)}, [&](const Dims& at) {
    const int64_t count = std::min(batch, all.shape[2] - at[2] * batch);
    const std::vector<Number> values =
        read(all.slice(0, at[0], 1).slice(1, at[1], 1).slice(2, at[2] * batch, count));
    for (int64_t i = 0; i < count; ++i, ++result) {
      const Number* first = &values[i * window];
      *result = std::accumulate(first, first + window, *result, combine);
    }
  });
}

void reduce_floats(const Execution& execution) {
  const Instruction& instruction = execution.instruction;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const ReduceKind kind = instruction.kind;
  const Tile partial = partial_sums(instruction);
  const float identity = kind == ReduceKind::sum   ? 0.0F
                         : kind == ReduceKind::max ? -kInfinity
                                                   : kInfinity;
  std::vector<float> results =
      instruction.start ? std::vector(partial.elements(), identity) : execution.floats(partial);
  const auto read = [&](const Tile& tile) { return execution.floats(tile); };
  fold(results, instruction, read, [&](float a, float b) {
    return kind == ReduceKind::sum   ? a + b
           : kind == ReduceKind::max ? float_max(a, b)
                                     : float_min(a, b);
  });
  encode_floats(instruction.finish ? instruction.dst_type : partial.type, results,
                execution.result);
}

void reduce_integers(const Execution& execution, ReduceKind kind, const MeanBlock& block) {
  const Instruction& instruction = execution.instruction;
  const Accumulator accumulator = instruction.accumulator();
  const Tile partial = partial_sums(instruction);
  const Bounds limits = signed_bounds(accumulator.bits);
  const int64_t identity = kind == ReduceKind::sum   ? 0
                           : kind == ReduceKind::max ? limits.min
                                                     : limits.max;
  std::vector<int64_t> results =
      instruction.start ? std::vector(partial.elements(), identity) : execution.integers(partial);
  const auto read = [&](const Tile& tile) {
    return read_source(execution, tile, {block.src_zero, {}});
  };
  fold(results, instruction, read, [=](int64_t result, int64_t value) {
    if (kind == ReduceKind::sum) return accumulated(accumulator, result, value);
    const int64_t held = accumulated(accumulator, 0, value);
    return kind == ReduceKind::max ? std::max(result, held) : std::min(result, held);
  });
  if (!instruction.finish) return encode_integers(partial.type, results, execution.result);
  write_result(execution, results, block.output, block.divisor);
}

void check_reduce(const Instruction& instruction) {
  const DataType type = instruction.src_type;
  require_one_domain(instruction, {instruction.dst_type, type});
  if (is_float(type) || instruction.kind == ReduceKind::sum) return;
  if (bounds_of(type).max > signed_bounds(instruction.acc_bits).max) {
    throw InputError("acc_bits is {}; accepted for max and min: enough to hold any {}",
                     instruction.acc_bits, name_of(type));
  }
}

void reduce(const Execution& execution) {
  if (is_float(execution.instruction.src_type)) return reduce_floats(execution);
  const auto [src_zero, output] = execution.block<ReduceBlock>();
  reduce_integers(execution, execution.instruction.kind, {src_zero, 1, output});
}

void check_mean(const Instruction& instruction) {
  require_integer("dst_type", instruction.dst_type);
  require_integer("src_type", instruction.src_type);
}

void mean(const Execution& execution) {
  reduce_integers(execution, ReduceKind::sum, execution.block<MeanBlock>());
}

}  // namespace

const Behaviour kReduce{check_reduce, footprint, cost, reduce};
const Behaviour kMean{check_mean, footprint, cost, mean};

}  // namespace tilesim
