#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/support/study_command.h"

namespace tilesim::test {
namespace {

using Json = nlohmann::json;
using ::testing::Not;

class SweepCommand : public StudyCommand {
 protected:
  /// It has points that cannot compile, that overflow and that lose accuracy.
  static constexpr std::string_view kMixed =
      "sweep m.tflite -i $E/shapes/input_0.npy --set numerics.overflow=fault "
      "--vary scratchpad.size=16,4KiB,64KiB --vary numerics.accumulator_bits=12,24 "
      "--vary numerics.multiplier_bits=1,source --vary matrix.rows=4..16:x2";

  int mixed(std::string_view more) { return tilesim(fmt::format("{} {}", kMixed, more)); }

  void expect_equal_to_a_run(const Record& row, const Changes& keys) {
    const auto change = [&](const std::string& key) {
      return fmt::format("--set {}={}", key, row.at(key));
    };
    ASSERT_EQ(row.at("status"), "ok");
    ASSERT_EQ(tilesim(fmt::format("run {} {} --json -", row.at("model"), join(keys, " ", change))),
              0);
    const Json report = Json::parse(out_);
    for (const char* figure : {"cycles", "latency_ms", "area_mm2", "energy_uj"}) {
      EXPECT_EQ(std::stod(row.at(figure)), report[figure].get<double>()) << figure;
    }
  }
};

TEST_F(SweepCommand, EachRowEqualsASeparateRunOfAModelOrAFixedProgram) {
  ASSERT_EQ(tilesim("compile m.tflite -o m.tsp"), 0);
  work_.write("k.s", read_text(source_path("examples/kernels/conv.s")));
  ASSERT_EQ(tilesim("sweep m.tflite m.tsp k.s --vary matrix.rows+vector.lanes=4,32 "
                    "--vary memory.latency=80ns --vary clock_mhz=250,1000 -j 2 --csv out/s.csv"),
            0)
      << err_;
  const std::vector<Record> rows = records(file("out/s.csv"));
  ASSERT_EQ(rows.size(), 12);
  for (const Record& row : rows) {
    expect_equal_to_a_run(row, {"matrix.rows", "vector.lanes", "memory.latency", "clock_mhz"});
  }
}

TEST_F(SweepCommand, APointThatCannotRunHasItsReason) {
  ASSERT_EQ(tilesim("compile m.tflite -o m.tsp"), 0);
  ASSERT_EQ(tilesim("sweep m.tflite m.tsp --set scratchpad.size=16 "
                    "--vary scratchpad.size=16,2KiB,256KiB --csv -"),
            0);
  EXPECT_THAT(out_, AllOf(HasSubstr("\n16,m.tflite,,,,,\"cannot compile: "),
                          HasSubstr("\n2KiB,m.tsp,,,,,\"does not fit: it uses ")));
  EXPECT_EQ(std::ranges::count(records(out_), "ok", [](Record row) { return row["status"]; }), 3);
  ASSERT_EQ(tilesim("sweep m.tflite --vary matrix.rows=4 --max-cycles 10"), 0);
  EXPECT_THAT(out_, HasSubstr("1 point cannot run:\n  matrix.rows=4: fault: "));
}

TEST_F(SweepCommand, StoppedHalfWayItResumesToTheSameBytes) {
  ASSERT_EQ(mixed("--csv whole.csv -j 1"), 0) << err_;
  const std::string whole = file("whole.csv");
  // A limit on the file's size ends it in the middle of a write, as a kill might.
  ASSERT_EQ(shell(fmt::format("ulimit -f {} && '{}' {} --csv cut.csv -j 2", whole.size() / 2 / 512,
                              TILESIM_COMMAND, kMixed)),
            2);
  const auto saved = std::ranges::count(file("cut.csv"), '\n') - 1;
  ASSERT_GT(saved, 0);
  ASSERT_LT(saved, 36);

  ASSERT_EQ(mixed("--csv cut.csv -j 2"), 0) << err_;
  EXPECT_THAT(err_, HasSubstr(fmt::format("has {} of 36 rows", saved)));
  EXPECT_EQ(file("cut.csv"), whole);
}

TEST_F(SweepCommand, KilledOutrightItResumesToTheSameBytes) {
  const std::string sweep = "sweep m.tflite --vary memory.latency=1..200:1 -j 1 --csv ";
  const std::string script = fmt::format(
      "(until grep -qs ,ok, cut.csv; do sleep 0.01; done; kill -KILL $$) & exec '{}' {} cut.csv",
      TILESIM_COMMAND, sweep);
  ASSERT_EQ(shell(fmt::format("(sh '{}' || exit)", streams_.write("run.sh", script))),
            128 + SIGKILL);
  ASSERT_EQ(tilesim(sweep + "cut.csv"), 0) << err_;
  EXPECT_THAT(err_, HasSubstr(" of 200 rows already"));
  ASSERT_EQ(tilesim(sweep + "whole.csv"), 0);
  EXPECT_EQ(file("cut.csv"), file("whole.csv"));
}

TEST_F(SweepCommand, ShardsJoinToTheSameBytesEvenIfOneWasCutShort) {
  ASSERT_EQ(mixed("--csv whole.csv"), 0);
  const std::string summary = out_;
  std::vector<std::string> shards;
  for (const int shard : {3, 1, 5, 2, 4}) {
    ASSERT_EQ(mixed(fmt::format("--shard {0}/5 --csv {0}.csv", shard)), 0) << err_;
    shards.push_back(file(fmt::format("{}.csv", shard)));
    EXPECT_EQ(records(shards.back()).size(), shard == 1 ? 8 : 7);
  }
  for (const int known : {36, 35}) {
    work_.write("joined.csv", join(shards, ""));
    ASSERT_EQ(mixed("--csv joined.csv"), 0) << err_;
    EXPECT_THAT(err_, HasSubstr(fmt::format("has {} of 36 rows", known)));
    EXPECT_EQ(file("joined.csv"), file("whole.csv"));
    EXPECT_EQ(out_, summary);
    shards[1].resize(shards[1].size() - 20);
  }
}

TEST_F(SweepCommand, KeepsSavedRowsButTriesACrashedOneAgain) {
  const std::string command = "sweep m.tflite --vary matrix.rows=4,8 --csv s.csv";
  ASSERT_EQ(tilesim(command), 0);
  const std::vector<Record> rows = records(file("s.csv"));
  work_.write("s.csv", fmt::format("{0}\n4,m.tflite,\"77,777\",1,1,1,ok,,{1}\n"
                                   "8,m.tflite,,,,,crashed: signal 9,,{1}\n",
                                   pieces(file("s.csv"), '\n')[0], rows[0].at("sweep")));
  ASSERT_EQ(tilesim(command), 0);
  EXPECT_EQ(records(file("s.csv"))[0].at("cycles"), "77777");
  EXPECT_EQ(records(file("s.csv"))[1], rows[1]);
}

TEST_F(SweepCommand, LeavesAnotherSweepsFileAsItIs) {
  const std::string command = "sweep m.tflite --csv s.csv --vary matrix.rows=4,8";
  ASSERT_EQ(tilesim(command), 0);
  const std::string first = file("s.csv");
  const auto expect_refused = [&](const std::string& line, const std::string& contents) {
    work_.write("s.csv", contents);
    EXPECT_EQ(tilesim(line), 2) << line;
    EXPECT_THAT(err_, HasSubstr("it is left as it is")) << line;
    EXPECT_EQ(file("s.csv"), contents);
  };
  for (const char* other : {",16", " --vary vector.lanes=8", " --set vector.lanes=8", " --no-fuse",
                            " -c nvdla-small", " -i $E/shapes/input_0.npy", " --max-cycles 99"}) {
    expect_refused(command + other, first);
  }
  expect_refused(command, "my notes\n");
  expect_refused(command, first + "my notes\n");
  expect_refused(command + ",16", first.substr(0, first.find("\n8,")));
  work_.write("m.tflite", read_text(source_path("examples/tutorial/abs.onnx")));
  expect_refused(command, first);
}

TEST_F(SweepCommand, RefusesAFileThatAnotherSweepIsWriting) {
  const int held = open(work_.write("s.csv", "").c_str(), O_RDWR);
  ASSERT_EQ(lockf(held, F_TLOCK, 0), 0);
  EXPECT_EQ(tilesim("sweep m.tflite --vary matrix.rows=4 --csv s.csv"), 2);
  EXPECT_THAT(err_, HasSubstr("another sweep is writing it"));
  close(held);
}

TEST_F(SweepCommand, SavesTheSmallestMachineWithinALimit) {
  const std::string command =
      "sweep m.tflite --set memory.latency=7 --vary matrix.rows=2..32:x2 --vary "
      "matrix.cols=2..32:x2 "
      "--csv s.csv ";
  ASSERT_EQ(tilesim(command), 0);
  const std::vector<Record> rows = records(file("s.csv"));
  const int64_t limit = std::stoll(rows[12].at("cycles"));
  double smallest = HUGE_VAL;
  for (const Record& row : rows) {
    if (std::stoll(row.at("cycles")) <= limit)
      smallest = std::min(smallest, std::stod(row.at("area_mm2")));
  }
  ASSERT_EQ(tilesim(command + fmt::format("--limit cycles={} --save-best best.toml", limit)), 0);
  ASSERT_EQ(tilesim("run m.tflite -c best.toml --json -"), 0);
  const Json report = Json::parse(out_);
  EXPECT_LE(report["cycles"], limit);
  EXPECT_EQ(report["area_mm2"], smallest);
  EXPECT_EQ(report["settings"]["memory.latency"], 7);

  EXPECT_EQ(tilesim(command + "--limit cycles=1 --save-best none.toml"), 2);
  EXPECT_THAT(
      out_, AllOf(HasSubstr("the nearest miss: matrix.rows="), HasSubstr("should be at most 1\n")));
  EXPECT_THAT(work_.contents(), Not(::testing::Contains("none.toml")));
}

TEST_F(SweepCommand, NamesTheNarrowestAccumulatorThatKeepsTheStoredAnswer) {
  const std::string model = "m.tflite -i $E/shapes/input_0.npy ";
  int bits = 10;
  for (; bits < 24; ++bits) {
    ASSERT_EQ(tilesim(fmt::format("run {} --set numerics.accumulator_bits={} -o out", model, bits)),
              0);
    if (file("out/output_0.npy") == expected_output()) break;
  }
  ASSERT_GT(bits, 10);
  ASSERT_EQ(tilesim("sweep " + model + "--vary numerics.accumulator_bits=source,10..24"), 0);
  EXPECT_THAT(out_, HasSubstr(fmt::format("changes no output: {} bits\n", bits)));
}

TEST_F(SweepCommand, ANameCannotBreakTheTerminalOrBecomeAFormula) {
  work_.write("=a\x1b,\n.tflite", file("m.tflite"));
  for (int pass = 0; pass < 2; ++pass) {
    ASSERT_EQ(tilesim("sweep =a* --vary matrix.rows=4 --limit cycles=1 --csv s.csv"), 0) << err_;
    EXPECT_THAT(file("s.csv"), HasSubstr("\n4,\"'=a?,?.tflite\","));
    EXPECT_THAT(out_, Not(HasSubstr("\x1b")));
  }
}

TEST_F(SweepCommand, RefusesBadUsageBeforeItWritesAnything) {
  for (const auto& [more, message] :
       {std::pair{"--shard 0/2", "I from 1 to N"},
        {"--shard 3/2", "I from 1 to N"},
        {"--limit latency=2", "did you mean 'latency_ms'"},
        {"--limit top1_percent=90", "needs --labels"},
        {"--minimize snr_db", "unknown metric to minimize"},
        {"--vary matrix.cols=1..4096 --vary dma.startup=1..99", "100,000"},
        {"--labels $E/shapes/labels.txt", "labels need inputs"},
        {"m.tflite", "given twice"},
        {"missing.onnx", "cannot read it"}}) {
    EXPECT_EQ(tilesim(fmt::format("sweep m.tflite --vary matrix.rows=4 --csv s.csv {}", more)), 2);
    EXPECT_THAT(err_, HasSubstr(message));
  }
  EXPECT_EQ(tilesim("sweep m.tflite"), 2);
  EXPECT_THAT(work_.contents(), ::testing::ElementsAre("m.tflite"));
}

}  // namespace
}  // namespace tilesim::test
