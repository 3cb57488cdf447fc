// Every kernel set that the host has, the scalar one included, against the general path.

#include "isa/assembly/instruction_text.h"
#include "isa/semantics/matrix.h"
#include "isa/semantics/vector_fast.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

using enum DataType;
constexpr int kTrials = 600;

class Kernels : public ::testing::Test {
 protected:
  Kernels() : scratchpad_(array_of(uint8, {}, random_.codes(uint8, 1 << 17)).data) {}

  DataType type() { return random_.one_of({int8, uint8}); }
  int32_t zero(DataType of) { return static_cast<int32_t>(random_.code(of)); }
  Rounding rounding() { return static_cast<Rounding>(random_.between(0, 3)); }
  Address somewhere() { return Address(random_.between(0, 5000)); }

  /// Short multipliers make ties, and shifts around `shift` keep results within 8 bits.
  Scale scale(int64_t shift) {
    const auto bits = random_.one_of<int64_t>({1, 2, 31, 31});
    const int64_t multiplier = random_.between(int64_t{1} << (bits - 1), (int64_t{1} << bits) - 1);
    const int64_t spread = random_.one_of({1, 1, 1, 25});
    return {static_cast<int32_t>(multiplier * random_.one_of({1, 1, -1})),
            static_cast<int32_t>(
                std::clamp<int64_t>(bits + shift + random_.between(-spread, spread), 0, 62))};
  }

  OutputStage output(DataType of, int64_t shift) {
    OutputStage stage{scale(shift), zero(of) / 2};
    if (random_.between(0, 3) == 0) std::tie(stage.min, stage.max) = std::pair(zero(of), zero(of));
    if (random_.between(0, 3) == 0) stage.min = stage.zero;  // a ReLU
    return stage;
  }

  /// Sometimes: dense pixels, weights in another order, or an operand at the scratchpad's very end.
  void vary_layout(Instruction& instruction) {
    const auto sometimes = [&] { return random_.between(0, 3) == 0; };
    const auto [height, width, channels] = instruction.src_shape;
    const auto [rows, columns] = instruction.window;
    const int64_t outputs = instruction.shape[2];
    if (sometimes()) instruction.src_strides = {width * channels, channels, 1};
    if (sometimes())
      instruction.weight_strides = {1, columns * outputs, outputs, rows * columns * outputs};
    if (sometimes())
      instruction.weight_strides = {rows * columns * channels, columns * channels, channels, 1};
    const MatrixOperands operands(instruction);
    const Address end(std::ssize(scratchpad_));
    if (sometimes()) instruction.src.offset += end - operands.input.extent().end;
    if (sometimes()) instruction.src2.offset += end - operands.weights.extent().end;
    if (sometimes()) instruction.acc.offset += end - partial_sums(instruction).extent().end;
  }

  /// Counts the trials that took the fast path, so that a test cannot pass by never taking it.
  template <class Struct, class TryFast>
  void compare(Instruction instruction, const Struct& block, TryFast try_fast) {
    instruction.params = ParamRegister{1};
    ParamBytes params{};
    store_as(params.data(), block);
    const InstructionSemantics& semantics = *definition_of(instruction.opcode).semantics;
    check_footprint(semantics.footprint(instruction), std::ssize(scratchpad_));
    Bytes expected(semantics.footprint(instruction).write.bytes());
    semantics.execute({instruction, params, scratchpad_, expected, nullptr});

    std::vector<simd::KernelSet> sets = {simd::scalar_kernels()};
    std::ranges::copy(simd::available_kernels(), std::back_inserter(sets));
    for (const simd::KernelSet& set : sets) {
      Bytes result(expected.size());
      if (!try_fast(Execution{instruction, params, scratchpad_, result, &set})) return;
      ASSERT_TRUE(result == expected)
          << set.name << ": " << assembly::format_instruction(instruction);
    }
    ++fast_trials_;
  }

  Random random_{7};
  Bytes scratchpad_;
  int fast_trials_ = 0;
};

TEST_F(Kernels, MatrixInstructionsAgree) {
  constexpr int64_t kScales = 100'000;
  for (int trial = 0; trial < kTrials; ++trial) {
    const bool depthwise = trial % 2 == 0;
    const auto inputs = random_.one_of<int64_t>({1, 3, 4, 16, 17, 35});
    const int64_t outputs =
        depthwise ? inputs * random_.between(1, 2) : random_.one_of<int64_t>({1, 16, 24, 33, 70});
    const auto pair = [&](int64_t low, int64_t high) {
      return Pair{random_.between(low, high), random_.between(low, high)};
    };
    const int64_t most = trial % 9 == 0 ? 13 : 5;  // the larger gives several chunks of windows
    Instruction instruction{
        .opcode = depthwise ? Opcode::mdepthwise : Opcode::mconv,
        .src = somewhere(),
        .src2 = somewhere(),
        .shape = {random_.between(1, most), random_.between(1, most), outputs},
        .dst_type = type(),
        .src_type = type(),
        .src2_type = type(),
        .round = rounding(),
        .window = pair(1, 3),
        .src_shape = {random_.between(0, most + 2), random_.between(1, most + 2), inputs},
        .step = pair(1, 2),
        .dilation = pair(1, 2),
        .pad = pair(-1, 2),
        .bias = somewhere(),
        .scales = Address(kScales),
        .bias_type = random_.one_of({int32, int32, int64}),
        .add_bias = trial % 3 == 0,
        .per_channel = trial % 5 < 2,
        .acc = somewhere(),
        .start = trial % 7 != 0,
        .finish = trial % 11 != 0};
    instruction = ProgramBuilder(machine()).with_default_strides(instruction);
    vary_layout(instruction);

    // VNNI serves only weights whose zero point is the middle of their type.
    const bool symmetric = random_.between(0, 1) == 0;
    const auto weight_zero = [&] {
      return !symmetric ? zero(instruction.src2_type) : instruction.src2_type == int8 ? 0 : 128;
    };
    const int64_t shift = instruction.add_bias || !instruction.start ? 24 : 8;
    for (int64_t c = 0; c < outputs; ++c) {
      ChannelScale entry = ChannelScale::from(scale(shift));
      entry.weight_zero = static_cast<int16_t>(weight_zero());
      store_as(&scratchpad_[kScales + 8 * c], entry);
    }
    const MatrixBlock block{zero(instruction.src_type), weight_zero(),
                            output(instruction.dst_type, shift)};
    compare(instruction, block, [](const Execution& execution) {
      return try_fast_matrix(execution, MatrixOperands(execution.instruction));
    });
  }
  EXPECT_GT(fast_trials_, kTrials * 9 / 10);
}

TEST_F(Kernels, ReductionsAgree) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto strides = [&] { return random_.one_of<int64_t>({0, 1, 1, 2, 40, -3}); };
    const Instruction instruction{
        .opcode = Opcode::vreduce,
        .src = somewhere() + 1000,
        .shape = {random_.between(1, 2), random_.between(1, 3), random_.between(1, 40)},
        .dst_type = random_.one_of({int8, int32}),
        .src_type = type(),
        .src_strides = {100, strides(), strides()},
        .kind = static_cast<ReduceKind>(trial % 3),
        .window = {random_.between(1, 4), random_.between(1, 9)},
        .window_strides = {strides(), 1},
        .acc = somewhere(),
        .start = trial % 4 != 0,
        .finish = trial % 5 != 0,
        .acc_bits = random_.one_of({32, 32, 48})};
    compare(instruction, ReduceBlock{zero(instruction.src_type), {}},
            [](const Execution& execution) {
              definition_of(Opcode::vreduce).semantics->execute(execution);
              return true;
            });
  }
  EXPECT_EQ(fast_trials_, kTrials);
}

TEST_F(Kernels, ElementwiseInstructionsAgree) {
  for (int trial = 0; trial < kTrials; ++trial) {
    Instruction instruction{
        .opcode = random_.one_of({Opcode::vadd, Opcode::vsub, Opcode::vmul}),
        .src = somewhere(),
        .src2 = somewhere(),
        .shape = {1, random_.between(1, 3), random_.one_of<int64_t>({5, 64, 1500})},
        .dst_type = type(),
        .src_type = type(),
        .src2_type = type(),
        .round = rounding()};
    instruction = ProgramBuilder(machine()).with_default_strides(instruction);
    const bool product = instruction.opcode == Opcode::vmul;
    const int32_t widen = product ? 0 : random_.one_of({0, 20});
    const BinaryBlock binary{{zero(instruction.src_type), scale(1)},
                             {zero(instruction.src2_type), scale(1)},
                             widen,
                             output(instruction.dst_type, product ? 5 : widen)};
    compare(instruction, binary,
            [&](const Execution& execution) { return try_fast_binary(execution, binary); });

    instruction.opcode = random_.one_of({Opcode::vabs, Opcode::vconvert});
    const AbsBlock unary{binary.src.zero, output(instruction.dst_type, 0)};
    compare(instruction, unary, [&](const Execution& execution) {
      return try_fast_unary(execution, unary.src_zero, instruction.opcode == Opcode::vabs,
                            unary.output);
    });
  }
  EXPECT_GT(fast_trials_, 2 * kTrials * 8 / 10);
}

}  // namespace
}  // namespace tilesim::test
