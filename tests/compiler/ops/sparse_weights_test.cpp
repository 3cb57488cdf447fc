#include "tests/support/coding.h"
#include "tests/support/small_models.h"
#include "tests/support/snippet.h"

namespace tilesim::test {
namespace {

using enum DataType;

/// Each group of four along a row has at most `kept` that are not `zero`, in random places.
Ints with_pattern(Ints weights, int64_t depth, int64_t kept, int64_t zero = 0) {
  Random random(3);
  for (int64_t i = 0, first = 0; int64_t& weight : weights) {
    const int64_t place = i++ % depth % 4;
    if (place == 0) first = random.between(0, 3);
    if ((first + place * 3) % 4 >= kept) weight = zero;
  }
  return weights;
}

Model product_with(const Ints& weights, int64_t rows, int64_t depth) {
  Model model;
  const int64_t units = std::ssize(weights) / depth;
  const TensorId x = model.input(quantized(int8, {rows, depth}, 1, 3));
  model.node("FULLY_CONNECTED", {x, model.constant(quantized(int8, {units, depth}), weights)},
             quantized(int8, {rows, units}, 1024));
  return model;
}

RunResult on(const Model& model, const Changes& changes) {
  return run_program(model.compile(changes), inputs_of(model), {.sanitize = true});
}

TEST(SparseWeights, ABlockHasFourValuesAndTheirPlaces) {
  // The places are 0 and 3 of the first four channels, and 1 and 2 of the next: 0b10'01'11'00.
  EXPECT_EQ(integers("int8, [1, 2, 3, 4, 5, 6, 7, 8]", "int8, [1, 10, 100, -1, -100]", "convert",
                     "mconv y, a, b, [1], [8], dst_type=int32, sparsity=two_of_four", "int32", 1,
                     {"matrix.sparsity=2:4"}),
            Ints{1 * 1 + 4 * 10 + 6 * 100 - 7});
}

TEST(SparseWeights, AnArrayWithoutThePatternRefusesIt) {
  EXPECT_THAT(error_of([] {
                stats_of("mconv 0, 0, 0, [1], [16], sparsity=one_of_four", {"matrix.sparsity=2:4"});
              }),
              HasSubstr("matrix.sparsity"));
}

TEST(SparseWeights, ALargeProductSkipsItsZerosAndGivesTheSameBytes) {
  for (const auto& [kept, pattern, least] :
       {std::tuple(2, "matrix.sparsity=2:4", 1.7), {1, "matrix.sparsity=1:4", 3.0}}) {
    const Model model =
        product_with(with_pattern(Random(1).codes(int8, 512 * 512), 512, kept), 256, 512);
    const RunResult dense = on(model, {});
    const RunResult sparse = on(model, {pattern});
    EXPECT_TRUE(sparse.outputs == dense.outputs);
    EXPECT_GT(dense.report.latency_ms() / sparse.report.latency_ms(), least);
    EXPECT_EQ(model.compile({pattern}).constants.at(0).bytes.size(), 512 * 512 * kept / 16 * 5);
  }
}

TEST(SparseWeights, OneWeightOutOfThePatternKeepsThemAllDense) {
  Ints weights = with_pattern(Random(1).codes(int8, 32 * 64), 64, 2);
  std::fill_n(weights.end() - 4, 3, 1);
  const Model model = product_with(weights, 8, 64);
  const RunResult result = on(model, {"matrix.sparsity=1:4"});
  EXPECT_TRUE(result.outputs == on(model, {}).outputs);
  EXPECT_EQ(result.report.total().macs, 8 * 32 * 64);
}

TEST(SparseWeights, PruningKeepsTheLargestOfEachFour) {
  const Model given = product_with({5, -90, 7, 80, 1, 2, 3, -4, 60, 60, 60, 0}, 16, 12);
  const Model pruned = product_with({0, -90, 0, 80, 0, 0, 3, -4, 60, 60, 0, 0}, 16, 12);
  for (const char* array : {"matrix.sparsity=none", "matrix.sparsity=2:4"})
    EXPECT_TRUE(on(given, {"numerics.prune=2:4", array}).outputs == on(pruned, {}).outputs);
}

TEST(SparseWeights, AnyCodingDepthAndTilingGivesTheDenseValues) {
  for (const Coding& coding : codings()) {
    for (const auto& [depth, kept] : {Pair{37, 2}, Pair{90, 1}}) {
      SCOPED_TRACE(fmt::format("{}, {} deep", coding.name, depth));
      Model model = model_in(coding.format);
      const TensorId x = add_random(model, coding.data_type({1, 4, 5, depth}));
      TensorType filter = coding.data_type({7, 2, 2, depth});
      filter.element = coding.weights;
      const int64_t zero = coding.weights == uint8 && coding.has_scales ? 130 : 0;
      if (coding.has_scales && !is_float(coding.weights))
        filter.quantization = {{0x1p-10F}, {zero}};
      Model other;
      const Ints weights = with_pattern(other.values(add_random(other, filter)), depth, kept, zero);
      TensorType result = coding.data_type({1, 3, 4, 7});
      result.element = coding.result;
      model.node("CONV_2D", {x, model.constant(filter, weights)}, result);
      const RunResult dense = model.run();
      model.expect_everywhere(values_of(dense.outputs.at(0)), {"matrix.sparsity=1:4"});
      EXPECT_LT(model.run({"matrix.sparsity=1:4"}).report.total().macs, dense.report.total().macs);
    }
  }
}

}  // namespace
}  // namespace tilesim::test
