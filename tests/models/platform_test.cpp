// The accelerator on its TLM socket.

#include "isa/assembly/assembler.h"
#include "models/accelerator.h"
#include "models/external_memory.h"
#include "sim/host/simulate.h"
#include "sim/host/simulation_context.h"
#include "sim/host/workload.h"
#include "sim/report/ledger.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

using sc_core::SC_NS;
using sc_core::sc_time;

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

/// Somebody else's memory, which waits out each access instead of adding to the delay.
class WaitingMemory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<WaitingMemory> socket{"socket"};
  int accesses = 0;

  WaitingMemory(const sc_core::sc_module_name& name, ByteSpan bytes)
      : sc_module(name), bytes_(bytes) {
    socket.register_b_transport(this, &WaitingMemory::b_transport);
  }

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
    wait(std::exchange(delay, sc_core::SC_ZERO_TIME) + sc_time(13, SC_NS));
    const ByteSpan place = bytes_.subspan(payload.get_address(), payload.get_data_length());
    if (payload.is_read()) std::ranges::copy(place, payload.get_data_ptr());
    if (payload.is_write()) std::copy_n(payload.get_data_ptr(), place.size(), place.begin());
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    ++accesses;
  }

  ByteSpan bytes_;
};

TEST(Platform, TwoAcceleratorsAreGuestsInARunningSimulation) {
  const Program good = assemble(read_text(source_path("examples/kernels/abs.s")));
  const Program bad = assemble(".word 0");
  const Bytes input(240, 1);
  const MemoryImage image(good, std::array{ByteView(input)});

  const SimulationContext context;
  const sc_core::sc_clock other_activity("clock", sc_time(3, SC_NS));
  const Clock clock(sc_time(2, SC_NS));
  WaitingMemory memory("memory", image.bytes());
  ExternalMemory unused("unused", {}, {bad, bad.settings}, clock);
  Accelerator first("first", good, good.settings, clock);
  Accelerator second("second", bad, bad.settings, clock);
  first.socket.bind(memory.socket);
  second.socket.bind(unused.socket);

  sc_time done_at;
  sc_core::sc_spawn([&] {
    second.start();
    sc_core::wait(sc_time(1001, SC_NS));
    first.start();
    sc_core::wait(first.done());
    done_at = sc_core::sc_time_stamp();
  });
  sc_core::sc_start(sc_time(5000, SC_NS));

  EXPECT_EQ(sc_core::sc_time_stamp(), sc_time(5000, SC_NS));
  EXPECT_TRUE(second.finished() && second.failure());
  EXPECT_TRUE(first.finished() && !first.failure());
  EXPECT_EQ(memory.accesses, 1 + 4 + 4);
  EXPECT_GT(done_at, sc_time(1001 + 9 * 13, SC_NS));
  EXPECT_EQ(image.read(good.tensors.at(1)).data, Bytes(240, 2));
  EXPECT_EQ(sc_core::sc_report_handler::get_count(sc_core::SC_WARNING), 0);
}

}  // namespace
}  // namespace tilesim::test
