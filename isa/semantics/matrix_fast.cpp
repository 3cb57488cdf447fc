// Matrix instructions on 8-bit operands with a wrapping 32-bit accumulator. Such a sum is the same
// in any order, so the kernels may regroup it.

#include "isa/semantics/matrix.h"
#include "isa/semantics/simd/column_scales.h"
#include "isa/semantics/vector_fast.h"

namespace tilesim {
namespace {

using simd::kColumnGroup;
using simd::reuse;

// The input and the weights are widened in host memory, which would be too much past this size.
constexpr int64_t kLargestBuffer = int64_t{1} << 27;

/// Whether the results are the sums themselves, as in an integer product.
bool stores_sums(const Instruction& instruction, const OutputStage& output) {
  return !instruction.finish ||
         (instruction.dst_type == DataType::int32 && !instruction.per_channel &&
          output.scale == Scale{} && output.zero == 0 && output.min == INT32_MIN &&
          output.max == INT32_MAX);
}

/// The rows and the columns that the windows cover.
Pair patch_shape(const Instruction& in) {
  const auto size = [&](size_t axis) {
    return (in.shape[axis] - 1) * in.step[axis] + (in.window[axis] - 1) * in.dilation[axis] + 1;
  };
  return {size(0), size(1)};
}

/// Valid until the next call.
simd::Windows windows_of(const Instruction& in, int64_t run_taps) {
  const auto [height, width] = patch_shape(in);
  const int64_t count = in.shape[0] * in.shape[1];
  const int64_t padded = round_up(count, simd::kPixelGroup);
  const int64_t runs = in.window[0] * in.window[1] / run_taps;
  thread_local std::vector<int64_t> storage;
  const std::span<int64_t> pixels(reuse(storage, padded + runs), padded + runs);
  int64_t* next = pixels.data();
  const auto add_grid = [&](const Pair shape, const Pair step) {
    for (int64_t y = 0; y < shape[0]; ++y) {
      for (int64_t x = 0; x < shape[1]; ++x) *next++ = y * step[0] * width + x * step[1];
    }
  };
  add_grid({in.shape[0], in.shape[1]}, in.step);
  next = std::fill_n(next, padded - count, 0);
  add_grid({in.window[0], in.window[1] / run_taps}, in.dilation);
  return {height,  width, in.pad[0], in.pad[1], count, pixels.first(padded), pixels.last(runs),
          run_taps};
}

/// Elements of the scratchpad where a kernel can read them: in place if their last axis is adjacent
/// and there is slack after them, and otherwise in a dense copy.
class Operand {
 public:
  /// `shape` may join axes of `tile`.
  Operand(const Tile& tile, const Dims& shape, ByteView scratchpad) {
    const std::optional<Tile> joined = tile.shape == shape ? tile : tile.reshaped(shape);
    if (joined && (shape.back() == 1 || joined->strides.back() == size_of(tile.type)) &&
        tile.extent().within(std::ssize(scratchpad) - simd::kSlack)) {
      codes = &scratchpad[tile.address.value];
      strides = joined->strides;
    } else {
      copy_.resize(tile.bytes() + simd::kSlack);
      gather(tile, scratchpad, copy_);
      codes = copy_.data();
      strides = dense_strides(shape, tile.type);
    }
  }

  const uint8_t* codes;
  Dims strides;

 private:
  Bytes copy_;
};

/// A depthwise input has each channel once for every result that it gives.
Operand input_of(const MatrixOperands& operands, int64_t channels, ByteView scratchpad) {
  Tile input = operands.input;
  const Dims shape = {input.shape[0], input.shape[1], channels};
  if (channels != input.shape[2]) {
    input.shape.push_back(channels / input.shape[2]);
    input.strides.push_back(0);
  }
  return {input, shape, scratchpad};
}

void multiply(const Execution& execution, const MatrixOperands& operands,
              const int32_t* weight_zeros, const simd::Scales& scales, bool scaled) {
  const Instruction& in = execution.instruction;
  const MatrixWork& work = operands.work;
  const ByteView scratchpad = execution.scratchpad;
  const int64_t channels = work.depthwise ? work.channels : work.depth;
  const int64_t run_taps = !work.depthwise && in.dilation[1] == 1 ? in.window[1] : 1;

  const Operand input = input_of(operands, channels, scratchpad);
  const bool sparse = work.sparsity != Sparsity::none;
  const Bytes expanded = sparse ? unpacked_weights(execution, operands) : Bytes();
  const Tile filters =
      sparse ? Tile::dense(Space::scratchpad, {}, in.src2_type, {std::ssize(expanded)})
             : operands.weights;
  const Operand weights =
      work.depthwise
          ? Operand(operands.weights.permuted({1, 2, 0}), {work.taps, work.channels}, scratchpad)
          : Operand(filters, {work.channels, work.taps / run_taps, run_taps * work.depth},
                    sparse ? ByteView(expanded) : scratchpad);
  std::optional<Operand> partial;
  if (!in.start) partial.emplace(partial_sums(in), Dims(in.shape), scratchpad);

  const int64_t size = scaled ? 1 : 4;
  const int64_t columns = round_up(work.channels, kColumnGroup);
  thread_local Bytes padded;
  const bool pads = columns != work.channels;
  (work.depthwise ? execution.kernels->depthwise : execution.kernels->convolve)(
      {.image = {input.codes, in.src_type == DataType::int8,
                 execution.block<MatrixBlock>().src_zero, in.src_shape[0], in.src_shape[1],
                 channels, input.strides[0], input.strides[1]},
       .windows = windows_of(in, run_taps),
       .weights = {weights.codes, in.src2_type == DataType::int8, weight_zeros,
                   work.depthwise ? 1 : weights.strides[0],
                   weights.strides[work.depthwise ? 0 : 1]},
       .columns = work.channels,
       .partial_sums = partial ? partial->codes : nullptr,
       .scales = scales,
       .scaled = scaled,
       .results = pads ? reuse(padded, work.pixels() * columns * size) : execution.result.data(),
       .result_columns = columns});
  if (!pads) return;
  gather({.shape = {work.pixels(), work.channels * size}, .strides = {columns * size, 1}}, padded,
         execution.result);
}

bool suits_kernels(const Instruction& in, const MatrixWork& work, const MatrixBlock& block) {
  const auto [height, width] = patch_shape(in);
  const int64_t depth = std::max(work.depth, kColumnGroup);
  const int64_t copies = work.depthwise ? work.channels : 1;
  return is_8_bit(in.src_type) && is_8_bit(in.src2_type) && in.acc_bits == 32 &&
         in.overflow == Overflow::wrap && bounds_of(in.src_type).contains(block.src_zero) &&
         (stores_sums(in, block.output) || fits_rescale_kernel(block.output, in.dst_type)) &&
         std::max({Dims{height, width, depth}.product(),
                   Dims{in.src_shape[0], in.src_shape[1], copies}.product(),
                   Dims{work.taps, depth, kColumnGroup}.product(),
                   work.pixels() * round_up(work.channels, kColumnGroup)}) <= kLargestBuffer;
}

}  // namespace

bool try_fast_matrix(const Execution& execution, const MatrixOperands& operands) {
  const Instruction& in = execution.instruction;
  const auto block = execution.block<MatrixBlock>();
  if (execution.kernels == nullptr || !suits_kernels(in, operands.work, block)) return false;

  const std::vector<ChannelScale> channels = channel_scales(execution, operands);
  const int64_t columns = round_up(operands.work.channels, kColumnGroup);
  const bool scaled = !stores_sums(in, block.output);
  const int64_t bias_size = size_of(in.bias_type);
  simd::ColumnScales scales(columns, in.round);
  std::vector<int32_t> weight_zeros(columns);
  for (int64_t c = 0; c < operands.work.channels; ++c) {
    const ChannelScale channel = channels[c];
    if (!signed_bounds(15).contains(channel.weight_zero)) return false;
    if (scaled && !scales.set(c, {channel.multiplier, channel.shift})) return false;
    weight_zeros[c] = channel.weight_zero;
    if (in.finish && in.add_bias) {  // of which a wrapping sum takes the low bits
      scales.offsets()[c] =
          load_as<int32_t>(&execution.scratchpad[in.bias.offset.value + c * bias_size]);
    }
  }
  multiply(execution, operands, weight_zeros.data(),
           scales.with(block.output.zero, block.output.bounds(in.dst_type)), scaled);
  return true;
}

}  // namespace tilesim
