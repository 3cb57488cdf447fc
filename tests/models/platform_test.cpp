// The accelerator with its own memory.

#include "sim/host/simulate.h"
#include "sim/host/workload.h"
#include "sim/report/ledger.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

TEST(Platform, DirectAccessAndTheBusGiveEqualCyclesAndBytes) {
  for (const Changes& changes : {Changes{},
                                 {"scratchpad.size=4KiB", "memory.bytes_per_cycle=3"},
                                 {"scratchpad.size=2KiB", "memory.latency=0", "dma.burst_bytes=8"},
                                 preset("nvdla-small"),
                                 preset("ethos-u55-256")}) {
    const Workload workload =
        load_workload(read_source(source_path("examples/shapes/model.tflite")), {{}, changes}, {});
    const Array input = random_array(workload.program.tensors.at(0).type, 1);
    const auto run = [&](bool direct) {
      MemoryImage memory(workload.program, std::array{ByteView(input.data)});
      Ledger ledger(workload.program, workload.machine);
      simulate(workload.program, workload.machine, memory, {.listeners = {&ledger}}, direct);
      return std::pair(to_json(ledger.report()), copy_of(memory.bytes()));
    };
    EXPECT_TRUE(run(true) == run(false)) << join(changes);
  }
}

}  // namespace
}  // namespace tilesim::test
