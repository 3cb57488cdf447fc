// Several cores, and memories that reorder.

#include "models/top/system.h"

#include "isa/assembly/assembler.h"
#include "isa/program/memory_image.h"
#include "models/memory/external_memory.h"
#include "sim/observe/report/cycle_attribution.h"
#include "sim/observe/sanitizer/sanitizer.h"
#include "sim/runtime/random_inputs.h"
#include "sim/runtime/session.h"
#include "tests/support/module_bench.h"
#include "tests/support/open_row_memory.h"

namespace tilesim::test {
namespace {

struct Outcome {
  /// For each core.
  std::vector<Report> reports;
  Bytes memory;
  std::string fault;
};

/// Each program has a core. The memory has a fixed latency unless a timing is given.
Outcome run_system(const std::vector<Program>& programs, ByteView initial,
                   MemoryTiming* timing = nullptr, const Changes& changes = {},
                   const RunOptions& options = {}) {
  const Bench bench;
  const Settings settings = machine(changes);
  Outcome outcome{.memory = copy_of(initial)};
  FixedLatency fixed({programs.at(0), settings});
  ExternalMemory memory("memory", outcome.memory, bench_clock());
  memory.timing.bind(timing != nullptr ? *timing : fixed);
  System system("system", settings, std::vector(programs.size(), standard_core()), bench_clock(),
                /*use_dmi=*/true);
  system.memory.bind(memory.socket);

  std::deque<CycleAttribution> attributions;
  std::deque<RunOptions> each;
  std::vector<CoreRun> runs;
  for (const Program& program : programs) {
    each.emplace_back(options).listeners.push_back(&attributions.emplace_back(program, settings));
    runs.push_back({&program, &each.back()});
  }
  Bench::at(0, [&] { system.run(runs); });
  Bench::run();
  for (const CycleAttribution& one : attributions) outcome.reports.push_back(one.report());
  if (const std::exception_ptr failure = system.controller().failure()) {
    outcome.fault = error_of<Fault>([&] { std::rethrow_exception(failure); });
  }
  return outcome;
}

Program kernel(std::string_view code) {
  return assemble(fmt::format("{}\nhalt\n.memory 16KiB", code), {"k.s"});
}

Bytes filled(int value) { return Bytes(16 << 10, static_cast<uint8_t>(value)); }

TEST(TwoCores, RunDifferentProgramsOnOneMemory) {
  // Both use the same addresses of their scratchpads, and the same counters. The second waits 400
  // cycles, and then doubles what the first has stored.
  constexpr std::string_view kFrame = R"({}
    load 0, {}, [64]
    signal load, vector
    wait load, vector
    {}
    signal vector, store
    wait vector, store
    store {}, 0, [64])";
  const Outcome outcome = run_system({kernel(fmt::format(kFrame, "", 0, "vabs 0, 0, [64]", 1024)),
                                      kernel(fmt::format(kFrame, "li r1, 200\n top: loop r1, top",
                                                         1024, "vadd 0, 0, 0, [64]", 2048))},
                                     filled(-21));
  EXPECT_EQ(outcome.fault, "");
  EXPECT_EQ((Ints{outcome.memory[1024 + 63], outcome.memory[2048 + 63]}), (Ints{21, 42}));
  // A transfer takes 1 + 32 + 4. The sources of the vadd meet in their banks.
  EXPECT_EQ(outcome.reports[0].cycles().count, 3 + 37 + (4 + 2) + 37 + 1);
  EXPECT_EQ(outcome.reports[1].cycles().count, 400 + 3 + 37 + (4 + 4) + 37 + 1);
}

TEST(TwoCores, ShareTheBandwidthBurstByBurst) {
  const Outcome outcome =
      run_system({kernel("load 0, 0, [4096]"), kernel("load 0, 8192, [4096]")}, filled(0));
  EXPECT_EQ(outcome.reports[1].cycles().count, 3 + 1 + 32 + 2 * 256 + 1);
  EXPECT_EQ(outcome.reports[0].cycles().count, outcome.reports[1].cycles().count - 4);
}

TEST(TwoCores, ADeadlockIsOfTheWholeSystem) {
  const Outcome outcome =
      run_system({kernel("vfill 0, 0, [3200]"), kernel("wait load, vector")}, filled(0));
  EXPECT_THAT(outcome.fault,
              AllOf(HasSubstr("deadlock in cycle 108"),  // when the first has halted
                    HasSubstr("vector of core 1 waits for a signal from load of core 1")));
}

TEST(TwoCores, AFaultNamesItsCoreAndThatCoresInstruction) {
  const Outcome outcome =
      run_system({kernel("vfill 0, 0, [3200]"), kernel("nop\nvfill 256KiB, 0, [1]")}, filled(0));
  EXPECT_THAT(outcome.fault, HasSubstr("on core 1 at word 1 (k.s:2)"));
}

TEST(ReorderingMemory, AStoreToTheOpenRowOvertakesALoad) {
  // Requests go out at 4, 7 and 10. The memory serves them in 4-14, 16-26 and 14-16.
  OpenRowMemory timing;
  const Outcome outcome = run_system(
      {kernel("load 0, 0, [64]\n load 64, 1024, [64]\n store 128, 512, [64]")}, filled(0), &timing);
  const OperatorStats total = outcome.reports[0].total();
  EXPECT_EQ(total.unit(Unit::store).busy.count, 16 - 9);
  EXPECT_EQ(total.cycles().count, 26 + 1);
  EXPECT_EQ(outcome.memory[128], 0xA5);
}

TEST(ReorderingMemory, FaultsAndLimitsStillEndARun) {
  const auto fault_of = [](std::string_view code, int64_t limit) {
    OpenRowMemory timing;
    return run_system({kernel(code)}, filled(0), &timing, {}, {.max_cycles = Cycles(limit)}).fault;
  };
  EXPECT_THAT(fault_of("load 0, 0, [8192]", 50),
              AllOf(HasSubstr("limit reached in cycle 50"), HasSubstr("load dst")));
  EXPECT_THAT(fault_of("load 0, 0, [64]", 10), HasSubstr("limit reached in cycle 10"));
  EXPECT_THAT(fault_of("load 0, 0, [512]\n load 0, 16KiB - 64, [65]", 1000),
              HasSubstr("refused a read at 0x4000"));
  EXPECT_THAT(fault_of("load 0, 0, [64]\n wait vector, load", 1000), HasSubstr("deadlock"));
}

/// Hides the closed form, so that the bus has to use `submit` and `complete`.
struct Opaque : MemoryTiming {
  explicit Opaque(MemoryMap map) : inner(std::move(map)) {}
  void submit(const Burst& burst) override { inner.submit(burst); }
  std::optional<Completion> complete(Cycles until) override { return inner.complete(until); }
  [[nodiscard]] Cycles latency(Address address, bool is_write) const override {
    return inner.latency(address, is_write);
  }

  FixedLatency inner;
};

/// A compiled network in a small scratchpad, whose loads, stores and parameter loads overlap.
struct Network {
  Network() {
    const Array input = random_array(program.tensors.at(0).type, 1);
    memory = copy_of(MemoryImage(program, std::array{ByteView(input.data)}).bytes());
  }

  Program program = Session::load(read_source(source_path("examples/shapes/model.tflite")),
                                  {{{}, {"scratchpad.size=4KiB"}}})
                        .program();
  Bytes memory;
};

TEST(ReorderingMemory, ChangesNoByteOfANetworkAndTheSanitizerFindsNothing) {
  const Network network;
  OpenRowMemory timing;
  Sanitizer sanitizer(network.program, machine(), {});
  const Outcome outcome =
      run_system({network.program}, network.memory, &timing, {}, {.listeners = {&sanitizer}});
  EXPECT_EQ(outcome.fault, "");
  EXPECT_GT(timing.reordered(), 0);
  EXPECT_FALSE(sanitizer.verdict(std::nullopt));
  EXPECT_TRUE(outcome.memory == run_system({network.program}, network.memory).memory);
}

TEST(ReorderingMemory, SubmitAndCompleteGiveTheReportOfTheClosedForm) {
  const Network network;
  for (const Changes& changes : {Changes{},
                                 {"memory.latency=0", "dma.burst_bytes=8"},
                                 {"memory.latency=300", "dma.requests_in_flight=3"},
                                 {"memory.duplex=true", "memory.posted_writes=true",
                                  "constants.latency=90", "constants.bytes_per_cycle=2.5"}}) {
    Opaque timing({network.program, machine(changes)});
    const Outcome general = run_system({network.program}, network.memory, &timing, changes);
    const Outcome closed = run_system({network.program}, network.memory, nullptr, changes);
    EXPECT_EQ(general.fault, "");
    EXPECT_EQ(to_json(general.reports[0]), to_json(closed.reports[0])) << join(changes);
  }
}

}  // namespace
}  // namespace tilesim::test
