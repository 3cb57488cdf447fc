// No setting is without an effect, and no resource is without a price.

#include <map>

#include "isa/config/setting_table.h"
#include "models/top/core_design.h"
#include "tests/support/small_network.h"

namespace tilesim::test {
namespace {

using enum DataType;

/// It runs alone in a loop of many tiles, whose short rows are padded.
Model tall_layer() {
  Model model;
  const TensorType image = quantized(int8, {1, 256, 16, 20});
  model.node("CONV_2D",
             {model.input(image), model.constant(quantized(int8, {20, 1, 1, 20}, 0.001F))}, image,
             kSamePadding);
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

struct Trial {
  std::string_view value;
  Effect effect;
  /// What the machine needs for the setting to matter.
  Changes with;
};

std::map<std::string_view, Trial> trial_of_each_setting() {
  using enum Effect;
  const Changes cores = {"cores=4", "interconnect.bytes_per_cycle=8"};
  const Changes cache = {"cache.size=4KiB"};
  const Changes dram = {"memory.device=lpddr4-2400"};
  return {{"clock_mhz", {"100", slower}},
          {"cores", {"2", faster}},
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
          {"matrix.overlap_outputs", {"false", slower, {"matrix.outputs_per_cycle=8"}}},
          {"matrix.narrow_output_cycles", {"99", slower, {"scratchpad.alignment=32"}}},
          {"matrix.row_cycles", {"32", slower}},
          {"matrix.sparsity", {"2:4", faster, {"numerics.prune=2:4"}}},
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
          {"accumulator.size", {"256", slower}},
          {"dma.startup", {"30", slower}},
          {"dma.burst_bytes", {"4", slower}},
          {"dma.requests_in_flight", {"1", slower}},
          {"interconnect.bytes_per_cycle", {"1", slower}},
          {"interconnect.arbitration", {"priority", slower, cores}},
          {"interconnect.signal_latency", {"200", slower, cores}},
          {"cache.size", {"1MiB", faster}},
          {"cache.line_bytes", {"512", slower, cache}},
          {"cache.ways", {"1", slower, cache}},
          {"cache.latency", {"200", slower, cache}},
          {"cache.bytes_per_cycle", {"2", slower, cache}},
          {"cache.misses_in_flight", {"1", slower, cache}},
          {"cache.warm", {"true", faster, cache}},
          {"memory.device", {"lpddr4-2400", slower}},
          {"memory.channels", {"4", faster, dram}},
          {"memory.mapping", {"bank,group,row,column", slower, dram}},
          {"memory.bytes_per_cycle", {"2", slower}},
          {"memory.latency", {"200", slower}},
          {"memory.duplex", {"true", faster}},
          {"memory.posted_writes", {"true", faster}},
          {"constants.bytes_per_cycle", {"1", slower}},
          {"constants.latency", {"200", slower}},
          {"constants.compressed", {"true", faster}},
          {"schedule.keep_tensors", {"false", slower}},
          {"schedule.overlap_loads", {"false", slower}},
          {"schedule.join_rows", {"false", slower, {"matrix.row_cycles=32"}}},
          {"numerics.prune", {"2:4", values}},
          {"numerics.rounding", {"floor", values}},
          {"numerics.multiplier_bits", {"2", values}},
          {"numerics.accumulator_bits", {"16", values}},
          {"numerics.overflow", {"saturate", values}},
          {"numerics.reference", {"litert", values}}};
}

std::map<Effect, bool> effects_of(std::string_view key, const Trial& trial) {
  using enum Effect;
  // Small enough to have loops, and narrow enough to overflow.
  Changes before = {"numerics.accumulator_bits=17", "scratchpad.size=8KiB"};
  before.insert(before.end(), trial.with.begin(), trial.with.end());
  Changes after = before;
  after.push_back(fmt::format("{}={}", key, trial.value));
  std::map<Effect, bool> seen;
  for (const Model& model :
       {small_network(), float_layers(), wide_layers(), tall_layer(), ties()}) {
    const RunResult base = model.run(before);
    const RunResult changed = model.run(after);
    seen[values] |= changed.outputs != base.outputs;
    seen[slower] |= changed.report.latency_ms() > base.report.latency_ms();
    seen[faster] |= changed.report.latency_ms() < base.report.latency_ms();
  }
  return seen;
}

TEST(EachSetting, HasItsEffectAndOnlyNumericsChangeValues) {
  const std::map<std::string_view, Trial> trials = trial_of_each_setting();
  for (const Setting& setting : setting_table()) {
    // The tests of the Ethos-U's core do the same for its own.
    if (setting.kind == SettingKind::estimate || setting.key.starts_with("ethosu.")) continue;
    ASSERT_TRUE(trials.contains(setting.key)) << "give " << setting.key << " another value above";
    const Trial& trial = trials.at(setting.key);
    std::map<Effect, bool> seen = effects_of(setting.key, trial);
    EXPECT_TRUE(seen[trial.effect]) << setting.key;
    EXPECT_EQ(seen[Effect::values], setting.kind == SettingKind::numerics) << setting.key;
  }
}

/// Latencies, policies and limits of control logic, which are no amount of hardware.
bool is_free(std::string_view key) {
  constexpr auto kFree = std::to_array<std::string_view>(
      {"startup", "latency", "penalty", "schedule.", "dataflow", "systolic", "pixel_block",
       "row_cycles", "narrow_output", "section_size", "arbitration", "warm", "mapping", "posted",
       "rounding", "multiplier_bits", "overflow", "reference", "prune"});
  return std::ranges::any_of(kFree,
                             [&](auto part) { return key.find(part) != std::string_view::npos; });
}

TEST(EachSetting, OfAResourceChangesTheArea) {
  const auto area = [](const Changes& changes) {
    return area_of(standard_core().units(), machine(changes)).total();
  };
  for (auto [key, trial] : trial_of_each_setting()) {
    const double before = area(trial.with);
    trial.with.push_back(fmt::format("{}={}", key, trial.value));
    EXPECT_EQ(area(trial.with) == before, is_free(key)) << key;
  }
}

TEST(EachSetting, OfAPriceMovesAnEstimateAndNoCycle) {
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

}  // namespace
}  // namespace tilesim::test
