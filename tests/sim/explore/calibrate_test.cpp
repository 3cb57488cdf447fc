#include <nlohmann/json.hpp>

#include "sim/explore/calibration/fit.h"
#include "tests/support/command.h"

namespace tilesim::test {
namespace {

TEST(Fit, FollowsAValleyAndSeesOnlyItsOwnRows) {
  Fit fit({40, 40}, [](std::span<const FitPoint> points) {
    std::vector<FitErrors> all;
    for (const FitPoint& point : points) {
      const auto [a, b] = std::pair<double, double>(point[0], point[1]);
      all.push_back({a + b - 38, (a - 7) / 10, a - 30});
    }
    return all;
  });
  EXPECT_EQ(fit.best_for({true, true, false}), (Ints{7, 31}));
  EXPECT_EQ(fit.best_for({true, false, true}), (Ints{30, 8}));
}

/// A load of n bytes takes 3 + 1 + latency + n / bandwidth + 1 cycles. These were "measured" with a
/// latency of 70 and 4 bytes a cycle.
class Calibrate : public Command {
 protected:
  Calibrate() {
    std::string table = "model,cycles\n";
    for (const int bytes : {64, 256, 1024, 2048, 4096, 8192}) {
      work_.write(fmt::format("{}.s", bytes),
                  fmt::format(".input x, int8, [8KiB]\nload 0, x, [{}]\nhalt", bytes));
      table += fmt::format("{}.s,{}\n", bytes, 5 + 70 + bytes / 4);
    }
    work_.write("t.csv", table);
  }

  nlohmann::json result_of(std::string_view options) {
    EXPECT_EQ(tilesim(fmt::format("calibrate t.csv --json - {}", options)), 0) << err_;
    return nlohmann::json::parse(out_);
  }
};

TEST_F(Calibrate, FindsTheMachineAndWritesItsSettings) {
  const auto found =
      result_of("--vary memory.latency=10..100:2 --vary memory.bytes_per_cycle=1..12:1 -o m.toml");
  EXPECT_EQ(found["fitted"].dump(), R"({"memory.bytes_per_cycle":"4","memory.latency":"70"})");
  EXPECT_EQ(found["left_out_error_percent"]["worst"], 0);
  EXPECT_TRUE(found["doubts"].empty());
  EXPECT_EQ(result_of("-c m.toml")["error_percent"]["worst"], 0);
  EXPECT_GT(result_of("")["error_percent"]["mean"], 50);
}

TEST_F(Calibrate, ARowThatIsLeftOutDoesNotPullTheFit) {
  work_.write("t.csv", "model,cycles\n64.s,91\n256.s,239\n");
  const auto found = result_of("--set memory.bytes_per_cycle=4 --vary memory.latency=10..200:1");
  EXPECT_EQ(found["rows"][0]["left_out"], 191);
  EXPECT_EQ(found["rows"][1]["left_out"], 139);
}

TEST_F(Calibrate, SaysWhatTheRowsCannotDecide) {
  EXPECT_THAT(result_of("--set memory.bytes_per_cycle=4 --vary memory.latency=10..100:2 "
                        "--vary sequencer.startup=0..50:2 --vary matrix.rows=8..32:8")["doubts"]
                  .dump(),
              AllOf(HasSubstr("cannot tell memory.latency from sequencer.startup"),
                    HasSubstr("no row depends on matrix.rows")));
  EXPECT_THAT(result_of("--vary memory.latency=10..20:2")["doubts"].dump(),
              HasSubstr("memory.latency is at an end of its range"));
}

TEST_F(Calibrate, ReadsATableAsASpreadsheetSavesIt) {
  work_.write("t.csv",
              "\xEF\xBB\xBF"
              "Note;Cycles;Model;Setting\r\n\"a; b\";79;64.s;memory.latency=70\r\n;;;\r\n");
  EXPECT_EQ(result_of("")["error_percent"]["worst"], 0);
}

TEST_F(Calibrate, NamesTheLineOfABadRowAndOverwritesNoInput) {
  EXPECT_EQ(tilesim("calibrate t.csv -o t.csv"), 2);
  for (const auto& [table, message] :
       {std::pair("model,cycles\n64.s,1.234", "t.csv:2: cycles is '1.234'"),
        {"model,cycles\n\nnone.s,5", "t.csv:3: "},
        {"model,time\n64.s,5", "t.csv:1: the heading is"},
        {"model,cycles\n", "it has no rows"}}) {
    work_.write("t.csv", table);
    EXPECT_EQ(tilesim("calibrate t.csv"), 2);
    EXPECT_THAT(err_, HasSubstr(message));
  }
}

}  // namespace
}  // namespace tilesim::test
