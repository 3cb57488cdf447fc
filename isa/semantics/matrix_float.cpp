// Matrix instructions on floats. Each sum keeps its order, so only the innermost loops, which go
// across the output channels, may be vectorised.

#include "isa/semantics/matrix.h"

namespace tilesim {
namespace {

/// One tap of a convolution. `weights` has a row of output channels for each input channel.
void add_dense_tap(std::span<const float> pixel, const float* __restrict weights,
                   float* __restrict sums, int64_t channels) {
  for (const float input : pixel) {
    for (int64_t c = 0; c < channels; ++c) sums[c] += input * weights[c];
    weights += channels;
  }
}

void add_depthwise_tap(std::span<const float> pixel, const float* __restrict weights,
                       float* __restrict sums, int64_t channels) {
  const int64_t copies = channels / std::ssize(pixel);
  for (int64_t copy = 0; copy < copies; ++copy) {
    for (int64_t i = 0, c = copy; c < channels; ++i, c += copies) sums[c] += pixel[i] * weights[c];
  }
}

/// Makes weights of the codes, which are in dense order.
void widen(const Execution& execution, const MatrixOperands& operands, std::vector<float>& codes) {
  const Instruction& in = execution.instruction;
  const MatrixWork& work = operands.work;
  const std::vector<float> scales = execution.floats(operands.scales);
  const std::vector<float> zeros =
      in.has_zeros ? decode_numbers(in.zero_type, gather(operands.zeros, execution.scratchpad))
                   : std::vector(scales.size(), static_cast<float>(in.imm));
  const int64_t blocks = operands.scales.shape[1];
  for (int64_t row = 0; row < work.channels * work.taps; ++row) {
    float* const own = &codes[row * work.depth];
    for (int64_t block = 0, d = 0; block < blocks; ++block) {
      const float scale = scales[row / work.taps * blocks + block];
      const float zero = zeros[row / work.taps * blocks + block];
      const int64_t end = std::min((block + 1) * in.block_size - in.block_offset, work.depth);
      for (; d < end; ++d) own[d] = (own[d] - zero) * scale;
    }
  }
  if (in.src_type == DataType::float32) return;
  Bytes rounded(codes.size() * size_of(in.src_type));
  encode_floats(in.src_type, codes, rounded);
  codes = decode_floats(in.src_type, rounded);
}

/// With a row of output channels for each tap and input channel.
std::vector<float> weights_by_term(const Execution& execution, const MatrixOperands& operands) {
  std::vector<float> by_channel =
      decode_numbers(execution.instruction.src2_type, unpacked_weights(execution, operands));
  if (operands.work.widens) widen(execution, operands, by_channel);
  const int64_t channels = operands.work.channels;
  const int64_t terms = operands.work.taps * operands.work.depth;
  constexpr int64_t kAtOnce = 8;  // rows, whose lines then stay in the host's cache
  std::vector<float> by_term(by_channel.size());
  for (int64_t first = 0; first < channels; first += kAtOnce) {
    const int64_t end = std::min(first + kAtOnce, channels);
    for (int64_t term = 0; term < terms; ++term) {
      for (int64_t c = first; c < end; ++c)
        by_term[term * channels + c] = by_channel[c * terms + term];
    }
  }
  return by_term;
}

void accumulate(const Execution& execution, const MatrixOperands& operands, float* sums) {
  const Instruction& in = execution.instruction;
  const MatrixWork& work = operands.work;
  const std::vector<float> input = execution.floats(operands.input);
  const std::vector<float> weights = weights_by_term(execution, operands);
  const int64_t inputs = in.src_shape[2];
  const auto add_tap = work.depthwise ? add_depthwise_tap : add_dense_tap;
  for (int64_t y = 0; y < in.shape[0]; ++y) {
    for (int64_t x = 0; x < in.shape[1]; ++x, sums += work.channels) {
      for_each_tap(in, y, x, [&](int64_t tap, int64_t pixel) {
        add_tap(std::span(input).subspan(pixel * inputs, inputs),
                &weights[tap * work.depth * work.channels], sums, work.channels);
      });
    }
  }
}

}  // namespace

void execute_float_matrix(const Execution& execution, const MatrixOperands& operands) {
  const Instruction& instruction = execution.instruction;
  const Tile partial = partial_sums(instruction);
  std::vector<float> sums =
      instruction.start ? std::vector<float>(partial.elements()) : execution.floats(partial);
  accumulate(execution, operands, sums.data());
  if (!instruction.finish) return encode_floats(partial.type, sums, execution.result);

  if (instruction.add_bias) {
    const std::vector<float> bias = execution.floats(operands.bias);
    for (size_t first = 0; first < sums.size(); first += bias.size()) {
      for (size_t c = 0; c < bias.size(); ++c) sums[first + c] += bias[c];
    }
  }
  encode_floats(instruction.dst_type, sums, execution.result);
}

}  // namespace tilesim
