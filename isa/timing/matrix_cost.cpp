#include "isa/timing/matrix_cost.h"

#include <algorithm>

namespace tilesim {
namespace {

/// In a pass, one operand stays in the cells while the other streams past.
struct Passes {
  int64_t count;
  int64_t beats;  // of each
  int64_t rows;   // that are in use
  /// To change what stays: weights move in, or sums move out.
  Cycles swap;
  /// The same behind the pass before, where only the rows that it needs are filled.
  Cycles preload;
};

/// A single row of pixels is taken in strips of as many as a square has.
int64_t pixels_in_whole_blocks(const MatrixWork& work, int64_t side) {
  if (work.height == 1) return round_up(work.width, side * side);
  return round_up(work.height, side) * round_up(work.width, side);
}

/// A deep input spreads each tap over several passes. A shallow one can put several on the rows.
int64_t passes_per_column(const MatrixWork& work, const Settings::Matrix& array) {
  const auto split_in = [&](int64_t parts) {
    parts = std::clamp<int64_t>(parts, 1, array.rows);
    return ceil_div(work.taps, parts) * ceil_div(work.depth, array.rows / parts);
  };
  return std::min(split_in(1), split_in(array.packed_taps.value_or(array.rows / work.depth)));
}

Passes passes_of(const MatrixWork& work, const Settings::Matrix& array) {
  const int64_t columns = ceil_div(work.channels, array.cols);
  const int64_t pixels = pixels_in_whole_blocks(work, array.pixel_block);
  if (array.dataflow == Dataflow::output_stationary && !work.depthwise) {
    return {columns * ceil_div(pixels, array.rows), work.taps * work.depth, array.rows,
            Cycles(array.rows), Cycles(array.rows)};
  }
  // A depthwise column needs inputs of its own, and has wires for only so many.
  const int64_t rows = work.depthwise ? std::min(array.depthwise_taps, array.rows) : array.rows;
  const int64_t each = work.depthwise ? ceil_div(work.taps, rows) : passes_per_column(work, array);
  if (array.weights_per_cycle) {  // as a stream that is padded to the whole array
    const Cycles swap = array.weights_per_cycle->time_for(rows * array.cols);
    return {columns * each, pixels, rows, swap, swap};
  }
  return {columns * each, pixels, rows, Cycles(rows),
          Cycles(ceil_div(work.taps * work.depth, each))};
}

Cycles beat_of(const MatrixWork& work, const Settings::Matrix& array) {
  if (work.floats()) return Cycles(ceil_div(array.float_cycles, size_of(work.type) == 1 ? 2 : 1));
  return Cycles(is_8_bit(work.type) ? 1 : array.int16_cycles);
}

int64_t weights_read(const MatrixWork& work, const Settings::Matrix& array, bool holds_weights) {
  return work.channels * work.taps * work.depth *
         (holds_weights ? 1 : ceil_div(work.pixels(), array.rows));
}

/// Operands count as being of the wider type, unless `weight_bits` is set. Partial sums are written
/// and read back.
int64_t scratchpad_bytes(const MatrixWork& work, const Settings::Matrix& array,
                         bool holds_weights) {
  const int64_t terms = work.taps * work.depth;
  const int64_t inputs = work.pixels() * terms *
                         (work.depthwise ? work.channels : ceil_div(work.channels, array.cols));
  const int64_t size = size_of(work.type);
  return inputs * size +
         weights_read(work, array, holds_weights) * work.weight_bits.value_or(bits_of(work.type)) /
             8 +
         work.pixels() * work.channels * (work.finishes ? size : 2 * size_of(DataType::int32));
}

}  // namespace

Cost matrix_cost(const MatrixWork& work, const Settings::Matrix& array) {
  const Passes passes = passes_of(work, array);
  const bool holds_weights = array.dataflow == Dataflow::weight_stationary || work.depthwise;
  const Cycles beat = beat_of(work, array);
  const Cycles stream = beat * passes.beats;
  const Cycles skew = array.systolic ? beat * (passes.rows + array.cols - 2) : Cycles(0);
  const Cycles fill = holds_weights ? passes.swap + skew : std::max(passes.swap, skew);
  const Cycles gap = array.preload_weights ? std::max(passes.preload - stream, Cycles(0)) : fill;

  Cost cost{.startup = array.startup + fill,
            .work = stream * passes.count + gap * (passes.count - 1),
            .macs = work.pixels() * work.channels * work.taps * work.depth,
            .widened = work.widens ? weights_read(work, array, holds_weights) : 0,
            .scratchpad_bytes = scratchpad_bytes(work, array, holds_weights)};
  Overheads& lost = cost.overheads;
  (!array.preload_weights ? lost.fill_and_drain
   : holds_weights        ? lost.weight_load
                          : lost.output_stage) = gap * (passes.count - 1);
  const Cycles outputs = array.outputs_per_cycle && work.finishes
                             ? array.outputs_per_cycle->time_for(work.pixels() * work.channels)
                             : Cycles(0);
  // The next instruction's first pass follows this one's last as any other would.
  if (array.pipelined) cost.overlap = cost.startup - std::clamp(cost.work + gap - outputs, {}, gap);
  lost.output_stage += std::max(outputs - cost.work, Cycles(0));
  cost.work = std::max(cost.work, outputs);
  cost.overlap = std::max(cost.overlap, Cycles(0));
  cost.bound = static_cast<double>(cost.macs) * static_cast<double>(beat.count) /
               static_cast<double>(passes.rows * array.cols);
  return cost;
}

}  // namespace tilesim
