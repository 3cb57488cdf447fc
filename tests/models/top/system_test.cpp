// A system in front of a memory that reorders.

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
  Report report;
  Bytes memory;
  std::string fault;
};

/// The memory has a fixed latency unless a timing is given.
Outcome run_system(const Program& program, ByteView initial, MemoryTiming* timing = nullptr,
                   const Changes& changes = {}, RunOptions options = {}) {
  const Bench bench;
  const Settings settings = machine(changes);
  Outcome outcome{.memory = copy_of(initial)};
  FixedLatency fixed({program, settings});
  ExternalMemory memory("memory", outcome.memory, bench_clock());
  memory.timing.bind(timing != nullptr ? *timing : fixed);
  System system("system", settings, standard_core(), bench_clock(), {.use_dmi = true});
  system.memory.bind(memory.socket);

  CycleAttribution attribution(program, settings);
  options.listeners.push_back(&attribution);
  Bench::at(0, [&] { system.run(program, options); });
  Bench::run();
  outcome.report = attribution.report();
  if (const std::exception_ptr failure = system.controller().failure()) {
    outcome.fault = error_of<Fault>([&] { std::rethrow_exception(failure); });
  }
  return outcome;
}

Program kernel(std::string_view code) {
  return assemble(fmt::format("{}\nhalt\n.memory 16KiB", code), {"k.s"});
}

Bytes filled(int value) { return Bytes(16 << 10, static_cast<uint8_t>(value)); }

TEST(ReorderingMemory, AStoreToTheOpenRowOvertakesALoad) {
  // Requests go out at 4, 7 and 10. The memory serves them in 4-14, 16-26 and 14-16.
  OpenRowMemory timing;
  const Outcome outcome = run_system(
      kernel("load 0, 0, [64]\n load 64, 1024, [64]\n store 128, 512, [64]"), filled(0), &timing);
  const OperatorStats total = outcome.report.total();
  EXPECT_EQ(total.unit(Unit::store).busy.count, 16 - 9);
  EXPECT_EQ(total.cycles().count, 26 + 1);
  EXPECT_EQ(outcome.memory[128], 0xA5);
}

TEST(ReorderingMemory, FaultsAndLimitsStillEndARun) {
  const auto fault_of = [](std::string_view code, int64_t limit) {
    OpenRowMemory timing;
    return run_system(kernel(code), filled(0), &timing, {}, {.max_cycles = Cycles(limit)}).fault;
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
      run_system(network.program, network.memory, &timing, {}, {.listeners = {&sanitizer}});
  EXPECT_EQ(outcome.fault, "");
  EXPECT_GT(timing.reordered(), 0);
  EXPECT_FALSE(sanitizer.verdict(std::nullopt));
  EXPECT_TRUE(outcome.memory == run_system(network.program, network.memory).memory);
}

TEST(ReorderingMemory, SubmitAndCompleteGiveTheReportOfTheClosedForm) {
  const Network network;
  for (const Changes& changes : {Changes{},
                                 {"memory.latency=0", "dma.burst_bytes=8"},
                                 {"memory.latency=300", "dma.requests_in_flight=3"},
                                 {"memory.duplex=true", "memory.posted_writes=true",
                                  "constants.latency=90", "constants.bytes_per_cycle=2.5"}}) {
    Opaque timing({network.program, machine(changes)});
    const Outcome general = run_system(network.program, network.memory, &timing, changes);
    const Outcome closed = run_system(network.program, network.memory, nullptr, changes);
    EXPECT_EQ(general.fault, "");
    EXPECT_EQ(to_json(general.report), to_json(closed.report)) << join(changes);
  }
}

}  // namespace
}  // namespace tilesim::test
