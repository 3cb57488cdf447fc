// How the compiler divides a model among cores. `fusion_values_test.cpp` has random networks.

#include "compiler/compile.h"
#include "isa/assembly/disassembler.h"
#include "tests/support/sanitized.h"
#include "tests/support/small_models.h"
#include "tests/support/small_network.h"

namespace tilesim::test {
namespace {

using enum DataType;

const Changes kAmple = {"cores=4", "memory.bytes_per_cycle=256"};

Model convolutions(const Dims& shape) {
  Model model;
  const TensorType image = quantized(int8, shape, 0.05F);
  const TensorType filter = quantized(int8, {shape[3], 3, 3, shape[3]}, 0.0005F);
  TensorId x = model.input(image);
  for (int i = 0; i < 2; ++i)
    x = model.node("CONV_2D", {x, model.constant(filter)}, image, kSamePadding);
  return model;
}

Model dense_layers(int64_t rows, int64_t width, int layers) {
  Model model;
  const TensorType type = quantized(int8, {rows, width}, 0.05F);
  TensorId x = model.input(type);
  for (int i = 0; i < layers; ++i)
    x = model.node("FULLY_CONNECTED", {x, model.constant(quantized(int8, {width, width}, 0.001F))},
                   type);
  return model;
}

Model heads() {
  Model model;
  const TensorId queries = model.input(quantized(int8, {4, 32, 256}, 0.05F));
  model.node("BATCH_MATMUL", {queries, model.input(quantized(int8, {4, 256, 16}, 0.001F))},
             quantized(int8, {4, 32, 16}, 0.05F));
  return model;
}

std::string stages_of(const Model& model, const Changes& changes) {
  const std::string text = print_form(Form::schedule, model.graph, machine(changes));
  return text.substr(0, text.find("\n\n"));
}

/// Against one core with the same memory, whose values it must give.
double speedup(const Model& model, Changes changes) {
  const RunResult several =
      run_program(model.compile(changes), inputs_of(model), {.sanitize = true});
  changes.emplace_back("cores=1");
  const RunResult one = run_program(model.compile(changes), inputs_of(model));
  EXPECT_TRUE(several.outputs == one.outputs);
  return one.report.latency_ms() / several.report.latency_ms();
}

TEST(Partition, SplitsAlongTheAxisThatCostsLeast) {
  for (const auto& [model, axis] : {std::pair(convolutions({4, 6, 6, 32}), "1 of n < 4"),
                                    {convolutions({1, 64, 32, 16}), "16 of y < 64"},
                                    {dense_layers(4, 1024, 1), "256 of f < 1024"},
                                    {heads(), "1 of n < 4"}}) {
    EXPECT_THAT(stages_of(model, kAmple),
                AllOf(HasSubstr("split on cores 0 to 3"), HasSubstr(axis)));
    EXPECT_GT(speedup(model, kAmple), 2.5) << axis;
  }
}

TEST(Partition, PipelinesLayersWhoseWeightsEachCoreWouldHaveToLoad) {
  const Model model = dense_layers(128, 256, 16);
  const Changes narrow = {"cores=4", "memory.bytes_per_cycle=4"};
  EXPECT_THAT(stages_of(model, narrow), HasSubstr("pipelined on core 1"));
  EXPECT_GT(speedup(model, narrow), 1.1);
}

TEST(Partition, LeavesAModelThatIsBoundByMemoryOnOneCore) {
  const Model model = dense_layers(1, 256, 3);
  const Changes starved = {"cores=4", "memory.bytes_per_cycle=2"};
  EXPECT_NEAR(speedup(model, starved), 1, 0.02);
}

TEST(Partition, ALayerOnOneCoreIsTiledForAllTheBandwidth) {
  // The first product is not worth dividing. Tiled for a quarter of the bandwidth, it would leave
  // the array idle.
  Model model = dense_layers(24, 1024, 2);
  const TensorId product = model.graph.outputs.at(0);
  model.node("ABS", {product}, model.type(product));
  const auto report = [&](const char* cores) {
    return model
        .run({cores, "matrix.rows=64", "matrix.cols=64", "vector.lanes=16",
              "vector.simple_cycles=256"})
        .report;
  };
  const Report several = report("cores=4");
  EXPECT_GT(several.operators.at(2).stats.cycles_by_core.at(3), Cycles(0));
  EXPECT_LE(several.operators[0].stats.cycles() * 100,
            report("cores=1").operators[0].stats.cycles() * 110);
}

TEST(Partition, TheSanitizerMissesNoWaitBetweenCoresThatIsDeleted) {
  const Model model = dense_layers(4, 512, 2);
  const std::string text = disassemble(model.compile(kAmple));
  int waits = 0;
  for (size_t at = 0; (at = text.find("wait.core", at + 1)) != std::string::npos; ++waits) {
    const std::string without = std::string(text).replace(at, 4, "nop#");
    EXPECT_THAT(findings_of(assemble(without), inputs_of(model)), HasSubstr("of core")) << waits;
  }
  EXPECT_GE(waits, 12);
}

}  // namespace
}  // namespace tilesim::test
