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
int64_t pixels_in_whole_blocks(const MatrixWork& work, const Settings::Matrix& array) {
  const int64_t side = array.pixel_block;
  if (work.height == 1) return std::max(round_up(work.width, side * side), array.row_cycles);
  return round_up(work.height, side) * std::max(round_up(work.width, side), array.row_cycles);
}

/// A deep input spreads each tap over several passes. A shallow one can put several on the rows.
int64_t passes_per_column(const MatrixWork& work, const Settings::Matrix& array) {
  const auto split_in = [&](int64_t parts) {
    parts = std::clamp<int64_t>(parts, 1, array.rows);
    return ceil_div(work.taps, parts) * ceil_div(work.kept_depth(), array.rows / parts);
  };
  return std::min(split_in(1),
                  split_in(array.packed_taps.value_or(array.rows / work.kept_depth())));
}

Passes passes_of(const MatrixWork& work, const Settings::Matrix& array) {
  const int64_t columns = ceil_div(work.channels, array.cols);
  const int64_t pixels = pixels_in_whole_blocks(work, array);
  if (array.dataflow == Dataflow::output_stationary && !work.depthwise) {
    return {columns * ceil_div(pixels, array.rows), work.taps * work.kept_depth(), array.rows,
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
          Cycles(ceil_div(work.taps * work.kept_depth(), each))};
}

/// Into how many parts the pixels are cut, each with all the passes, so that their sums have room.
int64_t parts_for_sums(const MatrixWork& work, const Passes& passes, const Settings& machine) {
  const std::optional<int64_t> room = machine.scratchpad.accumulator_size;
  if (!room || passes.count == ceil_div(work.channels, machine.matrix.cols)) return 1;
  const int64_t pixel = std::min(work.channels, machine.matrix.cols) * work.sum_bytes;
  return ceil_div(work.pixels(), std::max<int64_t>(*room / pixel, 1));
}

Cycles beat_of(const MatrixWork& work, const Settings::Matrix& array) {
  if (work.floats()) return Cycles(ceil_div(array.float_cycles, size_of(work.type) == 1 ? 2 : 1));
  return Cycles(is_8_bit(work.type) ? 1 : array.int16_cycles);
}

Cycles output_time(const MatrixWork& work, const Settings& machine) {
  if (!work.finishes) return {};
  const Settings::Matrix& array = machine.matrix;
  const bool narrow = work.channels * size_of(work.type) < machine.scratchpad.alignment;
  return std::max(Cycles(narrow ? work.pixels() * array.narrow_output_cycles : 0),
                  array.outputs_per_cycle
                      ? array.outputs_per_cycle->time_for(work.pixels() * work.channels)
                      : Cycles(0));
}

/// Operands count as being of the wider type, unless `weight_bits` is set. Partial sums are written
/// and read back.
int64_t scratchpad_bytes(const MatrixWork& work, const Settings::Matrix& array, int64_t weights) {
  const int64_t terms = work.taps * work.depth;
  const int64_t inputs = work.pixels() * terms *
                         (work.depthwise ? work.channels : ceil_div(work.channels, array.cols));
  const int64_t size = size_of(work.type);
  const int64_t index_bits = work.sparsity == Sparsity::none ? 0 : 2;
  return inputs * size +
         weights * (work.weight_bits.value_or(bits_of(work.type)) + index_bits) / 8 +
         work.pixels() * work.channels * (work.finishes ? size : 2 * size_of(DataType::int32));
}

}  // namespace

Cost matrix_cost(const MatrixWork& work, const Settings& machine) {
  const Settings::Matrix& array = machine.matrix;
  const bool holds_weights = array.dataflow == Dataflow::weight_stationary || work.depthwise;
  Passes passes = passes_of(work, array);
  const int64_t parts = holds_weights ? parts_for_sums(work, passes, machine) : 1;
  passes.count *= parts;
  passes.beats = ceil_div(passes.beats, parts);
  const int64_t weights = work.channels * work.taps * work.kept_depth() *
                          (holds_weights ? parts : ceil_div(work.pixels(), array.rows));
  const Cycles beat = beat_of(work, array);
  const Cycles stream = beat * passes.beats;
  const Cycles skew = array.systolic ? beat * (passes.rows + array.cols - 2) : Cycles(0);
  const Cycles fill = holds_weights ? passes.swap + skew : std::max(passes.swap, skew);
  const Cycles gap = array.preload_weights ? std::max(passes.preload - stream, Cycles(0)) : fill;

  Cost cost{.startup = array.startup + fill,
            .work = stream * passes.count + gap * (passes.count - 1),
            .macs = work.pixels() * work.channels * work.taps * work.kept_depth(),
            .widened = work.widens ? weights : 0,
            .scratchpad_bytes = scratchpad_bytes(work, array, weights)};
  Overheads& lost = cost.overheads;
  (!array.preload_weights ? lost.fill_and_drain
   : holds_weights        ? lost.weight_load
                          : lost.output_stage) = gap * (passes.count - 1);
  const Cycles outputs =
      output_time(work, machine) + (array.overlap_outputs ? Cycles(0) : cost.work);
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
