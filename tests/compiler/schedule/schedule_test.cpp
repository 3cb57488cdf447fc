// What the compiler makes of a machine's timing, and what the report says of it.

#include "isa/config/settings_file.h"
#include "isa/encoding/table.h"
#include "models/top/core_design.h"
#include "tests/support/small_network.h"

namespace tilesim::test {
namespace {

using enum DataType;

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
