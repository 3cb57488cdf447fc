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

void accumulate(const Execution& execution, const MatrixOperands& operands, float* sums) {
  const Instruction& in = execution.instruction;
  const MatrixWork& work = operands.work;
  const std::vector<float> input = execution.floats(operands.input);
  const std::vector<float> weights = execution.floats(operands.weights.permuted({1, 2, 3, 0}));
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
