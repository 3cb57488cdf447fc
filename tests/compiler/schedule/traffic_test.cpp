// What a schedule moves, against what the shapes alone say that it must.

#include <nlohmann/json.hpp>

#include "compiler/compile.h"
#include "compiler/schedule/program_time.h"
#include "tests/support/coding.h"
#include "tests/support/small_network.h"

namespace tilesim::test {
namespace {

using enum DataType;

const ConvAttributes kSamePadding{.sliding = {.same_padding = true}};

TensorType codes(const Dims& shape) { return quantized(int8, shape, 0.05F); }
TensorType reals(const Dims& shape) { return {float32, shape}; }

Report report_of(const Model& model, const Changes& changes) {
  const Program program = model.compile(changes);
  std::vector<Array> inputs;
  for (const TensorId id : model.graph.inputs) {
    const TensorType& type = model.type(id);
    inputs.push_back({type.element, type.shape, Bytes(type.bytes())});
  }
  return run_program(program, inputs, {{.values = false}}).report;
}

int64_t moved(const Report& report) {
  return report.total().bytes_read + report.total().bytes_written;
}

/// Of the inputs, the weights and the outputs.
int64_t each_once(const Model& model) {
  int64_t bytes = 0;
  for (TensorId id = 0; const Tensor& tensor : model.graph.tensors) {
    const bool is_outer =
        std::ranges::count(model.graph.inputs, id) > 0 || model.graph.is_output(id);
    if (is_outer || (tensor.data && tensor.type.element != int32)) bytes += tensor.type.bytes();
    ++id;
  }
  return bytes;
}

/// Parameter blocks and a few numbers come on top.
void expect_all_once(Model model, const std::string& size) {
  const Changes changes = {"scratchpad.size=" + size};
  const Report fused = report_of(model, changes);
  EXPECT_GE(moved(fused), each_once(model));
  EXPECT_LE(moved(fused), each_once(model) * 102 / 100);
  model.options.fuse = false;
  const Report unfused = report_of(model, changes);
  EXPECT_GT(moved(unfused), each_once(model) * 5 / 4);
  EXPECT_LE(fused.cycles() * 100, unfused.cycles() * 101);
}

Model inverted_residual() {
  Model model;
  const TensorType narrow = codes({1, 40, 40, 16});
  const TensorId x = model.input(narrow);
  const TensorType wide = codes({1, 40, 40, 64});
  const TensorId expanded =
      model.node("CONV_2D", {x, model.constant(codes({64, 1, 1, 16}))}, wide, kSamePadding);
  const TensorId filtered = model.node(
      "DEPTHWISE_CONV_2D", {expanded, model.constant(codes({1, 3, 3, 64}))}, wide, kSamePadding);
  const TensorId projected = model.node(
      "CONV_2D", {filtered, model.constant(codes({16, 1, 1, 64}))}, narrow, kSamePadding);
  model.node("ADD", {x, projected}, narrow);
  return model;
}

TensorId attention(Model& model, TensorId query, TensorId keys, TensorId values) {
  Dims shape = model.type(query).shape;
  shape.back() = model.type(keys).shape[1];
  const TensorId scores =
      model.node("BATCH_MATMUL", {query, keys}, reals(shape), MatMulAttributes{{false, true}});
  const TensorId shares = model.node("SOFTMAX", {scores}, reals(shape));
  return model.node("BATCH_MATMUL", {shares, values}, reals(model.type(query).shape));
}

TEST(Traffic, ACascadeRollsItsHalosThroughAResidualBranch) {
  expect_all_once(inverted_residual(), "32KiB");
}

TEST(Traffic, TheScoresOfAttentionNeverReachMemory) {
  Model model;
  const auto heads = [&] { return add_random(model, reals({4, 128, 16})); };
  const std::array inputs = {heads(), heads(), heads()};
  attention(model, inputs[0], inputs[1], inputs[2]);
  expect_all_once(model, "64KiB");
}

TEST(Traffic, ThePassesOfASoftmaxShareOneLoadOfEachRow) {
  Model model;
  model.node("SOFTMAX", {add_random(model, reals({256, 100}))}, reals({256, 100}));
  expect_all_once(model, "32KiB");
}

TEST(Traffic, ABroadcastOperandThatDoesNotFitIsLoadedOnce) {
  Model model;
  const TensorId x = model.input(codes({3, 256, 256}));
  model.node("ADD", {x, model.input(codes({256, 256}))}, codes({3, 256, 256}));
  expect_all_once(model, "16KiB");
}

TEST(Traffic, TwoReadersShareOneLoad) {
  Model model;
  const TensorId x = model.input(codes({1024, 64}));
  const auto product = [&] {
    return model.node("FULLY_CONNECTED", {x, model.constant(codes({16, 64}))}, codes({1024, 16}));
  };
  const TensorId first = product();
  model.graph.outputs = {first, product()};
  expect_all_once(model, "16KiB");
}

TEST(Traffic, ACacheThatGrowsIsUsedAndStoredFromOneLoad) {
  Model model;
  const auto grown = [&] {
    const TensorId past = add_random(model, reals({2, 1023, 16}));
    return model.node("CONCATENATION", {past, add_random(model, reals({2, 1, 16}))},
                      reals({2, 1024, 16}), AxisAttributes{1});
  };
  const TensorId keys = grown();
  const TensorId values = grown();
  const TensorId result = attention(model, add_random(model, reals({2, 1, 16})), keys, values);
  model.graph.outputs = {result, keys, values};
  expect_all_once(model, "48KiB");
}

TEST(Traffic, ThePartsOfAConcatenationAreComputedInPlace) {
  Model model;
  const TensorId x = model.input(codes({1, 8, 8, 16}));
  const auto branch = [&] {
    return model.node("CONV_2D", {x, model.constant(codes({16, 3, 3, 16}))}, codes({1, 8, 8, 16}),
                      kSamePadding);
  };
  const TensorId first = branch();
  model.node("CONCATENATION", {first, branch()}, codes({1, 8, 8, 32}), AxisAttributes{3});
  EXPECT_EQ(model.run({}, {.sanitize = true}).report.operators.at(2).stats.bytes_written, 0);
  model.options.fuse = false;
  EXPECT_EQ(model.run().report.operators.at(2).stats.bytes_written, 8 * 8 * 32);
}

TEST(Traffic, AMachineThatKeepsNoTensorsStoresEveryResult) {
  const Report report = report_of(inverted_residual(), {"schedule.keep_tensors=false"});
  EXPECT_EQ(report.total().bytes_written, 40 * 40 * (64 + 64 + 16 + 16));
}

TEST(FusedReport, HasEveryMemberAndThePeaksAndTheLeastBytes) {
  const Model model = inverted_residual();
  const Report report = report_of(model, {"scratchpad.size=32KiB"});
  const nlohmann::json json = nlohmann::json::parse(to_json(report));
  ASSERT_EQ(json["groups"].size(), 1);
  const nlohmann::json& group = json["groups"][0];
  EXPECT_EQ(group["last_operator"], 3);
  EXPECT_EQ(group["cycles"], json["cycles"]);
  EXPECT_EQ(group["bytes_moved"], moved(report));
  EXPECT_EQ(group["least_bytes"], each_once(model));
  EXPECT_EQ(json["peak_memory_bytes"], each_once(model));
  EXPECT_GT(json["peak_scratchpad_bytes"], 3 * 40 * 64);  // three rows under the depthwise window
  EXPECT_LE(json["peak_scratchpad_bytes"], 32 * 1024);
  Ints macs;
  for (const OperatorReport& row : report.operators) macs.push_back(row.stats.macs / (40 * 40));
  EXPECT_EQ(macs, (Ints{16 * 64, 9 * 64, 64 * 16, 0}));
  EXPECT_THAT(to_table(report), HasSubstr("fused rows: 0-3\n"));
}

TEST(FusedReport, ItsScheduleShowsStepsStripesAndWhatFusionSaves) {
  const std::string text =
      print_form(Form::schedule, inverted_residual().graph, machine({"scratchpad.size=32KiB"}));
  EXPECT_THAT(text, ::testing::ContainsRegex("of y < 40 in each inner step, with a lead of 1\n"));
  EXPECT_THAT(text, ::testing::ContainsRegex("transient, 1 slot of .*, rolling 5,120 bytes\n"));
  EXPECT_THAT(text, ::testing::ContainsRegex(
                        "without fusion: about [0-9,]+ cycles and [0-9,]+ bytes moved\n"));
}

TEST(Search, NoScratchpadIsOverOnePercentSlowerThanASmallerOne) {
  for (const Model& model : {inverted_residual(), small_network()}) {
    Cycles fastest = kNever;
    for (const int64_t size : {8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 512}) {
      const Cycles cycles = report_of(model, {fmt::format("scratchpad.size={}KiB", size)}).cycles();
      EXPECT_LE(cycles - Cycles(cycles.count / 100), fastest) << size;
      fastest = std::min(fastest, cycles);
    }
  }
}

TEST(Search, TimesItsTrialsToWithinTwoPercentOfTheSimulator) {
  for (const Model& model : {inverted_residual(), small_network()}) {
    for (const Changes& changes : {Changes{}, Changes{"scratchpad.size=12KiB"}}) {
      const auto simulated = static_cast<double>(report_of(model, changes).cycles().count);
      EXPECT_NEAR(time_of(model.compile(changes)).count, simulated, simulated / 50);
    }
  }
}

}  // namespace
}  // namespace tilesim::test
