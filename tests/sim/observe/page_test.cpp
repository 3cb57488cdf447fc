// The data in a page. pages_in_browser.py uses the pages themselves.

#include <nlohmann/json.hpp>

#include "tests/support/command.h"

namespace tilesim::test {
namespace {

using Json = nlohmann::json;
using ::testing::Not;

class Page : public Command {
 protected:
  void run(std::string_view arguments) {
    ASSERT_EQ(tilesim(fmt::format("run {} --html page.html --json r.json", arguments)), 0) << err_;
    page_ = file("page.html");
    report_ = Json::parse(file("r.json"));
    constexpr std::string_view kOpening = R"(id="data">)";
    const size_t begin = page_.find(kOpening) + kOpening.size();
    data_ = Json::parse(page_.substr(begin, page_.find("</script>", begin) - begin));
  }

  std::string page_;
  Json report_;
  Json data_;
};

TEST_F(Page, InstructionsAddUpToTheirOperatorsRows) {
  run("$E/shapes/model.tflite --set scratchpad.size=4KiB");
  std::map<size_t, int64_t> executed;
  std::map<std::pair<size_t, std::string>, int64_t> busy;
  for (const Json& row : data_["instructions"]) {
    executed[row[1]] += row[4].get<int64_t>();
    busy[{row[1], row[3]}] += row[5].get<int64_t>();
  }
  for (size_t i = 0; i < report_["operators"].size(); ++i) {
    const Json& row = report_["operators"][i];
    EXPECT_EQ(executed[i], row["instructions"]);
    for (const char* unit : {"load", "matrix", "vector", "store", "params"}) {
      EXPECT_EQ((busy[{i, unit}]), row["units"][unit]["busy_cycles"]) << i << ' ' << unit;
    }
  }
  EXPECT_TRUE(data_["cores"][0]["bins"].is_null());
}

TEST_F(Page, OccupancyStaysWithinTheScratchpadAndEndsAtZero) {
  run("$E/shapes/model.tflite --set scratchpad.size=4KiB");
  int64_t peak = 0;
  int64_t bytes = 0;
  for (const Json& sample : data_["cores"][0]["occupancy"]["samples"]) {
    bytes = sample[1].get<int64_t>() + sample[2].get<int64_t>() + sample[3].get<int64_t>();
    peak = std::max(peak, bytes);
  }
  EXPECT_EQ(bytes, 0);
  EXPECT_LE(peak, 4096);
  EXPECT_GT(peak, 2048);
}

TEST_F(Page, NoMoreIsLiveThanThePeakThatTheReportGives) {
  for (const char* flags : {"", "--no-fuse", "--set cores=2", "--set scratchpad.size=12KiB"}) {
    run(fmt::format("$E/shapes/model.tflite {}", flags));
    for (const Json& sample : data_["cores"][0]["occupancy"]["samples"]) {
      EXPECT_LE(sample[1].get<int64_t>() + sample[2].get<int64_t>() + sample[3].get<int64_t>(),
                report_["peak_scratchpad_bytes"])
          << flags;
    }
  }
}

TEST_F(Page, MillionsOfInstructionsAreAveraged) {
  work_.write("k.s", R"(
    li r1, 500000
  next:
    vfill dst=0, shape=[32], value=1
    nop
    nop
    loop r1, next
    halt)");
  run("k.s");
  ASSERT_GT(report_["instructions"], 2'000'000);
  EXPECT_LT(page_.size(), 2'500'000);
  const Json& bins = data_["cores"][0]["bins"];
  EXPECT_GT(bins["from"], 0);
  const Json& vector = bins["tracks"][index_of(Unit::vector)];
  double busy = 0;
  for (size_t i = 0; i < vector.size(); i += 2) {
    busy += vector[i].get<double>() / 1000 * bins["cycles"].get<double>();
  }
  EXPECT_NEAR(busy, report_["units"]["vector"]["busy_cycles"],
              report_["cycles"].get<double>() / 1000);
}

TEST_F(Page, OfALongProgramEachOperatorKeepsItsCostliestInstructions) {
  std::string text = ".operator long\n";
  for (int i = 0; i < 20'000; ++i) text += "nop\n";
  work_.write("k.s", text + "vfill dst=0, shape=[3200], value=1\n.operator short\nnop\nhalt\n");
  run("k.s");
  const Json& rows = data_["instructions"];
  ASSERT_EQ(rows.size(), 8000);
  EXPECT_THAT(rows[7997].back(), HasSubstr("vfill"));
  EXPECT_EQ(rows[7998].back(), "nop");
  EXPECT_EQ(rows[7999].back(), "halt");
}

TEST_F(Page, NamesAreOnlyText) {
  constexpr std::string_view kName = "</script><!--<img src=x>{{data}}";
  work_.write("k.s", fmt::format(".operator \"{}\"\nhalt\n", kName));
  run("k.s");
  EXPECT_EQ(data_["report"]["operators"][0]["name"], kName);
  EXPECT_THAT(page_, Not(HasSubstr("<img")));
}

TEST_F(Page, AShardOfASweepHasNone) {
  EXPECT_EQ(tilesim("sweep $E/kernels/abs.s --vary vector.lanes=8,16 --csv a.csv --shard 1/2 "
                    "--html page.html"),
            2);
  EXPECT_THAT(err_,
              HasSubstr("--html is given with --shard; accepted: when the shards are joined"));
  EXPECT_THAT(work_.contents(), ::testing::IsEmpty());
}

TEST_F(Page, EqualInputGivesEqualBytesWithTheLibrarysLicence) {
  run("$E/shapes/model.tflite");
  const std::string first = page_;
  run("$E/shapes/model.tflite");
  EXPECT_TRUE(page_ == first);
  EXPECT_EQ(data_["subject"], "shapes/model.tflite");
  EXPECT_NE(page_.find("Permission is hereby granted"), std::string::npos);
}

}  // namespace
}  // namespace tilesim::test
