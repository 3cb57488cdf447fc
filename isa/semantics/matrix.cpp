// What the matrix unit accepts and computes.

#include "isa/semantics/matrix.h"

#include "isa/semantics/sparse_weights.h"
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
  const bool is_scaled = instruction.opcode == Opcode::mconv_scaled;
  const TypeSet integers = {int8, uint8, int16};
  const TypeSet floats = kWideFloatTypes | TypeSet{float8e4m3fn, float8e5m2};
  const TypeSet packed =
      instruction.opcode == Opcode::mdepthwise ? TypeSet{} : TypeSet{int4, uint4, float4e2m1};
  require_type("src_type", instruction.src_type,
               is_scaled ? floats : integers | TypeSet{uint16} | floats);
  require_type("weight_type", instruction.src2_type, integers | floats | packed);
  if (is_scaled) {
    require_type("dst_type", instruction.dst_type, kFloatTypes);
    require_type("scale_type", instruction.scale_type, kFloatTypes);
  } else {
    require_one_domain(instruction,
                       {instruction.dst_type, instruction.src_type, instruction.src2_type});
  }
  if (instruction.high_first && !is_packable(instruction.src2_type)) {
    throw InputError("high_first is true; accepted with {} weights: false",
                     name_of(instruction.src2_type));
  }
  if (!is_float(instruction.src_type)) {
    return require_type("bias_type", instruction.bias_type, {int32, int64});
  }
  if (instruction.add_bias) require_type("bias_type", instruction.bias_type, kFloatTypes);
  if (instruction.per_channel) throw InputError("per_channel is true; accepted with floats: false");
}

void check_sparsity(const Instruction& instruction) {
  const bool sparse = instruction.sparsity != Sparsity::none;
  const int64_t block = sparse ? SparseFormat{instruction.sparsity}.channels() : 1;
  if (instruction.sparse_offset >= block) {
    throw InputError("sparse_offset is {}; accepted with this sparsity: less than {}",
                     instruction.sparse_offset, block);
  }
  if (sparse && (instruction.high_first || instruction.has_zeros)) {
    throw InputError("{} is true; accepted with sparse weights: false",
                     instruction.high_first ? "high_first" : "has_zeros");
  }
}

void check_product(const Instruction& instruction) {
  check_types(instruction);
  check_sparsity(instruction);
  const int64_t inputs = instruction.src_shape[2];
  const int64_t outputs = instruction.shape[2];
  require_adjacent_channels("src_strides", instruction.src_strides, inputs, instruction.src_type);
  require_adjacent_channels("dst_strides", instruction.dst_strides, outputs, instruction.dst_type);
  if (inputs == 0) throw InputError("src_shape has 0 channels; accepted: 1 or more");
  if (instruction.block_offset >= instruction.block_size) {
    throw InputError("block_offset is {}; accepted: less than block_size, {}",
                     instruction.block_offset, instruction.block_size);
  }
  if (instruction.opcode == Opcode::mdepthwise && outputs % inputs != 0) {
    throw InputError("shape has {} channels; accepted: a multiple of the {} in src_shape", outputs,
                     inputs);
  }
}

Footprint product_footprint(const Instruction& instruction) {
  const MatrixOperands operands(instruction);
  Footprint tiles = accumulating_footprint(instruction, {operands.input, operands.weights});
  if (instruction.add_bias && instruction.finish) tiles.reads.push_back(operands.bias);
  if (instruction.per_channel || operands.work.widens) tiles.reads.push_back(operands.scales);
  if (instruction.has_zeros) tiles.reads.push_back(operands.zeros);
  return tiles;
}

Cost product_cost(const Instruction& instruction, const Settings& settings) {
  return matrix_cost(MatrixOperands(instruction).work, settings);
}

/// Adds every product to `sums`, in the order that defines a saturating result.
void accumulate(const Execution& execution, const MatrixOperands& operands,
                std::span<const ChannelScale> channels, std::span<int64_t> sums) {
  const Instruction& instruction = execution.instruction;
  const Accumulator accumulator = instruction.accumulator();
  const int64_t src_zero = execution.block<MatrixBlock>().src_zero;
  const std::vector<int64_t> input = execution.integers(operands.input);
  const std::vector<int64_t> weights =
      decode_integers(instruction.src2_type, unpacked_weights(execution, operands));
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

  const MatrixFinish finish(execution, operands);
  const Tile partial = partial_sums(instruction);
  std::vector<int64_t> sums =
      instruction.start ? std::vector<int64_t>(partial.elements()) : execution.integers(partial);
  accumulate(execution, operands, finish.channels, sums);
  finish(sums, execution.result);
}

}  // namespace

MatrixOperands::MatrixOperands(const Instruction& instruction)
    : input(instruction.src_tile()), weights(instruction.src2_tile()) {
  const auto [height, width, channels] = instruction.shape;
  const auto [window_height, window_width] = instruction.window;
  const bool depthwise = instruction.opcode == Opcode::mdepthwise;
  const bool widens = instruction.opcode == Opcode::mconv_scaled;
  work = {height,
          width,
          channels,
          window_height * window_width,
          depthwise ? 1 : instruction.src_shape[2],
          depthwise,
          widens ? instruction.src_type : wider(instruction.src_type, instruction.src2_type),
          instruction.sparsity,
          instruction.finish,
          widens};
  if (!work.floats()) work.sum_bytes = size_of(instruction.accumulator().type());
  input.shape = Dims(instruction.src_shape);
  weights.shape = {channels, window_height, window_width, work.depth};
  weights.strides = Dims(instruction.weight_strides);
  bias = Tile::dense(Space::scratchpad, instruction.bias.offset, instruction.bias_type, {channels});
  scales = Tile::dense(Space::scratchpad, instruction.scales.offset, DataType::int64, {channels});
  if (widens || is_packable(weights.type)) work.weight_bits = bits_of(weights.type);
  if (work.sparsity != Sparsity::none) {
    const SparseFormat format{work.sparsity, std::exchange(weights.type, DataType::uint8)};
    weights.shape.back() = ceil_div(instruction.sparse_offset + work.depth, format.channels());
    weights.shape.push_back(format.bytes());
    weights.strides.push_back(1);
  } else if (is_packable(weights.type)) {
    weights.type = DataType::uint8;
    weights.shape.back() = ceil_div(work.depth + (instruction.high_first ? 1 : 0), 2);
  }
  if (!widens) return;
  scales.type = instruction.scale_type;
  scales.shape.push_back(ceil_div(instruction.block_offset + work.depth, instruction.block_size));
  scales.strides = Dims(instruction.scale_strides);
  zeros = {Space::scratchpad, instruction.mask.offset, instruction.zero_type, scales.shape,
           Dims(instruction.mask_strides).part(0, 2)};
}

Dims MatrixOperands::dense_weight_strides() const {
  return dense_strides(weights.shape, weights.type).part(0, 4);
}

Bytes unpacked_weights(const Execution& execution, const MatrixOperands& operands) {
  const Instruction& instruction = execution.instruction;
  Bytes stored = gather(operands.weights, execution.scratchpad);
  if (const MatrixWork& work = operands.work; work.sparsity != Sparsity::none) {
    const std::vector<ChannelScale> channels = channel_scales(execution, operands);
    const auto zero = [&](int64_t row) -> int64_t {
      return work.widens ? instruction.imm : channels[row / work.taps].weight_zero;
    };
    return expand_rows({work.sparsity, instruction.src2_type}, stored, work.depth, zero,
                       instruction.sparse_offset);
  }
  if (!is_packable(instruction.src2_type)) return stored;
  return unpack_rows(instruction.src2_type, stored, operands.work.depth,
                     instruction.high_first ? 1 : 0);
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

MatrixFinish::MatrixFinish(const Execution& execution, const MatrixOperands& operands)
    : finishes(execution.instruction.finish),
      type(finishes ? execution.instruction.dst_type : partial_sums(execution.instruction).type),
      accumulator(execution.instruction.accumulator()),
      rounding(execution.instruction.round),
      output(execution.block<MatrixBlock>().output),
      channels(channel_scales(execution, operands)),
      bias(finishes && execution.instruction.add_bias ? execution.integers(operands.bias)
                                                      : std::vector<int64_t>(channels.size())) {}

void MatrixFinish::operator()(std::span<int64_t> sums, ByteSpan result) const {
  if (finishes) {
    for (size_t first = 0; first < sums.size(); first += bias.size()) {
      for (size_t c = 0; c < bias.size(); ++c) {
        sums[first + c] = accumulated(accumulator, sums[first + c], bias[c]);
      }
    }
    std::vector<Scale> scales(channels.size());
    std::ranges::transform(channels, scales.begin(), &ChannelScale::scale);
    rescale_all(sums, scales, rounding);
    output.finish(sums, type);
  }
  encode_integers(type, sums, result);
}

std::vector<InstructionDef> matrix_instructions() {
  using namespace field;  // NOLINT(google-build-using-namespace): the rows read as in the manual
  // clang-format off
  const Fields matrix = {&dst, &src, &weights, &shape, &src_shape, &window, &step, &dilation, &pad, &params, &dst_type, &src_type, &weight_type, &round, &dst_strides, &src_strides, &weight_strides, &add_bias, &bias, &bias_type, &per_channel, &scales, &acc, &start, &finish, &acc_bits, &overflow, &high_first};
  const auto with_sparsity = [](Fields fields) {
    fields.insert(fields.end(), {&sparsity, &sparse_offset});
    return fields;
  };
  const Fields scaled = {&dst, &src, &weights, &weight_scales, &shape, &src_shape, &window, &step, &dilation, &pad, &dst_type, &src_type, &weight_type, &dst_strides, &src_strides, &weight_strides, &high_first, &scale_type, &scale_strides, &block_size, &block_offset, &zero, &has_zeros, &weight_zeros, &zero_type, &zero_strides, &add_bias, &bias, &bias_type, &acc, &start, &finish};
  return {
    {Opcode::mconv, "mconv", Unit::matrix, with_sparsity(matrix), 5, "matrix",
     {{check_product, product_footprint, product_cost, execute}},
     "Convolution, or with a 1 x 1 window a matrix product: `dst[y, x, k] = output(bias[k] + sum((src - src_zero) * (weights[k] - weight_zero)))` over the window's rows, columns and channels, in that order. Taps outside `src_shape` add nothing. Takes integers of 8 and 16 bits, or floats. Weights may also have 4 bits."},
    {Opcode::mdepthwise, "mdepthwise", Unit::matrix, matrix, 5, "matrix",
     {{check_product, product_footprint, product_cost, execute}},
     "As `mconv`, but with m times as many output channels as input channels, output channel k reads only input channel k / m. Needs `matrix.depthwise`."},
    {Opcode::mconv_scaled, "mconv.scaled", Unit::matrix, with_sparsity(scaled), 6, "",
     {{check_product, product_footprint, product_cost, execute}},
     "As `mconv` on floats, with weights that are codes. On its way into the array, each becomes `(code - zero point) * scale`, worked out in float32 and rounded to `src_type`."},
  };
  // clang-format on
}

}  // namespace tilesim
