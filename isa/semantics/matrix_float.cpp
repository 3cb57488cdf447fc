// Matrix instructions on floats.

#include <numeric>

#include "isa/semantics/matrix.h"

namespace tilesim {
namespace {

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

/// Adds every product to `sums`, in the order that defines the result.
void accumulate(const Execution& execution, const MatrixOperands& operands, float* sum) {
  const Instruction& in = execution.instruction;
  const MatrixWork& work = operands.work;
  const std::vector<float> input = execution.floats(operands.input);
  const std::vector<float> weights = float_weights(execution, operands);
  const int64_t inputs = in.src_shape[2];
  for_each_index(Dims(in.shape), [&](const Dims& out) {
    const int64_t first_channel = work.depthwise ? out[2] / (work.channels / inputs) : 0;
    for_each_tap(in, out[0], out[1], [&](int64_t tap, int64_t position) {
      const float* pixel = &input[position * inputs + first_channel];
      const float* filter = &weights[(out[2] * work.taps + tap) * work.depth];
      *sum = std::inner_product(pixel, pixel + work.depth, filter, *sum);
    });
    ++sum;
  });
}

}  // namespace

std::vector<float> float_weights(const Execution& execution, const MatrixOperands& operands) {
  std::vector<float> weights =
      decode_numbers(execution.instruction.src2_type, unpacked_weights(execution, operands));
  if (operands.work.widens) widen(execution, operands, weights);
  return weights;
}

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
