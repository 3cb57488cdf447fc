// The plans, with every kernel set that the host has, against the general path.

#include "isa/assembly/instruction_text.h"
#include "isa/semantics/matrix.h"
#include "isa/semantics/plans/plan.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

using enum DataType;
constexpr int kTrials = 600;

class Plans : public ::testing::Test {
 protected:
  Plans() : scratchpad_(array_of(uint8, {}, random_.codes(uint8, 1 << 18)).data) {}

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
    const int64_t size = size_of(instruction.src_type);
    if (sometimes()) instruction.src_strides = {width * channels * size, channels * size, size};
    if (size_of(instruction.src2_type) == 1 && sometimes())
      instruction.weight_strides = {1, columns * outputs, outputs, rows * columns * outputs};
    if (sometimes()) {
      std::ranges::copy(MatrixOperands(instruction).dense_weight_strides(),
                        instruction.weight_strides.begin());
    }
    const MatrixOperands operands(instruction);
    const Address end(std::ssize(scratchpad_));
    if (sometimes()) instruction.src.offset += end - operands.input.extent().end;
    if (sometimes()) instruction.src2.offset += end - operands.weights.extent().end;
    if (sometimes()) instruction.acc.offset += end - partial_sums(instruction).extent().end;
  }

  /// Windows of all sorts. The types are left to the caller.
  Instruction convolution(int trial) {
    const bool depthwise = trial % 2 == 0;
    const auto inputs = random_.one_of<int64_t>({1, 3, 4, 16, 17, 35});
    const int64_t outputs =
        depthwise ? inputs * random_.between(1, 2) : random_.one_of<int64_t>({1, 16, 24, 33, 70});
    const auto pair = [&](int64_t low, int64_t high) {
      return Pair{random_.between(low, high), random_.between(low, high)};
    };
    const int64_t most = trial % 9 == 0 ? 13 : 5;  // the larger gives several chunks of windows
    return {.opcode = depthwise ? Opcode::mdepthwise : Opcode::mconv,
            .src = somewhere(),
            .src2 = somewhere(),
            .shape = {random_.between(1, most), random_.between(1, most), outputs},
            .round = rounding(),
            .window = pair(1, 3),
            .src_shape = {random_.between(0, most + 2), random_.between(1, most + 2), inputs},
            .step = pair(1, 2),
            .dilation = pair(1, 2),
            .pad = pair(-1, 2),
            .bias = somewhere() + 120'000,
            .scales = Address(kScales),
            .add_bias = trial % 3 == 0,
            .acc = somewhere() + 130'000,
            .start = trial % 7 != 0,
            .finish = trial % 11 != 0};
  }

  /// Gives it a table of scales, and returns its block.
  MatrixBlock quantize(const Instruction& instruction, int64_t shift) {
    // VNNI serves only weights whose zero point is the middle of their type.
    const bool symmetric = random_.between(0, 1) == 0;
    const auto weight_zero = [&] {
      return !symmetric ? zero(instruction.src2_type) : instruction.src2_type == uint8 ? 128 : 0;
    };
    for (int64_t c = 0; c < instruction.shape[2]; ++c) {
      ChannelScale entry = ChannelScale::from(scale(shift));
      entry.weight_zero = static_cast<int16_t>(weight_zero());
      store_as(&scratchpad_[kScales + 8 * c], entry);
    }
    return {zero(instruction.src_type), weight_zero(), output(instruction.dst_type, shift)};
  }

  void fill(const Tile& tile, const std::function<int64_t()>& value) {
    Ints values(tile.elements());
    std::ranges::generate(values, value);
    scatter(tile, array_of(tile.type, {}, values).data, scratchpad_);
  }

  /// Mostly numbers of like size, so that sums round, with one in `rarity` from the type's corners.
  void fill_with_floats(const Tile& tile, int64_t rarity) {
    if (!is_float(tile.type)) return;
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    std::vector<float> values(tile.elements());
    std::ranges::generate(values, [&] {
      const auto whole = static_cast<float>(random_.between(-(1 << 24), 1 << 24));
      if (random_.between(1, rarity) > 1) return std::ldexp(whole, -22);
      return random_.one_of({0.0F, -0.0F, kInfinity, -kInfinity, -std::nanf("5"), 0.49999997F,
                             std::round(whole / 1e6F) / 2, 65520.0F,
                             std::ldexp(whole, static_cast<int>(random_.between(-170, 104)))});
    });
    Bytes bytes = copy_of(bytes_of(values));
    if (tile.type != float32) encode_floats(tile.type, values, bytes);
    scatter(tile, bytes, scratchpad_);
  }

  /// Counts the trials that had a plan, so that a test cannot pass by never having one.
  void compare(const Instruction& instruction, const ParamBytes& params = {}) {
    const InstructionSemantics& semantics = *definition_of(instruction.opcode).semantics;
    semantics.check(instruction);
    const Footprint tiles = semantics.footprint(instruction);
    check_footprint(tiles, std::ssize(scratchpad_));
    const Tile target = with_gaps(tiles.write);
    Bytes expected(target.extent().size());
    const std::string fault = fault_in([&] {
      Bytes dense(target.bytes());
      semantics.execute({instruction, params, scratchpad_, dense, nullptr});
      scatter(target, dense, expected);
    });

    for (const simd::KernelSet& set : simd::available_kernels()) {
      const Plan plan = plan_of({{instruction, params, scratchpad_, {}, &set}, target});
      Bytes result(expected.size());
      bool done = true;
      const std::string met = fault_in([&] { done = plan && plan(scratchpad_, result.data()); });
      if (!done) return;
      ASSERT_TRUE(met == fault && (!fault.empty() || result == expected))
          << set.name << ": " << assembly::format_instruction(instruction);
    }
    ++planned_trials_;
  }
  template <class Struct>
  void compare_with(Instruction instruction, const Struct& block) {
    instruction.params = ParamRegister{1};
    ParamBytes params{};
    store_as(params.data(), block);
    compare(instruction, params);
  }

  static std::string fault_in(const std::function<void()>& work) {
    try {
      work();
    } catch (const Fault& fault) {
      return fault.what();
    }
    return "";
  }

  Tile with_gaps(const Tile& written) {
    Tile target = written.made_dense();
    target.strides[1] += random_.one_of({0, 0, 3, 16});
    target.strides[0] = target.shape[1] * target.strides[1];
    return target;
  }

  /// Rows that are dense, padded, repeated or strided.
  Instruction elementwise(Opcode opcode, DataType result, DataType first, DataType second) {
    Instruction instruction = ProgramBuilder(machine()).with_default_strides(
        {.opcode = opcode,
         .src = somewhere(),
         .src2 = somewhere() + 60'000,
         .shape = {random_.between(1, 2), random_.between(1, 2),
                   random_.one_of<int64_t>({1, 5, 19, 64, 1500})},
         .dst_type = result,
         .src_type = first,
         .src2_type = second,
         .round = static_cast<Rounding>(random_.between(0, is_float(first) ? 5 : 3)),
         .test = static_cast<Comparison>(random_.between(0, 5)),
         .mask = somewhere()});
    for (Triple* strides : {&instruction.src_strides, &instruction.src2_strides}) {
      for (int64_t& stride : *strides) stride *= random_.one_of({1, 1, 1, 1, 1, 0, 2});
    }
    return instruction;
  }

  static constexpr int64_t kScales = 100'000;

  Random random_{7};
  Bytes scratchpad_;
  int planned_trials_ = 0;
};

TEST_F(Plans, ProductsOfBytesAgree) {
  for (int trial = 0; trial < kTrials; ++trial) {
    Instruction in = convolution(trial);
    std::tie(in.dst_type, in.src_type, in.src2_type) = std::tuple{type(), type(), type()};
    in.bias_type = random_.one_of({int32, int32, int64});
    in.per_channel = trial % 5 < 2;
    in = ProgramBuilder(machine()).with_default_strides(in);
    vary_layout(in);
    compare_with(in, quantize(in, in.add_bias || !in.start ? 24 : 8));
  }
  EXPECT_EQ(planned_trials_, kTrials);
}

// The widths lie on both sides of what the sums reach.
TEST_F(Plans, ProductsAgreeWithAnyAccumulatorAndAnyIntegers) {
  for (int trial = 0; trial < 4 * kTrials; ++trial) {
    Instruction in = convolution(trial);
    in.dst_type = random_.one_of({int8, uint8, int16, int32});
    in.src_type = random_.one_of({int8, int8, uint8, uint8, int16, uint16});
    in.src2_type = in.opcode == Opcode::mconv ? random_.one_of({int8, uint8, int4, uint4}) : type();
    in.per_channel = trial % 5 < 2;
    in.acc_bits = random_.one_of({15, 17, 18, 19, 20, 21, 22, 24, 31, 32, 33, 48, 64});
    in.overflow = random_.one_of({Overflow::wrap, Overflow::saturate, Overflow::fault});
    in = ProgramBuilder(machine()).with_default_strides(in);
    const Bounds range = signed_bounds(std::min<int64_t>(in.acc_bits, 62) - trial % 4 * 3);
    const auto value = [&] { return random_.between(range.min, range.max); };
    fill(partial_sums(in), value);
    if (in.acc_bits > 32) in.bias_type = int64;
    fill(MatrixOperands(in).bias, value);
    compare_with(in, quantize(in, std::min<int64_t>(in.acc_bits, 24) - bits_of(in.dst_type) / 2));
  }
  EXPECT_GT(planned_trials_, 4 * kTrials * 6 / 10);
}

TEST_F(Plans, ProductsOfFloatsAgree) {
  for (int trial = 0; trial < 2 * kTrials; ++trial) {
    Instruction in = convolution(trial);
    for (DataType* type : {&in.dst_type, &in.src_type, &in.src2_type, &in.bias_type}) {
      *type = random_.one_of({float32, float32, float32, float16, bfloat16, float8e4m3fn});
    }
    in = ProgramBuilder(machine()).with_default_strides(in);
    vary_layout(in);
    const MatrixOperands operands(in);
    for (const Tile& tile : {operands.input, operands.weights, operands.bias, partial_sums(in)}) {
      fill_with_floats(tile, trial % 5 == 0 ? 50 : INT32_MAX);
    }
    compare(in);
  }
  EXPECT_GT(planned_trials_, 2 * kTrials * 8 / 10);
}

TEST_F(Plans, ATapOutsideTheInputLeavesAPartialSumOfMinusZero) {
  const Instruction in = ProgramBuilder(machine()).with_default_strides({.opcode = Opcode::mconv,
                                                                         .dst_type = float32,
                                                                         .src_type = float32,
                                                                         .src2_type = float32,
                                                                         .pad = {1, 0},
                                                                         .acc = Address(64),
                                                                         .start = false});
  store_as(scratchpad_.data(), 1.0F);
  store_as(&scratchpad_[64], -0.0F);
  Bytes result(4);
  compute(*definition_of(in.opcode).semantics,
          {in, {}, scratchpad_, result, simd::chosen_kernels()});
  EXPECT_EQ(load_as<uint32_t>(result.data()), 0x80000000);
}

TEST_F(Plans, ReductionsAgree) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto strides = [&] { return random_.one_of<int64_t>({0, 1, 1, 2, 40, -3}); };
    Instruction instruction{
        .opcode = Opcode::vreduce,
        .params = ParamRegister{1},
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
        .acc_bits = random_.one_of({12, 16, 32, 32, 48}),
        .overflow = random_.one_of({Overflow::wrap, Overflow::saturate})};
    const InstructionSemantics& semantics = *definition_of(Opcode::vreduce).semantics;
    ParamBytes params{};
    store_as(params.data(), ReduceBlock{zero(instruction.src_type), {}});
    Bytes expected(semantics.footprint(instruction).write.bytes());
    Bytes result(expected.size());
    semantics.execute({instruction, params, scratchpad_, expected, nullptr});
    compute(semantics, {instruction, params, scratchpad_, result, simd::chosen_kernels()});
    ASSERT_TRUE(result == expected) << assembly::format_instruction(instruction);

    instruction.params = ParamRegister::none;
    instruction.src_type = float32;
    instruction.dst_type = random_.one_of({float32, float16});
    for (int64_t& stride : instruction.src_strides) stride *= 4;
    for (int64_t& stride : instruction.window_strides) stride *= 4;
    fill_with_floats(semantics.footprint(instruction).reads[0], 40);
    compare(instruction);
  }
  EXPECT_EQ(planned_trials_, kTrials);
}

TEST_F(Plans, ElementwiseIntegersAgree) {
  using enum Opcode;
  const auto any = [&] { return random_.one_of({int8, int8, uint8, uint8, int16, uint16}); };
  for (int trial = 0; trial < kTrials; ++trial) {
    Instruction in =
        elementwise(random_.one_of({vadd, vsub, vmul, vmax, vmin}), any(), any(), any());
    const bool product = in.opcode == vmul;
    const int32_t widen = product ? 0 : random_.one_of({0, 12, 20});
    const BinaryBlock binary{{zero(in.src_type), scale(1)},
                             {zero(in.src2_type), scale(1)},
                             widen,
                             output(in.dst_type, product ? 5 : widen)};
    compare_with(in, binary);
    if (trial % 4 == 0) in.dst_type = int32;
    compare(in);
    in.opcode = random_.one_of({vabs, vconvert});
    compare_with(in, AbsBlock{binary.src.zero, output(in.dst_type, 0)});
    compare(in);
  }
  EXPECT_GT(planned_trials_, 4 * kTrials * 8 / 10);
}

TEST_F(Plans, ElementwiseFloatsAgree) {
  using enum Opcode;
  const auto any = [&] {
    return random_.one_of({float32, float32, float32, float32, float16, bfloat16, float8e5m2});
  };
  for (int trial = 0; trial < 5 * kTrials; ++trial) {
    const Opcode opcode = random_.one_of({vadd, vsub, vmul, vdiv, vmax, vmin, vconvert, vabs, vsqrt,
                                          vsign, vexp, vround, vcompare, vselect});
    const Instruction in = opcode == vselect ? elementwise(opcode, float32, float32, float32)
                                             : elementwise(opcode, any(), any(), any());
    fill_with_floats(in.src_tile(), 3);
    fill_with_floats(in.src2_tile(), 3);
    if (opcode == vselect)
      fill(in.mask_tile().as(uint8), [&] { return random_.one_of({0, 1, 128}); });
    compare(in);
  }
  EXPECT_EQ(planned_trials_, 5 * kTrials);
}

TEST_F(Plans, ConversionsBetweenFloatsAndIntegersAgree) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const DataType integer = random_.one_of({int8, uint8, int16, uint16});
    compare_with(elementwise(Opcode::vconvert, float32, integer, int8),
                 ConvertBlock{zero(integer)});
    const Instruction in =
        elementwise(Opcode::vconvert, integer, random_.one_of({float32, float16}), int8);
    fill_with_floats(in.src_tile(), 3);
    compare_with(in, ConvertBlock{0, output(integer, 0)});
  }
  EXPECT_EQ(planned_trials_, 2 * kTrials);
}

// Each code of 16 bits, and as the top of a float32 with the bottoms that lie at and beside a tie.
TEST_F(Plans, FunctionsOfEveryMagnitudeAgree) {
  constexpr int64_t kCodes = 1 << 16;
  const auto over_all = [&](Opcode opcode, DataType from, DataType to) {
    compare(ProgramBuilder(machine()).with_default_strides(
        {.opcode = opcode, .shape = {1, 1, kCodes}, .dst_type = to, .src_type = from}));
  };
  fill(Tile::dense(Space::scratchpad, {}, uint16, {kCodes}),
       [code = 0]() mutable { return code++; });
  over_all(Opcode::vconvert, float16, float32);
  over_all(Opcode::vconvert, bfloat16, float32);
  for (const int bottom : {0, 0x0FFF, 0x1000, 0x1001, 0x3000, 0x7FFF, 0x8000, 0x8001, 0xF000}) {
    for (int64_t top = 0; top < kCodes; ++top) {
      store_as(&scratchpad_[4 * top], static_cast<uint32_t>(top << 16 | bottom));
    }
    over_all(Opcode::vconvert, float32, float16);
    over_all(Opcode::vconvert, float32, bfloat16);
    over_all(Opcode::vexp, float32, float32);
  }
  EXPECT_EQ(planned_trials_, 29);
}

}  // namespace
}  // namespace tilesim::test
