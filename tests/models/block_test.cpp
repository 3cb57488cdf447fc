// The accelerator as a block in somebody else's platform.

#include "sim/files/npy.h"
#include "sim/host/workload.h"
#include "tests/support/platform.h"

namespace tilesim::test {
namespace {

using sc_core::sc_time;
using sc_core::sc_time_stamp;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
constexpr uint64_t kMemory = TestPlatform::kMemory;
constexpr uint64_t kOtherHalf = kMemory + TestPlatform::kMemorySize / 2;

Bytes program_of(std::string_view text) { return save_program(assemble(text)); }
Bytes abs_kernel() { return program_of(read_text(source_path("examples/kernels/abs.s"))); }

Bytes shapes_file(const std::string& name) {
  return parse_npy(bytes_of(read_text(source_path("examples/shapes/" + name)))).data;
}
Bytes shapes_model(const Changes& changes = {}) {
  return save_program(
      load_workload(read_source(source_path("examples/shapes/model.tflite")), {{}, changes}, {})
          .program);
}

void start_shapes(Driver& driver) {
  driver.write_tensor(0, shapes_file("input_0.npy"));
  driver.start(TILESIM_COMMAND_RUN);
}
/// Compares with TFLite's answer, and gives the cycles.
uint64_t finish_shapes(Driver& driver) {
  EXPECT_EQ(driver.wait_for_end(), 0);
  EXPECT_EQ(driver.read_tensor(1), shapes_file("output_0.npy"));
  return driver.get_pair(TILESIM_REG_CYCLES);
}
uint64_t run_shapes(Driver& driver) {
  start_shapes(driver);
  return finish_shapes(driver);
}

uint32_t perform(Driver& driver, uint32_t command) {
  driver.start(command);
  return driver.wait_for_end();
}

/// |1 - 5| * 0.5 is 2.
void expect_abs_to_work(Driver& driver, uint64_t place) {
  driver.install(abs_kernel(), place);
  driver.write_tensor(0, Bytes(240, 1));
  EXPECT_EQ(perform(driver, TILESIM_COMMAND_RUN), 0);
  EXPECT_EQ(driver.read_tensor(1), Bytes(240, 2));
}

tlm::tlm_response_status access(TestPlatform& platform, tlm::tlm_command command, uint64_t address,
                                Bytes data, Bytes enables = {}, sc_time delay = {}) {
  tlm::tlm_generic_payload payload;
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(data.data());
  payload.set_data_length(data.size());
  payload.set_streaming_width(data.size());
  payload.set_byte_enable_ptr(enables.empty() ? nullptr : enables.data());
  payload.set_byte_enable_length(enables.size());
  platform.host.socket->b_transport(payload, delay);
  sc_core::wait(delay);
  return payload.get_response_status();
}

unsigned debug(TestPlatform& platform, tlm::tlm_command command, uint64_t address,
               std::vector<uint32_t>& words) {
  tlm::tlm_generic_payload payload;
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(reinterpret_cast<uint8_t*>(words.data()));
  payload.set_data_length(4 * words.size());
  return platform.host.socket->transport_dbg(payload);
}

TEST(Block, RunsProgramsOneAfterAnotherAtAnyBase) {
  TestPlatform platform;
  platform.run([&] {
    Driver& driver = platform.first;
    expect_abs_to_work(driver, kMemory + 3);
    // The platform's memory is like the default machine's, for which docs/timing.md counts these.
    EXPECT_EQ(driver.get_pair(TILESIM_REG_CYCLES), 122);
    driver.install(shapes_model(), kOtherHalf + 1);
    const uint64_t cycles = run_shapes(driver);
    sc_core::wait(ns(0.7));  // off the clock's edges
    EXPECT_EQ(run_shapes(driver), cycles);
    expect_abs_to_work(driver, kMemory + 0x100);
  });
  EXPECT_THAT(TestPlatform::reports, IsEmpty());
}

TEST(Block, EachRunStartsFromResetAndPrepareRestoresTheMemory) {
  TestPlatform platform;
  platform.run([&] {
    Driver& driver = platform.first;
    driver.install(program_of(R"(
      .output y, int8, [3]
      .buffer b, 16
      store y + r1, b, [1]
      li r1, 1
      signal store, vector
      wait store, vector
      vfill b, 7, [1]
      signal vector, store
      wait vector, store
      store y + r1, b, [1]
      signal load, matrix
      halt)"),
                   kMemory);
    for (int run = 0; run < 2; ++run) {
      EXPECT_EQ(perform(driver, TILESIM_COMMAND_RUN), 0);
      EXPECT_EQ(driver.read_tensor(0), (Bytes{0xA5, 7, 0}));
    }
    EXPECT_EQ(perform(driver, TILESIM_COMMAND_PREPARE), 0);
    EXPECT_EQ(driver.read_tensor(0), Bytes(3));
  });
}

TEST(Block, ItsRegistersDescribeTheTensors) {
  TestPlatform platform;
  platform.run([&] {
    Driver& driver = platform.first;
    EXPECT_EQ(driver.get(TILESIM_REG_STATUS), 0);
    driver.install(program_of(R"(
      .output y, float32, [2, 3], address=0x140, strides=[-32, 4]
      .input a, int16, [5], address=0x10, fixed="0100020003000400ffff"
      .memory 1000
      halt)"),
                   kMemory);
    const auto words = [&](uint64_t offset, size_t count) {
      std::vector<uint32_t> values(count);
      EXPECT_EQ(debug(platform, tlm::TLM_READ_COMMAND, offset, values), 4 * count);
      return values;
    };
    EXPECT_THAT(words(0x00, 4), ElementsAre(0x4D495354, 1, 0, 0x200));
    EXPECT_THAT(words(0x28, 4), ElementsAre(0, 0x12, 1024, 0));
    EXPECT_THAT(words(0x50, 7), ElementsAre(1, 1, 0, 0x10, 10, 2, 1));
    EXPECT_EQ(driver.read_tensor(0), (Bytes{1, 0, 2, 0, 3, 0, 4, 0, 255, 255}));
    driver.set(TILESIM_REG_TENSOR, 1);
    EXPECT_THAT(words(0x5C, 4), ElementsAre(0x140, 24, 6, 2));
    EXPECT_THAT(words(0x80, 11), ElementsAre(2, 3, 0, 0, 0, 0, 0, 0, uint32_t(-32), 4, 0));
  });
}

TEST(Block, RefusesAccessesThatItCannotHonour) {
  TestPlatform platform;
  platform.run([&] {
    using namespace tlm;  // NOLINT(google-build-using-namespace)
    const auto write = [&](uint64_t offset, const Bytes& data, const Bytes& enables = {}) {
      return access(platform, TLM_WRITE_COMMAND, offset, data, enables);
    };
    const Bytes nine = {9, 0, 0, 0};
    EXPECT_EQ(write(0x6C, nine), TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(write(0xC0, nine), TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(write(TILESIM_REG_MEMORY_BASE + 2, nine), TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(write(TILESIM_REG_MEMORY_BASE, {9, 0}), TLM_BURST_ERROR_RESPONSE);
    EXPECT_EQ(write(TILESIM_REG_MEMORY_BASE, nine, {255, 0}), TLM_BYTE_ENABLE_ERROR_RESPONSE);
    EXPECT_EQ(write(TILESIM_REG_CYCLES, nine), TLM_COMMAND_ERROR_RESPONSE);
    for (const uint64_t offset :
         {TILESIM_REG_COMMAND, TILESIM_REG_IRQ_ENABLE, TILESIM_REG_TENSOR}) {
      EXPECT_EQ(write(offset, nine), TLM_GENERIC_ERROR_RESPONSE);
    }
    EXPECT_EQ(write(TILESIM_REG_CYCLE_LIMIT, Bytes(8, 255)), TLM_GENERIC_ERROR_RESPONSE);
    EXPECT_EQ(platform.first.get_pair(TILESIM_REG_CYCLE_LIMIT), 0);
    EXPECT_EQ(write(TILESIM_REG_MEMORY_BASE, {1, 0, 0, 0, 2, 0, 0, 0}, {255}), TLM_OK_RESPONSE);
    EXPECT_EQ(platform.first.get_pair(TILESIM_REG_MEMORY_BASE), 0x2'0000'0001);

    platform.first.install(shapes_model(), kMemory);
    start_shapes(platform.first);
    EXPECT_EQ(write(TILESIM_REG_COMMAND, {TILESIM_COMMAND_LOAD, 0, 0, 0}),
              TLM_GENERIC_ERROR_RESPONSE);
    finish_shapes(platform.first);
  });
}

TEST(Block, ADebuggerSetsRegistersButGivesNoCommand) {
  TestPlatform platform;
  platform.run([&] {
    std::vector<uint32_t> words = {TILESIM_COMMAND_RUN, 5, 6};
    EXPECT_EQ(debug(platform, tlm::TLM_WRITE_COMMAND, TILESIM_REG_COMMAND, words), 0);
    EXPECT_EQ(debug(platform, tlm::TLM_WRITE_COMMAND, TILESIM_REG_MEMORY_BASE, words), 8);
    EXPECT_EQ(sc_time_stamp(), sc_core::SC_ZERO_TIME);
    EXPECT_EQ(platform.first.get_pair(TILESIM_REG_MEMORY_BASE), 0x5'0000'0003);
    EXPECT_EQ(platform.first.get(TILESIM_REG_STATUS), 0);
  });
}

TEST(Block, TheInterruptFollowsWhatIsPendingAndEnabled) {
  TestPlatform platform;
  platform.run([&] {
    Driver& driver = platform.first;
    const auto& irq = platform.first_slot.irq;
    driver.install(abs_kernel(), kMemory);
    driver.set(TILESIM_REG_IRQ_ENABLE, TILESIM_IRQ_FAULT);
    driver.start(TILESIM_COMMAND_RUN);
    while ((driver.get(TILESIM_REG_STATUS) & TILESIM_STATUS_BUSY) != 0) continue;
    EXPECT_EQ(driver.get(TILESIM_REG_IRQ_PENDING), TILESIM_IRQ_DONE);
    EXPECT_FALSE(irq.read());
    driver.set(TILESIM_REG_IRQ_ENABLE, TILESIM_IRQ_DONE);
    driver.set(TILESIM_REG_IRQ_PENDING, TILESIM_IRQ_FAULT);
    EXPECT_TRUE(irq.read());
    driver.set(TILESIM_REG_IRQ_PENDING, TILESIM_IRQ_DONE);
    EXPECT_FALSE(irq.read());
  });
}

TEST(Block, ACommandFromAHostThatRunsAheadStartsAtTheHostsTime) {
  TestPlatform platform({"default", {"clock_mhz=100"}});
  platform.run([&] {
    platform.first.install(program_of("nop\nnop\nhalt"), kMemory);
    const sc_time start = ns(1e6);
    // The bus takes 2 ns.
    access(platform, tlm::TLM_WRITE_COMMAND, TILESIM_REG_COMMAND, {TILESIM_COMMAND_RUN, 0, 0, 0},
           {}, start - ns(2) - sc_time_stamp());
    sc_core::wait(platform.first_slot.irq.posedge_event());
    EXPECT_EQ(sc_time_stamp(), start + ns(3 * 10));
  });
}

TEST(Block, AFaultGivesItsKindAndPlaceAndLeavesTheBlockUsable) {
  TestPlatform platform;
  platform.run([&] {
    Driver& driver = platform.first;
    const auto fault_of = [&](const std::string& code) {
      driver.install(program_of(".memory 64\nnop\n" + code + "\nhalt"), kMemory);
      const uint32_t fault = perform(driver, TILESIM_COMMAND_RUN);
      EXPECT_EQ(driver.get(TILESIM_REG_FAULT_WORD), 1) << code;
      return fault;
    };
    EXPECT_EQ(fault_of(".word 0"), TILESIM_FAULT_ILLEGAL_INSTRUCTION);
    EXPECT_EQ(driver.get_pair(TILESIM_REG_CYCLES), 1);
    EXPECT_THAT(
        TestPlatform::reports,
        ElementsAre(HasSubstr("/tilesim/fault: first.block: illegal instruction in cycle 1")));
    EXPECT_EQ(fault_of("store 0x10000, 0, [1]"), TILESIM_FAULT_BAD_ADDRESS);
    EXPECT_EQ(platform.memory.bytes()[0x10000], 0xEE);  // as the memory began
    EXPECT_EQ(fault_of("vabs 0, 0, [1], params=p1"), TILESIM_FAULT_BAD_OPERAND);
    EXPECT_EQ(fault_of("vmac 0, 0, 0, [1], dst_type=int32, acc_bits=8, overflow=fault"),
              TILESIM_FAULT_OVERFLOW);
    EXPECT_EQ(fault_of("wait load, sequencer"), TILESIM_FAULT_DEADLOCK);
    driver.set_pair(TILESIM_REG_CYCLE_LIMIT, 500);
    EXPECT_EQ(fault_of("again: jump again"), TILESIM_FAULT_LIMIT);
    EXPECT_EQ(driver.get_pair(TILESIM_REG_CYCLES), 500);
    expect_abs_to_work(driver, kMemory);
    EXPECT_EQ(driver.get(TILESIM_REG_FAULT_WORD), 0);
  });
}

TEST(Block, ABusErrorIsAFaultInEveryCommand) {
  TestPlatform platform;
  platform.run([&] {
    Driver& driver = platform.first;
    const auto expect_bus_error = [&](uint32_t command, uint64_t address) {
      EXPECT_EQ(perform(driver, command), TILESIM_FAULT_BUS_ERROR);
      EXPECT_EQ(driver.get_pair(TILESIM_REG_FAULT_ADDRESS), address);
    };
    constexpr uint64_t kEnd = kMemory + TestPlatform::kMemorySize;
    driver.install(program_of(".memory 256\nnop\nstore 0, 0, [256]\nhalt"), kMemory);
    driver.set_pair(TILESIM_REG_MEMORY_BASE, kEnd - 128);
    expect_bus_error(TILESIM_COMMAND_PREPARE, kEnd);
    expect_bus_error(TILESIM_COMMAND_RUN, kEnd);
    EXPECT_EQ(driver.get(TILESIM_REG_FAULT_WORD), 1);
    EXPECT_THAT(TestPlatform::reports.back(), HasSubstr("TLM_ADDRESS_ERROR_RESPONSE"));

    driver.set_pair(TILESIM_REG_MEMORY_BASE, UINT64_MAX - 100);
    EXPECT_EQ(perform(driver, TILESIM_COMMAND_RUN), TILESIM_FAULT_BAD_ADDRESS);
    driver.set_pair(TILESIM_REG_PROGRAM_ADDRESS, 0x5000);
    expect_bus_error(TILESIM_COMMAND_LOAD, 0x5000);
    expect_abs_to_work(driver, kMemory);
  });
}

TEST(Block, AnExceptionOfATargetIsABusError) {
  TestPlatform platform;
  platform.run([&] {
    platform.first.install(abs_kernel(), kMemory);
    platform.memory.before_access = [](sc_time&) { throw std::runtime_error("parity"); };
    EXPECT_EQ(perform(platform.first, TILESIM_COMMAND_PREPARE), TILESIM_FAULT_BUS_ERROR);
    EXPECT_THAT(TestPlatform::reports, ElementsAre(HasSubstr("an exception: parity")));
  });
}

TEST(Block, RefusesAProgramThatIsMissingDamagedOrForAnotherMachine) {
  TestPlatform platform({"default", {"scratchpad.size=1KiB"}});
  platform.run([&] {
    Driver& driver = platform.first;
    driver.set(TILESIM_REG_IRQ_ENABLE, TILESIM_IRQ_FAULT);
    EXPECT_EQ(perform(driver, TILESIM_COMMAND_RUN), TILESIM_FAULT_BAD_PROGRAM);
    EXPECT_EQ(perform(driver, TILESIM_COMMAND_LOAD), TILESIM_FAULT_BAD_PROGRAM);
    expect_abs_to_work(driver, kMemory);
    for (const Bytes& file : {Bytes(100, 1), program_of(".buffer b, 2000\nhalt")}) {
      EXPECT_THROW(driver.install(file, kMemory), std::runtime_error);
      EXPECT_EQ(driver.get(TILESIM_REG_STATUS), TILESIM_FAULT_BAD_PROGRAM);
    }
    // Numerics are the program's own affair.
    driver.install(program_of(".machine numerics.rounding=floor\nhalt"), kMemory);
  });
  EXPECT_THAT(
      TestPlatform::reports,
      ElementsAre(HasSubstr("no program is loaded"), HasSubstr("(0 bytes)"),
                  HasSubstr("no program file (100 bytes)"), HasSubstr("scratchpad.size is 1024")));
}

TEST(Block, AResetAtAnyMomentStopsItAndItThenWorksAgain) {
  for (const bool waits : {false, true}) {
    TestPlatform platform;
    if (waits) {
      platform.memory.before_access = [](sc_time& delay) {
        sc_core::wait(std::exchange(delay, sc_core::SC_ZERO_TIME) + ns(13));
      };
    }
    platform.run([&] {
      Driver& driver = platform.first;
      for (int moment = 0; moment < 300; moment += 7) {
        driver.install(abs_kernel(), kMemory);
        driver.start(moment % 3 + 1);
        sc_core::wait(ns(moment));
        if (moment % 2 == 0) {
          driver.start(TILESIM_COMMAND_RESET);
        } else {
          platform.first_slot.reset.write(true);
          driver.set(TILESIM_REG_IRQ_ENABLE, 1);  // which is lost
          platform.first_slot.reset.write(false);
        }
        while (driver.get(TILESIM_REG_STATUS) == TILESIM_STATUS_BUSY) continue;
        const int64_t accesses = platform.memory.accesses;
        sc_core::wait(ns(moment % 5 == 0 ? 0 : 2000));
        EXPECT_EQ(platform.memory.accesses, accesses);
        for (const uint64_t offset : {TILESIM_REG_STATUS, TILESIM_REG_IRQ_ENABLE,
                                      TILESIM_REG_IRQ_PENDING, TILESIM_REG_CYCLES}) {
          EXPECT_EQ(driver.get(offset), 0) << moment;
        }
        expect_abs_to_work(driver, kMemory);
      }
    });
    EXPECT_THAT(TestPlatform::reports, IsEmpty());
  }
}

TEST(Block, ACommandAfterAResetWaitsForTheAccessThatIsUnderWay) {
  TestPlatform platform;
  platform.run([&] {
    Driver& driver = platform.first;
    driver.install(abs_kernel(), kMemory);
    bool answered = false;
    bool first = true;
    platform.memory.before_access = [&](sc_time&) {
      if (!std::exchange(first, false)) return;
      sc_core::wait(ns(1e5));
      answered = true;
    };
    driver.start(TILESIM_COMMAND_RUN);
    sc_core::wait(ns(100));
    driver.start(TILESIM_COMMAND_RESET);
    EXPECT_EQ(driver.get(TILESIM_REG_STATUS), TILESIM_STATUS_BUSY);
    expect_abs_to_work(driver, kOtherHalf);
    EXPECT_TRUE(answered);
  });
}

TEST(Block, TwoOnOneBusContendFairly) {
  TestPlatform platform;
  platform.run([&] {
    const Bytes stream = program_of(".memory 64KiB\nload 0, 0, [64KiB]\nhalt");
    platform.first.install(stream, kMemory);
    platform.second.install(stream, kOtherHalf);
    EXPECT_EQ(perform(platform.first, TILESIM_COMMAND_RUN), 0);
    // 16 bytes a cycle, and one latency of 32.
    EXPECT_NEAR(platform.first.get_pair(TILESIM_REG_CYCLES), 4096 + 32, 8);

    platform.first.start(TILESIM_COMMAND_RUN);
    platform.second.start(TILESIM_COMMAND_RUN);
    for (Driver* driver : {&platform.first, &platform.second}) {
      driver->finish();
      // One may be ahead by its 16 requests in flight, of 4 cycles each.
      EXPECT_NEAR(driver->get_pair(TILESIM_REG_CYCLES), 2 * 4096 + 32, 2 * 64);
    }
  });
}

/// Notes when each request of any accelerator is due.
class Recorder : public Memory {
 public:
  using Memory::Memory;
  std::vector<sc_time> requests;

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_time& delay) override {
    requests.push_back(sc_time_stamp() + delay);
    Memory::b_transport(payload, delay);
  }
};

TEST(Block, RequestsOfTwoWithDifferentClocksComeInOrderOfTime) {
  TestPlatform platform;
  Recorder recorder("recorder", 1 << 20, ns(40));
  Bus instant("instant", 1 << 20, sc_core::SC_ZERO_TIME);
  TestPlatform::Host host("other_host");
  host.socket.bind(instant.initiators);
  instant.map(recorder.socket, kMemory, 1 << 20);
  const TestPlatform::Slot slow("slow", instant, 0, {"default", {"clock_mhz=317"}}, api::Dmi::off);
  const TestPlatform::Slot fast("fast", instant, 0x1000, {}, api::Dmi::off);
  platform.run([&] {
    Driver one(host.socket, 0, slow.irq);
    Driver other(host.socket, 0x1000, fast.irq);
    one.install(shapes_model(), kMemory);
    other.install(shapes_model(), kOtherHalf);
    recorder.requests.clear();
    start_shapes(one);
    start_shapes(other);
    finish_shapes(one);
    finish_shapes(other);
  });
  EXPECT_GT(recorder.requests.size(), 200);
  EXPECT_TRUE(std::ranges::is_sorted(recorder.requests));
}

TEST(Block, TargetsThatWaitAndAClockBesideItChangeNoValue) {
  const Changes small = {"scratchpad.size=4KiB"};
  TestPlatform platform({"default", small}, {"default", small});
  const sc_core::sc_clock other_activity("clock", ns(33));
  Random random(1);
  platform.memory.before_access = [&](sc_time& delay) {
    if (random.between(0, 3) > 0) return;
    sc_core::wait(std::exchange(delay, sc_core::SC_ZERO_TIME) + ns(random.between(0, 13)));
  };
  platform.run([&] {
    platform.first.install(shapes_model(small), kMemory);
    platform.second.install(shapes_model(small), kOtherHalf);
    start_shapes(platform.first);
    start_shapes(platform.second);
    finish_shapes(platform.first);
    finish_shapes(platform.second);
  });
}

TEST(Block, UsesDirectAccessOnlyIfAskedAndOnlyWhileItIsGranted) {
  for (const api::Dmi dmi : {api::Dmi::off, api::Dmi::on}) {
    TestPlatform platform({}, {}, dmi);
    TestMemory& memory = platform.memory;
    memory.page = 4096;
    platform.run([&] {
      Driver& driver = platform.first;
      const auto accesses_of_a_run = [&] {
        const int64_t before = memory.accesses;
        EXPECT_EQ(perform(driver, TILESIM_COMMAND_RUN), 0);
        return memory.accesses - before;
      };
      expect_abs_to_work(driver, kOtherHalf);
      // A parameter block, and 240 bytes each way in bursts of 64.
      EXPECT_EQ(accesses_of_a_run(), dmi == api::Dmi::on ? 0 : 1 + 4 + 4);
      memory.socket->invalidate_direct_mem_ptr(0, 4095);
      EXPECT_EQ(accesses_of_a_run(), dmi == api::Dmi::on ? 0 : 9);

      // The memory moves in the middle of a run.
      driver.install(shapes_model(), kMemory + 5);
      start_shapes(driver);
      sc_core::wait(ns(3000));
      EXPECT_NE(driver.get(TILESIM_REG_STATUS) & TILESIM_STATUS_BUSY, 0);
      Bytes old = std::exchange(memory.bytes(), Bytes(memory.bytes()));
      std::ranges::fill(old, 0);
      memory.socket->invalidate_direct_mem_ptr(0, UINT64_MAX);
      finish_shapes(driver);
    });
  }
}

TEST(Block, AnUnknownMachineIsAnError) {
  const SimulationContext context;
  EXPECT_THAT(error_of<api::Error>([] { api::Accelerator("a", {"default", {"vector.lane=4"}}); }),
              HasSubstr("did you mean 'vector.lanes'"));
}

}  // namespace
}  // namespace tilesim::test
