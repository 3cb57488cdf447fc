#include "sim/verify/check/cycles.h"
#include "tests/support/check_command.h"

namespace tilesim::test {
namespace {

using ::testing::Not;
using Baselines = CheckCommand;

TEST_F(Baselines, ASlowerKernelIsARegressionAndAFasterOneIsNot) {
  EXPECT_EQ(tilesim("check shapes --baseline ci/cycles.json"), 2);
  ASSERT_EQ(tilesim("check shapes abs.s abs.onnx --baseline ci/cycles.json --update"), 0) << err_;
  const std::string written = file("ci/cycles.json");
  EXPECT_EQ(tilesim(fmt::format("check '{}' --baseline ci/cycles.json", work_.path("shapes"))), 0);
  EXPECT_THAT(out_, HasSubstr("as before"));
  const std::string kernel = file("abs.s");
  work_.write("abs.s", file("pipelined.s"));
  EXPECT_EQ(tilesim("check abs.s --baseline ci/cycles.json"), 0) << out_;
  work_.write("abs.s", "nop\n" + kernel);
  EXPECT_EQ(tilesim("check abs.s --baseline ci/cycles.json --junit out.xml"), 4);
  EXPECT_THAT(out_, AllOf(HasSubstr("SLOW  abs.s"), HasSubstr("(+1, ")));
  EXPECT_THAT(file("out.xml"), HasSubstr(R"(<failure type="cycles")"));
  EXPECT_EQ(file("ci/cycles.json"), written);
}

// The kernel takes 122 cycles, of which its one vector instruction needs 4 to start.
TEST_F(Baselines, AFileOfFormatOneAndItsToleranceHoldToTheCycle) {
  const std::string command =
      "check $E/kernels/abs.s --baseline $E/../tests/fixtures/format1/baseline.json";
  EXPECT_EQ(tilesim(command), 0) << out_ << err_;
  EXPECT_THAT(out_, HasSubstr("120 -> 122 cycles (+2, +1.7%)"));
  EXPECT_THAT(err_, HasSubstr("does not say which machine"));
  EXPECT_EQ(tilesim(command + " --set vector.startup=5"), 0) << out_;
  EXPECT_THAT(out_, HasSubstr("120 -> 123 cycles"));
  EXPECT_EQ(tilesim(command + " --set vector.startup=6"), 4) << out_;
}

TEST_F(Baselines, AnUpdateKeepsTheToleranceAndTheEntriesThatStillExist) {
  ASSERT_EQ(tilesim("check shapes abs.s pipelined.s --baseline cycles.json --update"), 0);
  edit("cycles.json", "cycles.json", R"("tolerance_percent": 0)", R"("tolerance_percent": 1.5)");
  const std::string before = file("cycles.json");
  ASSERT_EQ(tilesim("check abs.s --baseline cycles.json --update"), 0);
  EXPECT_EQ(file("cycles.json"), before);
  remove("pipelined.s");
  ASSERT_EQ(tilesim("check abs.s --baseline cycles.json --update"), 0);
  EXPECT_THAT(file("cycles.json"),
              AllOf(HasSubstr(R"("shapes": {)"), Not(HasSubstr("pipelined.s"))));
}

TEST_F(Baselines, WrongValuesComeFirstAndBlockAnUpdate) {
  ASSERT_EQ(tilesim("check shapes abs.s --baseline cycles.json --update"), 0);
  const std::string before = file("cycles.json");
  flip_a_bit("shapes/output_0.npy");
  const std::string slow = "check shapes abs.s --baseline cycles.json --set memory.latency=99";
  EXPECT_EQ(tilesim(slow), 1);
  EXPECT_EQ(tilesim(slow + " --update"), 1);
  EXPECT_EQ(file("cycles.json"), before);
}

TEST_F(Baselines, AnotherMachineFailsWhicheverWayTheCyclesGo) {
  ASSERT_EQ(tilesim("check shapes --baseline cycles.json --update --set memory.latency=99"), 0);
  EXPECT_EQ(tilesim("check shapes --baseline cycles.json --set memory.latency=99"), 0) << out_;
  EXPECT_EQ(tilesim("check shapes --baseline cycles.json"), 2);
  EXPECT_THAT(out_, AllOf(HasSubstr("another machine"), HasSubstr("memory.latency: 99 -> 32")));
  EXPECT_EQ(tilesim("check shapes --baseline cycles.json --set memory.latency=5000"), 4);
  EXPECT_THAT(out_, AllOf(HasSubstr("another machine"), HasSubstr("shapes/stem/Relu")));
}

TEST_F(Baselines, ACaseThatIsNewRenamedOrGoneFails) {
  ASSERT_EQ(tilesim("check shapes abs.s --baseline cycles.json --update"), 0);
  EXPECT_EQ(tilesim("check shapes abs.s pipelined.s --baseline cycles.json"), 2);
  EXPECT_THAT(out_, HasSubstr("pipelined.s: it is not in the baseline"));

  ASSERT_EQ(shell("mv shapes renamed"), 0);
  EXPECT_EQ(tilesim("check abs.s --baseline cycles.json --junit out.xml"), 2);
  EXPECT_THAT(file("out.xml"), HasSubstr("it is in the baseline, but is gone"));
  EXPECT_EQ(tilesim("check renamed abs.s --baseline cycles.json"), 2);
  EXPECT_THAT(out_, HasSubstr("1 passed, 2 failed"));

  ASSERT_EQ(tilesim("check renamed --baseline cycles.json --update"), 0);
  EXPECT_EQ(tilesim("check renamed abs.s --baseline cycles.json"), 0) << out_;
  remove("renamed/case.json");
  EXPECT_EQ(tilesim("check abs.s --baseline cycles.json"), 2);
}

TEST_F(Baselines, UpdatingPartOfFormatOneGivesNoMachineToTheRest) {
  work_.write("cycles.json", R"({"schema": 1, "tolerance_percent": 0,
                                 "cases": {"shapes": {"cycles": 99999, "operators": []}}})");
  ASSERT_EQ(tilesim("check abs.s --baseline cycles.json --update --set memory.latency=1"), 0);
  const Baseline baseline = read_baseline(work_.path("cycles.json"));
  EXPECT_EQ(baseline.cases.at("abs.s").settings.at("memory.latency"), "1");
  EXPECT_EQ(baseline.cases.at("shapes").cycles, 99999);
  EXPECT_THAT(baseline.cases.at("shapes").settings, ::testing::IsEmpty());
}

TEST_F(Baselines, AnotherFileIsNeverReplaced) {
  EXPECT_EQ(tilesim("check shapes --baseline shapes/case.json --update"), 2);
  EXPECT_THAT(err_, HasSubstr("'cases' is missing"));
  EXPECT_EQ(tilesim("check shapes --update"), 2);
  EXPECT_EQ(tilesim("check abs.s --against abs.onnx --junit abs.s"), 2);
}

TEST(Diff, ListsTheOperatorsThatMovedByCauseWithTheLargestFirst) {
  const RunCycles before{1130,
                         {{"a", "ADD", {5, 5, 0}},
                          {"b", "MUL", {1000, 90, 10}},
                          {"a", "ADD", {5, 5, 0}},
                          {"c", "PAD", {0, 9, 1}}}};
  const RunCycles after{1440,
                        {{"a", "ADD", {5, 5, 0}},
                         {"b", "MUL", {900, 500, 10}},
                         {"a", "ADD", {6, 4, 0}},
                         {"d", "ABS", {10, 0, 0}}}};
  EXPECT_EQ(what_moved(before, after),
            "  old    new  change  compute  traffic  setup  op   name\n"
            "1,100  1,410    +310     -100     +410      0  MUL  b\n"
            "   10   none     -10        0       -9     -1  PAD  c\n"
            " none     10     +10      +10        0      0  ABS  d\n"
            "   10     10       0       +1       -1      0  ADD  a\n"
            "1,130  1,440    +310      -89     +400     -1       total\n");
  EXPECT_EQ(what_moved(before, before), "");
}

TEST_F(Baselines, DiffComparesTwoReportsOrTwoBaselines) {
  ASSERT_EQ(tilesim("run $E/kernels/abs.s --json old.json"), 0);
  ASSERT_EQ(tilesim("run $E/kernels/abs.s --json new.json --set memory.latency=42"), 0);
  EXPECT_EQ(tilesim("diff old.json new.json"), 0);
  EXPECT_THAT(out_, HasSubstr("122 -> 142 cycles (+20, +16.4%)\nmemory.latency: 32 -> 42\n"));

  ASSERT_EQ(tilesim("check abs.s shapes --baseline a.json --update"), 0);
  ASSERT_EQ(tilesim("check abs.s pipelined.s --baseline b.json --update --set memory.latency=42"),
            0);
  EXPECT_EQ(tilesim("diff a.json b.json"), 0);
  EXPECT_THAT(out_, AllOf(HasSubstr("abs.s: "), HasSubstr("shapes: only in the old"),
                          HasSubstr("pipelined.s: only in the new")));
  EXPECT_EQ(tilesim("diff a.json new.json"), 2);
  EXPECT_EQ(tilesim("diff shapes/case.json new.json"), 2);
  EXPECT_EQ(tilesim("diff old.json"), 2);
}

}  // namespace
}  // namespace tilesim::test
