#include "sim/explore/sweep/sweep.h"

#include "sim/explore/quality/quality.h"
#include "sim/explore/sweep/choice.h"
#include "sim/explore/sweep/range.h"
#include "tests/support/model.h"

namespace tilesim::test {
namespace {

using enum DataType;
using ::testing::ElementsAre;
using ::testing::StartsWith;

TEST(Range, StepsByAddingOrMultiplyingAndKeepsUnits) {
  EXPECT_THAT(expand_values("3..6"), ElementsAre("3", "4", "5", "6"));
  EXPECT_THAT(expand_values("1,8..30:8,source"), ElementsAre("1", "8", "16", "24", "source"));
  EXPECT_THAT(expand_values("0.1..0.3:0.1"), ElementsAre("0.1", "0.2", "0.3"));
  EXPECT_THAT(expand_values("512..2MiB:x8"), ElementsAre("512", "4KiB", "32KiB", "256KiB", "2MiB"));
  EXPECT_THAT(expand_values("20ns..60ns:20"), ElementsAre("20ns", "40ns", "60ns"));
  EXPECT_THAT(expand_values("0.5GB/s..2GB/s:x2"), ElementsAre("0.5GB/s", "1GB/s", "2GB/s"));
}

TEST(Grid, CombinesAxesWithTheLastFastestAndStepsTiedKeysTogether) {
  const Grid grid(Changes{"matrix.rows+matrix.cols=4,8+vector.lanes=16,32", "memory.latency=1..3"});
  EXPECT_EQ(grid.size(), 6);
  EXPECT_THAT(grid.values(2), ElementsAre("4", "4", "16", "3"));
  EXPECT_THAT(grid.changes(4),
              ElementsAre("matrix.rows=8", "matrix.cols=8", "vector.lanes=32", "memory.latency=2"));
}

TEST(Grid, RefusesWhatItCannotSweep) {
  const std::vector<std::pair<Changes, std::string>> refused = {
      {{"matrix.row=4"}, "did you mean 'matrix.rows'"},
      {{"matrix.rows"}, "has no values"},
      {{"matrix.rows=4,,8"}, "matrix.rows is ''"},
      {{"matrix.rows=0..4"}, "matrix.rows is '0'; accepted: 1 to 4096"},
      {{"matrix.rows=4,4"}, "4 is given twice"},
      {{"matrix.rows=4", "matrix.rows=8"}, "varied twice"},
      {{"matrix.rows=4,8+matrix.cols=4"}, "matrix.cols has 1 value; accepted: 2"},
      {{"matrix.rows=8..4"}, "the smaller end first"},
      {{"matrix.rows=4..8:0"}, "a step above 0"},
      {{"matrix.rows=4..8:x1"}, "a factor above 1"},
      {{"matrix.rows=4..many"}, "with numbers"},
      {{"memory.latency=4ns..80"}, "one unit"},
      {{"scratchpad.size=1KiB..256MiB"}, "up to 100,000"},
      {{"matrix.rows=1..1000", "matrix.cols=1..101"}, "101000 points; accepted: up to 100,000"}};
  for (const auto& one : refused) {
    EXPECT_THAT(error_of([&] { (void)Grid(one.first); }), HasSubstr(one.second));
  }
}

TEST(SweepId, FollowsEverySettingAndIsNotThatOfOlderEstimates) {
  const auto id_with = [](const Changes& changes) {
    SourceFile file = read_source(source_path("tests/fixtures/format1/shapes.tsp"));
    file.path = "shapes.tsp";
    const SweepTarget target =
        load_target(file, inputs_from({}), {.session = {{.changes = changes}}, .sanitize = false});
    return Sweep({target}, Grid(Changes{"memory.latency=8,16"}), "0.1.0").format().id;
  };
  EXPECT_NE(id_with({}), "a6843a0149c3719c");
  EXPECT_NE(id_with({"ethosu.axi0_reads=3"}), id_with({}));
  EXPECT_NE(id_with({"ethosu.axi0_reads=3"}), id_with({"ethosu.axi1_reads=3"}));
}

TEST(Csv, KeepsNamesAsTextAndNumbersExact) {
  const CsvFormat format{{"clock_mhz"}, metrics_up_to(Metric::Kind::quality)};
  const SweepRow row{{"5"}, "=cmd(\"a\",1)\n\x1b",  "ok", 7, 0.1 + 0.2, 2, 3,
                     {},    Quality{.snr_db = -1.5}};
  const std::string line = format.line(row);
  EXPECT_EQ(line, R"x(5,"'=cmd(""a"",1)??",7,0.30000000000000004,2,3,0,0,-1.5,ok,,)x" + format.id);
  EXPECT_EQ(format.line(format.parse(line).value()), line);
  for (const std::string name : {"+a", "-a", "@a", " =a"}) EXPECT_EQ(harmless(name), "'" + name);
  EXPECT_EQ(harmless("a-b"), "a-b");
}

/// A point is a latency for each model, and then its area.
SweepTable table_of(const std::vector<std::vector<double>>& points) {
  SweepTable table{{}, {"a", "b"}};
  table.models.resize(points[0].size() - 1);
  for (const std::vector<double>& point : points) {
    for (size_t i = 0; i < table.models.size(); ++i) {
      table.rows.push_back({.model = table.models[i],
                            .status = point[i] < 0 ? "cannot compile" : "ok",
                            .latency_ms = point[i],
                            .area_mm2 = point.back()});
    }
  }
  return table;
}

TEST(Front, IsTheRowsThatNoOtherBeats) {
  Random random(5);
  std::vector<std::vector<double>> points(200);
  for (auto& point : points) {
    const int64_t area = random.between(1, 12);
    point = {static_cast<double>(random.between(0, 9) == 0 ? -1 : 24 / area + random.between(0, 3)),
             static_cast<double>(area)};
  }
  SweepTable table = table_of(points);
  for (SweepRow& row : table.rows) row.quality = {.top1 = random.between(0, 2)};
  mark_front(table);
  for (const SweepRow& row : table.rows) {
    const bool beaten = std::ranges::any_of(table.rows, [&](const SweepRow& other) {
      const bool as_good = other.latency_ms <= row.latency_ms && other.area_mm2 <= row.area_mm2 &&
                           other.quality->top1 >= row.quality->top1;
      const bool better = other.latency_ms < row.latency_ms || other.area_mm2 < row.area_mm2 ||
                          other.quality->top1 > row.quality->top1;
      return other.ok() && as_good && better;
    });
    EXPECT_EQ(row.pareto, row.ok() && !beaten);
  }
}

TEST(Front, MayHoldAMillionRows) {
  SweepTable table{.models = {""}, .rows = std::vector<SweepRow>(1'000'000)};
  for (double i = 0; SweepRow & row : table.rows) {
    row.latency_ms = ++i;
    row.area_mm2 = 1 / i;
  }
  table.rows.back().area_mm2 = 1;
  mark_front(table);
  EXPECT_EQ(std::ranges::count_if(table.rows, &SweepRow::pareto), 999'999);
}

TEST(Choice, MeetsEachModelsLimitOrNamesTheNearestMiss) {
  const auto choice = [](const Changes& limits, const std::optional<std::string>& cost = {}) {
    SweepTable table = table_of({{1, -1, 0.5}, {8, 9, 1}, {4, 8, 2}, {5, 3, 3}, {2, 2.5, 4}});
    return choose(table, Goal(limits, cost, table.models)).value();
  };
  EXPECT_EQ(choice({}).point, 1);
  EXPECT_EQ(choice({"latency_ms=5"}).point, 3);
  EXPECT_EQ(choice({"a:latency_ms=5"}).point, 2);
  EXPECT_EQ(choice({"a:latency_ms=4", "b:latency_ms=3"}).point, 4);
  EXPECT_EQ(choice({"area_mm2=3"}).point, 3);
  EXPECT_EQ(choice({"latency_ms=9"}, "latency_ms").point, 4);

  const Choice nearest = choice({"latency_ms=2", "area_mm2=4"});
  EXPECT_EQ(nearest.point, 4);
  ASSERT_EQ(nearest.misses.size(), 1);
  EXPECT_EQ(nearest.misses[0].model, "b");
  EXPECT_THAT(error_of([&] { choice({"c:cycles=1"}); }), HasSubstr("unknown model 'c'"));
  EXPECT_THAT(error_of([&] { choice({"cycles"}); }), HasSubstr("FIGURE=NUMBER"));
}

TEST(Quality, CountsPredictionsAndNoiseInRealValues) {
  Program program;
  program.tensors = {{.role = TensorRole::output, .type = quantized(int8, {1, 6}, 0.5F, 10)}};
  const auto runs = [](const Ints& codes) { return std::vector{array_of(int8, {3, 6}, codes)}; };
  const auto reference =
      runs({16, 10, 10, 10, 10, 10, 10, 18, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10});
  const auto outputs =
      runs({16, 10, 10, 10, 10, 10, 10, 10, 16, 10, 10, 10, 10, 10, 10, 10, 10, 10});
  // The labels rank first, third, and sixth among six equals.
  const Quality quality = quality_of(program, outputs, reference, Ints{0, 1, 5});
  EXPECT_DOUBLE_EQ(quality.top1.value(), 100.0 / 3);
  EXPECT_DOUBLE_EQ(quality.top5.value(), 200.0 / 3);
  EXPECT_EQ(quality.changed_predictions, 1);
  EXPECT_EQ(quality.changed_outputs, 2);
  EXPECT_DOUBLE_EQ(quality.snr_db, 0);  // 3 x 3 + 4 x 4, both as signal and as noise

  auto near = reference;
  near[0].data[0] = 17;
  EXPECT_DOUBLE_EQ(quality_of(program, near, reference, {}).snr_db, 20);  // 25 against 0.25
  EXPECT_EQ(quality_of(program, reference, reference, {}).snr_db, HUGE_VAL);
}

/// A convolution without padding, and the plain loops that it must equal at any width.
class NarrowSums : public ::testing::TestWithParam<std::pair<int64_t, int64_t>> {
 protected:
  static constexpr int64_t kSide = 5;
  static constexpr int64_t kFilters = 6;
  static constexpr int64_t kZero = 3;

  NarrowSums() {
    x_ = model_.input(quantized(int8, {1, kSide, kSide, depth_}, 1, kZero));
    w_ = model_.constant(quantized(int8, {kFilters, taps_, taps_, depth_}));
    bias_ = model_.int32s({kFilters}, {0, 900, -900, 70'000, -70'000, 5});
    y_ = model_.node("CONV_2D", {x_, w_, bias_}, quantized(int8, output_, 2048));
  }

  [[nodiscard]] Ints expected(int64_t bits, bool saturates) const {
    const int64_t half = int64_t{1} << (bits - 1);
    const auto narrow = [&](int64_t sum) {
      return saturates ? std::clamp(sum, -half, half - 1) : ((sum + half) & (2 * half - 1)) - half;
    };
    Ints codes;
    for_each_index(output_, [&](const Dims& out) {
      int64_t sum = 0;
      int64_t weight = out[3] * taps_ * taps_ * depth_;
      for_each_index({taps_, taps_, depth_}, [&](const Dims& tap) {
        const int64_t at = ((out[1] + tap[0]) * kSide + out[2] + tap[1]) * depth_ + tap[2];
        sum = narrow(sum + (model_.values(x_)[at] - kZero) * model_.values(w_)[weight++]);
      });
      sum = narrow(sum + model_.values(bias_)[out[3]]);
      codes.push_back(to_code(tflite_rescale(sum, 1.0 / 2048), model_.type(y_)));
    });
    return codes;
  }

  [[nodiscard]] Sweep sweep_over(const Changes& axes) const {
    const Array input = array_of(int8, model_.type(x_).shape, model_.values(x_));
    Batch batch;
    batch.add(model_.type(x_), input);
    Session session(model_.graph, machine());
    session.bind_inputs(batch);
    return {{{"conv", session, machine()}}, Grid(axes), "1"};
  }

  int64_t taps_ = GetParam().first;
  int64_t depth_ = GetParam().second;
  Dims output_{1, kSide - taps_ + 1, kSide - taps_ + 1, kFilters};
  Model model_;
  TensorId x_, w_, bias_, y_;
};

TEST_P(NarrowSums, EqualPlainLoopsWhetherOrNotTheSumIsSplit) {
  for (const int64_t bits : {12, 16, 17, 18}) {
    ASSERT_NE(expected(bits, false), expected(bits, true));
    for (const std::string overflow : {"wrap", "saturate"}) {
      for (const std::string size : {"640", "256KiB"}) {
        const Changes changes = {fmt::format("numerics.accumulator_bits={}", bits),
                                 "numerics.overflow=" + overflow, "scratchpad.size=" + size};
        EXPECT_EQ(model_.output(changes), expected(bits, overflow == "saturate")) << join(changes);
      }
    }
  }
}

TEST_P(NarrowSums, ASweepCountsTheirChangesOnceForEachNumerics) {
  Sweep sweep = sweep_over({"numerics.accumulator_bits=16..22:2", "numerics.overflow=wrap,saturate",
                            "scratchpad.size=16,640,256KiB"});
  EXPECT_LE(sweep.run({}, 2), 16);
  const Ints wide = expected(32, false);
  ASSERT_EQ(sweep.known(), 24);
  for (const SweepRow& row : sweep.table().rows) {
    if (row.values[2] == "16") {
      EXPECT_THAT(row.status, StartsWith("cannot compile: "));
      continue;
    }
    const Ints narrow = expected(std::stoi(row.values[0]), row.values[1] == "saturate");
    int64_t changed = 0;
    for (size_t i = 0; i < wide.size(); ++i) changed += wide[i] == narrow[i] ? 0 : 1;
    EXPECT_EQ(row.quality.value().changed_outputs, changed) << join(row.values);
  }
  EXPECT_EQ(sweep_over({"matrix.rows=2..6", "numerics.accumulator_bits=16,20"}).run({}, 2), 2);
  EXPECT_EQ(sweep_over({"matrix.rows=2..6"}).run({}, 2), 0);
}

TEST_P(NarrowSums, AnOverflowThatFaultsIsTheReasonOnEveryMachine) {
  Sweep sweep = sweep_over(
      {"numerics.overflow=fault", "numerics.accumulator_bits=14,24", "scratchpad.size=640,256KiB"});
  sweep.run({}, 2);
  ASSERT_EQ(sweep.known(), 4);
  for (const SweepRow& row : sweep.table().rows) {
    EXPECT_EQ(row.status,
              row.values[1] == "24" ? "ok" : "overflow: a sum outgrows its accumulator in run 1");
  }
}

INSTANTIATE_TEST_SUITE_P(Convolutions, NarrowSums,
                         ::testing::Values(std::pair<int64_t, int64_t>{3, 40},
                                           std::pair<int64_t, int64_t>{1, 700}));

}  // namespace
}  // namespace tilesim::test
