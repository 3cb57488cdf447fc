// What the matrix unit accepts and computes.

#include "isa/semantics/matrix.h"

#include "isa/semantics/stages.h"

namespace tilesim {
namespace {

void require_adjacent_channels(std::string_view field, const Triple& strides, int64_t channels,
                               DataType type) {
  if (channels > 1 && strides[2] != size_of(type)) {
    throw InputError("{} ends in {}; accepted: {}, since channels lie side by side", field,
                     strides[2], size_of(type));
  }
}

void check_types(const Instruction& instruction) {
  using enum DataType;
  require_type("src_type", instruction.src_type, TypeSet{int8, uint8, int16} | kFloatTypes);
  require_type("weight_type", instruction.src2_type, TypeSet{int8, uint8, int16} | kFloatTypes);
  require_one_domain(instruction,
                     {instruction.dst_type, instruction.src_type, instruction.src2_type});
  if (!is_float(instruction.src_type)) {
    return require_type("bias_type", instruction.bias_type, {int32, int64});
  }
  if (instruction.add_bias) require_type("bias_type", instruction.bias_type, kFloatTypes);
  if (instruction.per_channel) throw InputError("per_channel is true; accepted with floats: false");
}

void check(const Instruction& instruction) {
  check_types(instruction);
  const int64_t inputs = instruction.src_shape[2];
  const int64_t outputs = instruction.shape[2];
  require_adjacent_channels("src_strides", instruction.src_strides, inputs, instruction.src_type);
  require_adjacent_channels("dst_strides", instruction.dst_strides, outputs, instruction.dst_type);
  if (inputs == 0) throw InputError("src_shape has 0 channels; accepted: 1 or more");
  if (instruction.opcode == Opcode::mdepthwise && outputs % inputs != 0) {
    throw InputError("shape has {} channels; accepted: a multiple of the {} in src_shape", outputs,
                     inputs);
  }
}

Footprint footprint(const Instruction& instruction) {
  const MatrixOperands operands(instruction);
  Footprint tiles = accumulating_footprint(instruction, {operands.input, operands.weights});
  if (instruction.add_bias && instruction.finish) tiles.reads.push_back(operands.bias);
  if (instruction.per_channel) tiles.reads.push_back(operands.scales);
  return tiles;
}

Cost cost(const Instruction& instruction, const Settings& settings) {
  return matrix_cost(MatrixOperands(instruction).work, settings.matrix);
}

/// Adds every product to `sums`, in the order that defines a saturating result.
void accumulate(const Execution& execution, const MatrixOperands& operands,
                std::span<const ChannelScale> channels, std::span<int64_t> sums) {
  const Instruction& instruction = execution.instruction;
  const Accumulator accumulator = instruction.accumulator();
  const int64_t src_zero = execution.block<MatrixBlock>().src_zero;
  const std::vector<int64_t> input = execution.integers(operands.input);
  const std::vector<int64_t> weights = execution.integers(operands.weights);
  const MatrixWork& work = operands.work;
  const int64_t inputs = instruction.src_shape[2];

  auto sum = sums.begin();
  for_each_index(Dims(instruction.shape), [&](const Dims& out) {
    const int64_t first_channel = work.depthwise ? out[2] / (work.channels / inputs) : 0;
    const int64_t weight_zero = channels[out[2]].weight_zero;
    for_each_tap(instruction, out[0], out[1], [&](int64_t tap, int64_t position) {
      const int64_t* pixel = &input[position * inputs + first_channel];
      const int64_t* filter = &weights[(out[2] * work.taps + tap) * work.depth];
      int64_t running = *sum;
      for (int64_t d = 0; d < work.depth; ++d) {
        running =
            accumulated(accumulator, running, (pixel[d] - src_zero) * (filter[d] - weight_zero));
      }
      *sum = running;
    });
    ++sum;
  });
}

void execute(const Execution& execution) {
  const Instruction& instruction = execution.instruction;
  const MatrixOperands operands(instruction);
  if (operands.work.floats()) return execute_float_matrix(execution, operands);
  if (try_fast_matrix(execution, operands)) return;

  const std::vector<ChannelScale> channels = channel_scales(execution, operands);
  const Tile partial = partial_sums(instruction);
  std::vector<int64_t> sums =
      instruction.start ? std::vector<int64_t>(partial.elements()) : execution.integers(partial);
  accumulate(execution, operands, channels, sums);
  if (!instruction.finish) return encode_integers(partial.type, sums, execution.result);

  const std::vector<int64_t> bias = instruction.add_bias ? execution.integers(operands.bias)
                                                         : std::vector<int64_t>(channels.size());
  const OutputStage output = execution.block<MatrixBlock>().output;
  const Bounds bounds = output.bounds(instruction.dst_type);
  for (size_t i = 0; i < sums.size(); ++i) {
    const size_t channel = i % channels.size();
    const int64_t sum = instruction.accumulator().add(sums[i], bias[channel]);
    sums[i] = output.finish(rescale(sum, channels[channel].scale(), instruction.round), bounds);
  }
  encode_integers(instruction.dst_type, sums, execution.result);
}

}  // namespace

MatrixOperands::MatrixOperands(const Instruction& instruction)
    : input(instruction.src_tile()), weights(instruction.src2_tile()) {
  const auto [height, width, channels] = instruction.shape;
  const auto [window_height, window_width] = instruction.window;
  const bool depthwise = instruction.opcode == Opcode::mdepthwise;
  work = {height,
          width,
          channels,
          window_height * window_width,
          depthwise ? 1 : instruction.src_shape[2],
          depthwise,
          wider(instruction.src_type, instruction.src2_type),
          instruction.finish};
  input.shape = Dims(instruction.src_shape);
  weights.shape = {channels, window_height, window_width, work.depth};
  weights.strides = Dims(instruction.weight_strides);
  bias = Tile::dense(Space::scratchpad, instruction.bias.offset, instruction.bias_type, {channels});
  scales = Tile::dense(Space::scratchpad, instruction.scales.offset, DataType::int64, {channels});
}

std::vector<ChannelScale> channel_scales(const Execution& execution,
                                         const MatrixOperands& operands) {
  const auto block = execution.block<MatrixBlock>();
  ChannelScale shared = ChannelScale::from(block.output.scale);
  shared.weight_zero = static_cast<int16_t>(block.weight_zero);
  std::vector<ChannelScale> channels(operands.work.channels, shared);
  if (execution.instruction.per_channel) {
    std::memcpy(channels.data(), &execution.scratchpad[operands.scales.address.value],
                operands.scales.bytes());
  }
  return channels;
}

std::vector<InstructionDef> matrix_instructions() {
  using namespace field;  // NOLINT(google-build-using-namespace): the rows read as in the manual
  // clang-format off
  const Fields matrix = {&dst, &src, &weights, &shape, &src_shape, &window, &step, &dilation, &pad, &params, &dst_type, &src_type, &weight_type, &round, &dst_strides, &src_strides, &weight_strides, &add_bias, &bias, &bias_type, &per_channel, &scales, &acc, &start, &finish, &acc_bits, &overflow};
  return {
    {Opcode::mconv, "mconv", Unit::matrix, matrix, 5, "matrix",
     {{check, footprint, cost, execute}},
     "Convolution, or with a 1 x 1 window a matrix product: `dst[y, x, k] = output(bias[k] + sum((src - src_zero) * (weights[k] - weight_zero)))` over the window's rows, columns and channels, in that order. Taps outside `src_shape` add nothing. Takes integers of 8 and 16 bits, or floats."},
    {Opcode::mdepthwise, "mdepthwise", Unit::matrix, matrix, 5, "matrix",
     {{check, footprint, cost, execute}},
     "As `mconv`, but with m times as many output channels as input channels, output channel k reads only input channel k / m. Needs `matrix.depthwise`."},
  };
  // clang-format on
}

}  // namespace tilesim
