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
  EXPECT_NEAR(report.energy().total(), picojoules * 1e-6, 1e-12);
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
  EXPECT_NEAR(energy_of(events, standard_core().units(), machine({"energy.scale=0.5"})).total(),
              (150 + 1600) * 1e-6, 1e-12);
}

TEST(Estimates, AreaAddsUpCellsLanesAndStorage) {
  const double um2 = 256 * 700 + 32 * 6600 + 16 * 4000 + (256 + 2 + 15) * 3400;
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
