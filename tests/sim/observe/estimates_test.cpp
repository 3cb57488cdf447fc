// Energy and area, worked out by hand from docs/design/studies.md.

#include <nlohmann/json.hpp>

#include "models/top/core_design.h"
#include "tests/support/snippet.h"

namespace tilesim::test {
namespace {

Ints counts(const Events& events) {
  const Activity& matrix = events.of(Unit::matrix);
  return {matrix.integer_macs,     matrix.float_macs,   events.of(Unit::vector).elements,
          events.scratchpad_bytes, events.memory_bytes, events.words_fetched};
}

TEST(Estimates, TheAbsExampleCountsItsElementsBytesAndWords) {
  const Report report = run_text(read_text(source_path("examples/kernels/abs.s"))).report;
  // 240 elements are loaded, read, written and stored. The words are in docs/design/timing.md.
  EXPECT_EQ(counts(report.total().events), (Ints{0, 0, 240, 4 * 240, 24 + 2 * 240, 46}));
  const double picojoules = 240 * 3.2 + 960 * 2.5 * std::sqrt(2.0) + 504 * 160 + 46 * 5;
  const double leaked = 8.3 * report.area().total() * 122 * 2;  // mW, for 2 ns a cycle
  EXPECT_NEAR(report.energy().total(), (picojoules + leaked) * 1e-6, 1e-12);
}

TEST(Estimates, TheArrayReadsWhatStreamsOnceForEachPassThatNeedsIt) {
  constexpr std::string_view kProduct = "mconv 0x8000, 0, 0x4000, [40, 32], [40, 20]";
  const Events held_weights = stats_of(kProduct).events;
  EXPECT_EQ(held_weights.of(Unit::matrix).integer_macs, 40 * 32 * 20);
  EXPECT_EQ(held_weights.scratchpad_bytes, 2 * 40 * 20 + 32 * 20 + 40 * 32);
  EXPECT_EQ(stats_of(kProduct, {"matrix.dataflow=output_stationary"}).events.scratchpad_bytes,
            2 * 40 * 20 + 3 * 32 * 20 + 40 * 32);
  EXPECT_EQ(
      stats_of(fmt::format("{}, src_type=int16", kProduct)).events.of(Unit::matrix).integer_macs,
      2 * 40 * 32 * 20);
  EXPECT_EQ(stats_of(fmt::format("{}, type=float16", kProduct)).events.of(Unit::matrix).float_macs,
            40 * 32 * 20 / 2);
}

TEST(Estimates, AnotherProcessScalesTheChipButNotTheMemory) {
  Events events{.memory_bytes = 10};
  events.activity.at(index_of(Unit::matrix)).integer_macs = 1000;
  EXPECT_NEAR(energy_of(events, {}, standard_core().units(), machine({"energy.scale=0.5"})).total(),
              (150 + 1600) * 1e-6, 1e-12);
}

TEST(Estimates, ADramSpendsOnEachActivateAndBurstAndOnStandby) {
  const Settings ddr4 = machine({"memory.device=ddr4-3200"});
  const auto nanojoules = [&](DramStats done, int64_t cycles) {
    return 1000 * energy_of({.dram = done}, 0, Cycles(cycles), ddr4).memory_uj;
  };
  // Eight chips at 1.2 V, and currents in mA for cycles of 0.63 ns.
  EXPECT_NEAR(nanojoules({.activates = 1}, 0), 9.6 * (5 * 52 + 20 * 22) / 1587, 1e-9);
  EXPECT_NEAR(nanojoules({.reads = 1}, 0), 9.6 * (168 - 52) * 4 / 1587, 1e-9);
  EXPECT_NEAR(nanojoules({}, 500), 9.6 * 52, 1e-9);
}

TEST(Estimates, AreaAddsUpItsParts) {
  const double array = 256 * (700 + 3495 / 4.0 + 11884 / 4.0 + 8 * 6) + 16 * 3495 +
                       (8 * (16 + 16) + 32 * 16 + 32 * 16) * 6;
  const double lanes = 32 * (6600 + 137) + 4 * 3400 / 4.0;
  const double scratchpad = 256 * 3400 + 16 * (4000 + 16 * 8 * 6);
  const double memory = 2 * 3400 + 8 * 61000;
  const double sequencer = 15 * 3400 + 4 * 4 * 8 * 6 + 137 * std::log2(8193) / 32;
  const double um2 = array + lanes + scratchpad + memory + sequencer + 2 * 64 * 8 * 6;
  EXPECT_NEAR(area_of(standard_core().units(), machine()).total(), um2 * 1e-6, 1e-12);
  EXPECT_NEAR(area_of(standard_core().units(), machine({"area.scale=0.25"})).total(), um2 * 0.25e-6,
              1e-12);
}

TEST(Estimates, TheReportsPartsAddUpToItsTotals) {
  const auto report = nlohmann::json::parse(
      to_json(run_text(read_text(source_path("examples/kernels/abs.s"))).report));
  for (const std::string figure : {"energy_uj", "area_mm2"}) {
    double sum = 0;
    for (const auto& part : report.at(figure + "_by_part")) sum += part.get<double>();
    EXPECT_DOUBLE_EQ(sum, report.at(figure).get<double>()) << figure;
  }
}

}  // namespace
}  // namespace tilesim::test
