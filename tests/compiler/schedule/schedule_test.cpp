// What the compiler makes of a machine's timing, and what the report says of it.

#include <map>

#include "isa/config/setting_table.h"
#include "isa/config/settings_file.h"
#include "isa/encoding/table.h"
#include "models/top/core_design.h"
#include "tests/support/coding.h"
#include "tests/support/small_network.h"

namespace tilesim::test {
namespace {

using enum DataType;

const ConvAttributes kSame{.sliding = {.same_padding = true}};

Model float_layers() {
  Model model;
  const TensorType image{float32, {1, 8, 8, 4}};
  const TensorId pixels = add_random(model, image);
  const TensorId filtered = model.node(
      "CONV_2D", {pixels, add_random(model, {float32, {4, 3, 3, 4}}, true)}, image, kSame);
  model.node("SOFTMAX", {filtered}, image);
  return model;
}

/// A shallow int16 image of odd size, weights that compress, and windows that overlap.
Model wide_layers() {
  Model model;
  const TensorType image = quantized(int16, {1, 9, 9, 8}, 0.5F);
  const TensorId x = model.input(quantized(int16, {1, 9, 9, 3}, 0.01F));
  const TensorId filtered = model.node(
      "CONV_2D", {x, model.constant(quantized(int8, {8, 5, 5, 3}), Ints(600, 1))}, image, kSame);
  model.node("MAX_POOL_2D", {filtered}, image,
             PoolAttributes{.window = {3, 3}, .sliding = {.same_padding = true}});
  return model;
}

/// It runs alone in a loop of many tiles, whose short rows are padded.
Model tall_layer() {
  Model model;
  const TensorType image = quantized(int8, {1, 1, 4096, 20});
  model.node("CONV_2D",
             {model.input(image), model.constant(quantized(int8, {20, 1, 1, 20}, 0.001F))}, image,
             kSame);
  return model;
}

/// Half of its results are ties.
Model ties() {
  Model model;
  model.node("LEAKY_RELU", {model.input(quantized(int8, {64}))}, quantized(int8, {64}),
             AlphaAttributes{.alpha = -0.5F});
  return model;
}

enum class Effect : uint8_t { slower, faster, values };

TEST(Schedule, EverySettingHasItsEffectAndOnlyNumericsChangeValues) {
  using enum Effect;
  const std::map<std::string_view, std::pair<std::string_view, Effect>> others = {
      {"clock_mhz", {"100", slower}},
      {"sequencer.startup", {"10", slower}},
      {"sequencer.words_per_cycle", {"1", slower}},
      {"sequencer.branch_penalty", {"500", slower}},
      {"sequencer.queue_depth", {"1", slower}},
      {"params.near_reach", {"0", slower}},
      {"vector.lanes", {"8", slower}},
      {"vector.rows_per_step", {"2", faster}},
      {"vector.startup", {"20", slower}},
      {"vector.simple_cycles", {"9", slower}},
      {"vector.add_cycles", {"9", slower}},
      {"vector.multiply_cycles", {"9", slower}},
      {"vector.compare_cycles", {"9", slower}},
      {"vector.function_cycles", {"9", slower}},
      {"vector.sum_cycles", {"3", slower}},
      {"vector.lookups_per_cycle", {"1", slower}},
      {"vector.reduce_tree", {"false", slower}},
      {"vector.line_buffers", {"true", faster}},
      {"matrix.rows", {"8", slower}},
      {"matrix.cols", {"8", slower}},
      {"matrix.dataflow", {"output_stationary", faster}},
      {"matrix.systolic", {"false", faster}},
      {"matrix.startup", {"30", slower}},
      {"matrix.pipelined", {"true", faster}},
      {"matrix.preload_weights", {"false", slower}},
      {"matrix.weights_per_cycle", {"1", slower}},
      {"matrix.outputs_per_cycle", {"0.25", slower}},
      {"matrix.packed_taps", {"1", slower}},
      {"matrix.pixel_block", {"4", slower}},
      {"matrix.depthwise", {"false", slower}},
      {"matrix.depthwise_taps", {"4", faster}},
      {"matrix.int16_cycles", {"2", slower}},
      {"matrix.float_cycles", {"8", slower}},
      {"scratchpad.size", {"4KiB", slower}},
      {"scratchpad.alignment", {"128", slower}},
      {"scratchpad.banks", {"1", slower}},
      {"scratchpad.section_size", {"1MiB", slower}},
      {"dma.startup", {"30", slower}},
      {"dma.burst_bytes", {"4", slower}},
      {"dma.requests_in_flight", {"1", slower}},
      {"memory.bytes_per_cycle", {"2", slower}},
      {"memory.latency", {"200", slower}},
      {"memory.duplex", {"true", faster}},
      {"memory.posted_writes", {"true", faster}},
      {"constants.bytes_per_cycle", {"1", slower}},
      {"constants.latency", {"200", slower}},
      {"constants.compressed", {"true", faster}},
      {"schedule.keep_tensors", {"false", slower}},
      {"schedule.overlap_loads", {"false", slower}},
      {"numerics.rounding", {"floor", values}},
      {"numerics.multiplier_bits", {"2", values}},
      {"numerics.accumulator_bits", {"16", values}},
      {"numerics.overflow", {"saturate", values}},
      {"numerics.reference", {"litert", values}}};
  // Small enough to have loops, and narrow enough to overflow.
  const Changes common = {"numerics.accumulator_bits=17", "scratchpad.size=8KiB"};
  std::vector<std::pair<Model, RunResult>> trials;
  for (const Model& model :
       {small_network(), float_layers(), wide_layers(), tall_layer(), ties()}) {
    trials.emplace_back(model, model.run(common));
  }

  for (const Setting& setting : setting_table()) {
    // The tests of the Ethos-U's core do the same for its own.
    if (setting.kind == SettingKind::estimate || setting.key.starts_with("ethosu.")) continue;
    ASSERT_TRUE(others.contains(setting.key)) << "give " << setting.key << " another value above";
    const auto [value, effect] = others.at(setting.key);
    Changes changes = common;
    changes.push_back(fmt::format("{}={}", setting.key, value));
    std::map<Effect, bool> seen;
    for (const auto& [model, base] : trials) {
      const RunResult changed = model.run(changes);
      seen[values] |= changed.outputs != base.outputs;
      seen[slower] |= changed.report.latency_ms() > base.report.latency_ms();
      seen[faster] |= changed.report.latency_ms() < base.report.latency_ms();
    }
    EXPECT_TRUE(seen[effect]) << setting.key;
    EXPECT_EQ(seen[values], setting.kind == SettingKind::numerics) << setting.key;
  }
}

TEST(Schedule, EveryPresetGivesTheSameValuesAndNoOperatorBeatsItsBound) {
  for (const Model& model : {small_network(), float_layers(), wide_layers()}) {
    const RunResult plain = model.run();
    for (const std::string_view name : preset_names()) {
      const RunResult result = model.run(preset(name));
      EXPECT_TRUE(result.outputs == plain.outputs) << name;
      EXPECT_LE(result.report.total().bound.cycles(), result.report.cycles()) << name;
      for (const auto& [declared, stats] : result.report.operators) {
        EXPECT_LE(stats.bound.cycles(), stats.cycles()) << name << ' ' << declared.op;
      }
    }
  }
}

TEST(Schedule, EachEstimateSettingMovesAnEstimateAndNoCycle) {
  const auto figures = [](const Changes& changes) {
    const Report integers = small_network().run(changes).report;
    const Report floats = float_layers().run(changes).report;
    return std::pair(integers.cycles() + floats.cycles(),
                     integers.energy().total() + floats.energy().total() + integers.area().total());
  };
  const auto [cycles, estimates] = figures({});
  for (const Setting& setting : setting_table()) {
    if (setting.kind != SettingKind::estimate) continue;
    const auto changed = figures({fmt::format("{}=0", setting.key)});
    EXPECT_EQ(changed.first, cycles) << setting.key;
    EXPECT_LT(changed.second, estimates) << setting.key;
  }
}

TEST(Schedule, ARunWithoutValuesGivesTheSameReport) {
  for (const Model& model : {small_network(), float_layers(), wide_layers()}) {
    for (const std::string_view name : preset_names()) {
      EXPECT_EQ(to_json(model.run(preset(name), {{.values = false}}).report),
                to_json(model.run(preset(name)).report))
          << name;
    }
  }
}

/// That is why timing needs no values. An instruction that changes it must make such runs refuse.
TEST(Schedule, NoInstructionBringsDataIntoTheSequencersRegisters) {
  for (const InstructionDef& row : instruction_table()) {
    const auto has = [&](auto test) { return std::ranges::any_of(row.fields, test); };
    const bool writes_register = has([](const Field* field) { return field->name == "rd"; });
    const bool has_address =
        has([](const Field* field) { return field->syntax == Syntax::pointer; });
    EXPECT_FALSE(writes_register && (has_address || row.unit != Unit::sequencer)) << row.mnemonic;
  }
}

TEST(Schedule, TheReportNamesWhatLimitsAnOperator) {
  const auto first = [](const Changes& changes) {
    return small_network().run(changes).report.operators.at(0).stats;
  };
  EXPECT_EQ(first({}).limit(standard_core().units()), "matrix");
  EXPECT_EQ(first({}).bound.of(Unit::matrix).count, 16 * 16 * 24 * 9 * 24 / 256);
  // Nothing of another operator hides its traffic if it runs alone.
  const OperatorStats starved =
      first({"memory.bytes_per_cycle=0.25", "schedule.keep_tensors=false"});
  EXPECT_EQ(starved.limit(standard_core().units()), "bandwidth");
  EXPECT_EQ(starved.bound.bandwidth().count, 4 * (starved.bytes_read + starved.bytes_written));
  EXPECT_EQ(first({"memory.latency=100000"}).limit(standard_core().units()), "latency");
  EXPECT_EQ(first({"sequencer.startup=100000"}).limit(standard_core().units()), "setup");
  EXPECT_EQ(small_network().run().report.operators.at(3).stats.limit(standard_core().units()),
            "vector");
}

TEST(Schedule, DoublingAResourceCostsAtMostTheAddedFillAndDrain) {
  const Model model = small_network();
  const OperatorStats base = model.run().report.total();
  const auto fill = [](const OperatorStats& stats) {
    return stats.unit(Unit::matrix).overheads.fill_and_drain;
  };
  for (const char* change : {"scratchpad.size=512KiB", "scratchpad.banks=32", "vector.lanes=64",
                             "memory.bytes_per_cycle=32", "sequencer.queue_depth=32",
                             "dma.requests_in_flight=32", "matrix.rows=32", "matrix.cols=32"}) {
    const OperatorStats doubled = model.run({change}).report.total();
    const Cycles added = std::max(fill(doubled) - fill(base), Cycles(0));
    EXPECT_LE((doubled.cycles() - added) * 100, base.cycles() * 102) << change;
  }
}

TEST(Schedule, EnoughTilesAreUnderWayToHideALongLatency) {
  Model model;
  constexpr int64_t kElements = 1 << 20;
  model.node("ABS", {model.input(quantized(int8, {kElements}))}, quantized(int8, {kElements}));
  // Memory needs kElements / 8 cycles. Two tiles of 4 KiB each way would wait twice as long.
  const Changes far = {"scratchpad.size=64KiB", "memory.latency=1000",
                       "dma.requests_in_flight=512"};
  EXPECT_LT(model.run(far).report.cycles().count, kElements / 8 * 11 / 10);
}

TEST(Schedule, TheStagedSourcesOfAnAddStartInDifferentBanks) {
  Model model;
  const TensorType type = quantized(int8, {1 << 16});
  const TensorId a = model.input(type);
  model.node("ADD", {a, model.input(type)}, type);
  EXPECT_EQ(model.run().report.total().unit(Unit::vector).overheads.bank_conflicts, Cycles(0));
}

TEST(Schedule, TheBaseRegisterFollowsTheParameterBlocks) {
  Model model;
  TensorId x = model.input(quantized(int8, {64}));
  for (int i = 1; i <= 40; ++i) x = model.node("ABS", {x}, quantized(int8, {64}, 1, -i));
  const Report report = model.run({"params.near_reach=128"}).report;
  EXPECT_EQ((Ints{report.near_loads, report.far_loads}), (Ints{40, 0}));
}

TEST(Schedule, ABiasOfZerosIsNotLoaded) {
  const auto bytes_read = [](int64_t bias) {
    Model model;
    const TensorId x = model.input(quantized(int8, {1, 16}));
    const TensorId weights = model.constant(quantized(int8, {32, 16}));
    model.node("FULLY_CONNECTED",
               {x, weights, model.constant(quantized(int32, {32}), Ints(32, bias))},
               quantized(int8, {1, 32}, 100));
    return model.run().report.total().bytes_read;
  };
  EXPECT_EQ(bytes_read(1) - bytes_read(0), 32 * 4);
}

}  // namespace
}  // namespace tilesim::test
