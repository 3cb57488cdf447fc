// The reference's values and bounds, against figures worked out by hand and planted mistakes.

#include <numeric>

#include "isa/assembly/assembler.h"
#include "isa/assembly/disassembler.h"
#include "sim/frontends/op/catalogue.h"
#include "sim/verify/comparison/reference_comparison.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

using enum DataType;

/// "abs x=1 x-zero=5"
SingleOpGraphBuilder built(std::string_view words) {
  const std::vector<std::string_view> items = split(words, ' ');
  OpFlags flags;
  for (const std::string_view item : std::span(items).subspan(1)) {
    flags.given.emplace(split(item, '=')[0], split(item, '=')[1]);
  }
  return build_op(op_named(items[0]), flags);
}

ReferenceComparison comparison_of(std::string_view words, const Changes& changes = {},
                                  const CompileOptions& options = {},
                                  const RunOptions& running = {}) {
  const SingleOpGraphBuilder builder = built(words);
  return compare_with_reference(builder.graph, builder.values, machine(changes), options, running);
}

Ints output_of(const ReferenceComparison& comparison) {
  return values_of(comparison.values.at(comparison.graph.outputs[0]));
}
double bound_of(const ReferenceComparison& comparison, size_t i = 0) {
  return comparison.checked[0].expected[i].bound();
}

std::string failure_with(ReferenceComparison comparison, const Ints& output) {
  Array& array = comparison.values.at(comparison.graph.outputs[0]);
  array = array_of(array.element, array.shape, output);
  comparison.checked =
      check_nodes(comparison.graph, comparison.values, comparison.program.settings.numerics);
  return comparison.failure();
}

TEST(Reference, DoesNotAgreeWithADifferenceThatWrapsInEightBits) {
  const ReferenceComparison comparison = comparison_of("abs x=-128 x-zero=127 x-scale=0.25");
  EXPECT_EQ(output_of(comparison), Ints{64});
  EXPECT_EQ(comparison.failure(), "");
  const int64_t wrapped = std::lround(0.25 * std::abs(static_cast<int8_t>(-128 - 127)));
  EXPECT_THAT(failure_with(comparison, {wrapped}), HasSubstr("y[0] is 0, against 63.75"));
}

TEST(Reference, NamesSignWhenItsKernelComparesWithZero) {
  const ReferenceComparison comparison = comparison_of("sign x=4,5,6 x-zero=5");
  EXPECT_EQ(output_of(comparison), (Ints{-1, 0, 1}));
  std::string text = disassemble(comparison.program);
  text.replace(text.find("src_zero=5"), 10, "src_zero=0");
  const Ints wrong = values_of(run_text(text, {comparison.values.at(0)}).outputs[0]);
  EXPECT_EQ(wrong, (Ints{1, 1, 1}));
  EXPECT_THAT(failure_with(comparison, wrong),
              HasSubstr("SIGN: the error exceeds its bound in 2 of 3"));
}

TEST(Reference, AllowsNoErrorInSignsMovesOrSaturatedResults) {
  for (const char* words :
       {"sign x=9 x-scale=0.001", "slice x=1,2 x-scale=0.3 slice=1:", "abs x=-128"}) {
    EXPECT_EQ(bound_of(comparison_of(words)), 0) << words;
  }
  EXPECT_EQ(comparison_of("abs x=-128,-127").checked[0].verdict.saturated, 1);
}

TEST(Reference, BoundsOneRoundingByHalfAStepPlusTheMultipliersError) {
  // With 15 bits, 1/3 is 21845 / 2^16, which is 1 / 196608 less.
  const ReferenceComparison comparison = comparison_of(
      "abs x=-32513,3,32767 x-type=int16 x-zero=-32768 y-scale=3", {"numerics.multiplier_bits=15"});
  EXPECT_NEAR(bound_of(comparison, 0), 0.5 + 255.0 / 196608, 1e-12);
  EXPECT_NEAR(bound_of(comparison, 2), 0.5 + 65535.0 / 196608, 1e-12);
  EXPECT_EQ(output_of(comparison)[1], 10923);  // 32771 / 3 = 10923.67
  EXPECT_EQ(comparison.failure(), "");
}

TEST(Reference, BoundsTwoRoundingsByMoreThanOne) {
  const ReferenceComparison once = comparison_of("abs x=5 x-scale=0.25");
  const ReferenceComparison twice = comparison_of("abs x=5 x-scale=0.25 format=tflite");
  EXPECT_EQ(bound_of(once), 0.5);
  EXPECT_EQ(bound_of(twice), 0.75);
  EXPECT_EQ(output_of(once), Ints{1});
  EXPECT_EQ(output_of(twice), Ints{2});
  EXPECT_EQ(twice.failure(), "");
  EXPECT_NE(failure_with(once, {2}), "");
}

TEST(Reference, BoundsAFloatByHalfAUnitInTheLastPlaceOfEachRounding) {
  EXPECT_EQ(bound_of(comparison_of("add x=1 w=0.5 x-type=float32")), 0);
  EXPECT_EQ(bound_of(comparison_of("add x=1 w=1e-9 x-type=float32")), 0x1p-24);
  EXPECT_EQ(bound_of(comparison_of("sum x=1,1e-9,1e-9 x-type=float32")), 0x1p-23);
  EXPECT_EQ(comparison_of("mul x=300 w=300 x-type=float16").checked[0].expected[0].ideal,
            kRealInfinity);
}

TEST(Reference, CatchesEveryErrorOfTwoStepsAndMostOfOne) {
  for (const char* op :
       {"abs", "add w-scale=0.21", "sub w-scale=0.21", "mul w-scale=0.007", "sum", "mean", "max",
        "min", "prelu w-scale=0.007", "depthwise w-scale=0.003", "quantize"}) {
    for (const char* format : {"onnx", "tflite"}) {
      const ReferenceComparison comparison = comparison_of(
          fmt::format("{} x-shape=2,9,9,3 x-scale=0.37 y-scale=1.1 format={}", op, format));
      const Expectation& expected = comparison.checked[0].expected;
      const StoredValues stored(comparison.graph, comparison.checked[0].id, comparison.values);
      const auto failures = [&](int steps) {
        Verdict verdict;
        for (size_t i = 0; i < stored.size(); ++i) verdict.add(i, expected[i], stored[i] + steps);
        return verdict.failures;
      };
      const auto count = std::ssize(expected);
      EXPECT_EQ(failures(0), 0) << op;
      EXPECT_EQ(failures(2) + failures(-2), 2 * count) << op;
      EXPECT_GT(failures(1) + failures(-1), count) << op;
    }
  }
}

TEST(Reference, TakesScalesForBlocksFromInputs) {
  SingleOpGraphBuilder builder = built("quantize x=1,2,3,4,5,6 x-shape=2,3");
  const std::array scales = {0.5F, 0.25F, 2.0F, 0.125F};
  Graph& graph = builder.graph;
  graph.nodes[0].inputs.emplace_back(
      builder.add_constant("s", {float32, {2, 2}}, bytes_of(scales)));
  graph.nodes[0].attributes = QuantizeAttributes{.axis = 1, .block_size = 2};
  graph.tensors[graph.outputs[0]].type.quantization = {};
  const ReferenceComparison comparison = compare_with_reference(graph, builder.values, machine());
  EXPECT_EQ(output_of(comparison), (Ints{2, 4, 12, 2, 2, 48}));
  EXPECT_EQ(comparison.failure(), "");
}

TEST(OneOperator, SaturatesInt32OnlyAfterAddingEachChannelsZeroPoint) {
  EXPECT_EQ(output_of(comparison_of("quantize x=3e9,-3e9 y-type=int32 y-zero=-5,7 y-axis=0")),
            (Ints{INT32_MAX, INT32_MIN}));
}

struct ParameterLoads : Listener {
  std::vector<Instruction> seen;
  void on_start(const DynamicInstruction& inst) override {
    if (inst.unit == Unit::params) seen.push_back(inst.decoded);
  }
};

TEST(OneOperator, ReadsItsBlockAtAnyDistanceWithTheFormThatReaches) {
  for (const int64_t distance : {64, 2048, 1 << 20}) {
    ParameterLoads loads;
    const ReferenceComparison comparison =
        comparison_of("abs x=1 x-scale=0.25 x-zero=5 y-scale=0.5", {"params.near_reach=2048"},
                      {.parameter_distance = distance}, {.listeners = {&loads}});
    const Address block = comparison.program.blocks.at(0).address;
    EXPECT_EQ(decode(comparison.program.code).imm, block.value - distance);  // the base register
    ASSERT_EQ(loads.seen.size(), 1);
    EXPECT_EQ(loads.seen[0].opcode, distance < 2048 ? Opcode::pload_near : Opcode::pload_far);
    EXPECT_EQ(loads.seen[0].src.offset, block);
    EXPECT_EQ(output_of(comparison), Ints{2});
  }
}

TEST(OneOperator, CountsOnlyAxesLongerThanOneAgainstTheRankAndChecksAxisAndOutput) {
  Ints codes(24);
  std::iota(codes.begin(), codes.end(), 0);
  const std::string sum = "sum x=" + join(codes, ",");
  for (const char* shape : {"2,3,4", "1,1,2,3,4", "1,2,1,1,1,1,3,1,1,4"}) {
    EXPECT_EQ(output_of(comparison_of(sum + " x-shape=" + shape)), (Ints{6, 22, 38, 54, 70, 86}));
  }
  EXPECT_EQ(output_of(comparison_of(sum + " x-shape=1,2,1,1,1,1,3,1,1,4 axes=0,6")),
            (Ints{12, 15, 18, 21, 48, 51, 54, 57}));
  EXPECT_THAT(error_of([&] { comparison_of("sum x-shape=2,2,2,2,2,2,2"); }),
              HasSubstr("up to 6 axes"));
  EXPECT_THAT(error_of([&] { comparison_of(sum + " x-shape=2,3,4 axes=3"); }),
              HasSubstr("--axes has '3'; accepted: integers from -3 to 2"));

  SingleOpGraphBuilder builder = built(sum + " x-shape=2,3,4");
  builder.graph.tensors[builder.graph.outputs[0]].type.shape = {5};
  EXPECT_THAT(error_of([&] { compare_with_reference(builder.graph, builder.values, machine()); }),
              HasSubstr("the output has shape [5]; accepted: [2, 3, 1]"));
}

}  // namespace
}  // namespace tilesim::test
