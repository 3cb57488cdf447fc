// Several cores that run one kernel. Counts are worked out by hand from docs/design/timing.md.

#include <nlohmann/json.hpp>

#include "tests/support/command.h"
#include "tests/support/sanitized.h"

namespace tilesim::test {
namespace {

/// Core 0 runs the first code, and core 1 the second.
std::string two_cores(std::string_view first, std::string_view second) {
  return fmt::format(
      ".cores 2\n.memory 16KiB\ncoreid r1\nbne r1, r0, other\n{}\nhalt\nother: {}\nhalt", first,
      second);
}

std::string example_without(std::string_view mnemonic) {
  std::string text = read_text(source_path("examples/kernels/cores.s"));
  return text.replace(text.find(mnemonic), 1, "#");
}

TEST(TwoCores, HandAResultOnThroughMemory) {
  const Ints x = Random(1).codes(DataType::int8, 2048);
  Ints expected;
  for (size_t i = 0; i < 1024; ++i)
    expected.push_back(std::min<int64_t>(std::max(std::abs(x[i]), std::abs(x[1024 + i])), 127));
  const Program program = assemble(read_text(source_path("examples/kernels/cores.s")));
  const RunResult result =
      run_program(program, {array_of(DataType::int8, {2, 1024}, x)}, {.sanitize = true});
  EXPECT_EQ(values_of(result.outputs.at(0)), expected);
  EXPECT_EQ(result.report.cores.at(0).cycles(), result.report.cycles());
  EXPECT_EQ(result.report.cores.at(1).bytes_written, 1024);
}

TEST(TwoCores, AMissingWaitIsARaceAndAMissingSignalADeadlock) {
  const auto findings = [](std::string_view mnemonic) {
    return findings_of(assemble(example_without(mnemonic)),
                       {array_of(DataType::int8, {2, 1024}, Ints(2048, 1))});
  };
  EXPECT_THAT(
      findings("wait.core"),
      one_finding("race", "'handed'", "load queue of core 0 and the store queue of core 1"));
  EXPECT_THAT(findings("signal.core"),
              AllOf(HasSubstr("deadlock"),
                    HasSubstr("load of core 0 waits for a signal from store of core 1")));
}

TEST(TwoCores, EachHasItsOwnScratchpadAndCounters) {
  constexpr std::string_view kFill = "vfill 0, 1, [64]";
  EXPECT_EQ(findings_of(two_cores(kFill, kFill)), kClean);
  EXPECT_THAT(findings_of(two_cores(kFill, "vabs 0, 0, [64]")),
              one_finding("read of unwritten bytes", "of core 1"));
  EXPECT_THAT(findings_of(two_cores("signal load, vector", "wait load, vector")),
              HasSubstr("vector of core 1 waits for a signal from load of core 1"));
}

TEST(TwoCores, ShareTheBandwidth) {
  const Report report = run_text(two_cores("load 0, 0, [4096]", "load 0, 8192, [4096]")).report;
  EXPECT_EQ(report.cycles().count, 2 + 3 + 1 + 32 + 2 * 256 + 1);
}

TEST(TwoCores, ASignalBetweenThemTakesItsLatency) {
  const auto cycles = [](const char* latency) {
    const std::string text = two_cores("vfill 0, 0, [3200]\nsignal.core vector, vector, 1",
                                       "wait.core vector, vector, 0");
    return run_text(text, {}, {latency}).report.cycles().count;
  };
  EXPECT_EQ(cycles("interconnect.signal_latency=70") - cycles("interconnect.signal_latency=10"),
            60);
}

TEST(TwoCores, AFaultNamesItsCoreAndThatCoresInstruction) {
  const auto fault = [](std::string_view code) {
    return error_of<Fault>([&] { run_text(two_cores("nop", code)); });
  };
  EXPECT_THAT(fault("vfill 256KiB, 0, [1]"),
              AllOf(HasSubstr("on core 1 at word"), HasSubstr(":7)")));
  EXPECT_THAT(fault("signal.core load, load, 1, r1"), HasSubstr("core 2"));
}

TEST_F(Command, TheReportAndTheTracesShowEachCore) {
  const std::string run = "run $E/kernels/cores.s ";
  ASSERT_EQ(tilesim(run + "--json r.json --trace t.json --log log.txt"), 0) << err_;
  EXPECT_THAT(out_, HasSubstr("\ncore  cycles"));
  EXPECT_THAT(file("log.txt"), AllOf(HasSubstr("0.load"), HasSubstr("1.store")));
  const auto report = nlohmann::json::parse(file("r.json"));
  EXPECT_EQ(report["cores"][0]["bytes_read"], 2048);
  EXPECT_EQ(report["cores"][1]["bytes_read"], 1024);
  EXPECT_EQ(report["operators"][0]["cycles_by_core"][0], report["cycles"]);

  const auto trace = nlohmann::json::parse(file("t.json"));
  std::map<std::string, std::set<int>> processes;
  for (const auto& event : trace["traceEvents"])
    processes[event["name"]].insert(event["pid"].get<int>());
  EXPECT_EQ(processes["vabs"].size(), 2);
  EXPECT_EQ(processes["vmax"].size(), 1);

  ASSERT_EQ(tilesim(run + "--trace t.vcd"), 0) << err_;
  EXPECT_THAT(file("t.vcd"), AllOf(HasSubstr("module core0"), HasSubstr("module core1")));
}

}  // namespace
}  // namespace tilesim::test
