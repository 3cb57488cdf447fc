// The block as an initiator: bus errors, contention, order and DMI.

#include "tests/support/driving.h"

namespace tilesim::test {
namespace {

using sc_core::sc_time;
using sc_core::sc_time_stamp;
using ::testing::ElementsAre;

TEST(ParameterBlock, ABusErrorIsAFaultInEveryCommand) {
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
    EXPECT_THAT(TestPlatform::reports.back(),
                AllOf(HasSubstr("bus error in cycle"), HasSubstr("TLM_ADDRESS_ERROR_RESPONSE")));

    driver.set_pair(TILESIM_REG_MEMORY_BASE, UINT64_MAX - 100);
    EXPECT_EQ(perform(driver, TILESIM_COMMAND_RUN), TILESIM_FAULT_BAD_ADDRESS);
    driver.set_pair(TILESIM_REG_PROGRAM_ADDRESS, 0x5000);
    expect_bus_error(TILESIM_COMMAND_LOAD, 0x5000);
    expect_abs_to_work(driver, kMemory);
  });
}

TEST(ParameterBlock, AnExceptionOfATargetIsABusError) {
  TestPlatform platform;
  platform.run([&] {
    platform.first.install(abs_kernel(), kMemory);
    platform.memory.before_access = [](sc_time&) { throw std::runtime_error("parity"); };
    EXPECT_EQ(perform(platform.first, TILESIM_COMMAND_PREPARE), TILESIM_FAULT_BUS_ERROR);
    EXPECT_THAT(TestPlatform::reports, ElementsAre(HasSubstr("an exception: parity")));
  });
}

TEST(ParameterBlock, TwoOnOneBusContendFairly) {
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

TEST(ParameterBlock, RequestsOfTwoWithDifferentClocksComeInOrderOfTime) {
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

TEST(ParameterBlock, TargetsThatWaitAndAClockBesideItChangeNoValue) {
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

TEST(ParameterBlock, UsesDirectAccessOnlyIfAskedAndOnlyWhileItIsGranted) {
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

}  // namespace
}  // namespace tilesim::test
