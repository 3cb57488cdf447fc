// The block's commands, faults and resets.

#include "tests/support/driving.h"

namespace tilesim::test {
namespace {

using sc_core::sc_time;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(ParameterBlock, RunsProgramsOneAfterAnotherAtAnyBase) {
  TestPlatform platform;
  platform.run([&] {
    Driver& driver = platform.first;
    expect_abs_to_work(driver, kMemory + 3);
    // The platform's memory is like the default machine's, for which docs/design/timing.md counts
    // these.
    EXPECT_EQ(driver.get_pair(TILESIM_REG_CYCLES), 122);
    driver.install(shapes_model(), kOtherHalf + 1);
    const uint64_t cycles = run_shapes(driver);
    sc_core::wait(ns(0.7));  // off the clock's edges
    EXPECT_EQ(run_shapes(driver), cycles);
    expect_abs_to_work(driver, kMemory + 0x100);
  });
  EXPECT_THAT(TestPlatform::reports, IsEmpty());
}

TEST(ParameterBlock, AFindingIsAFaultUnlessTheSanitizerIsOff) {
  TestPlatform platform({}, {}, api::Dmi::off, api::Sanitize::on);
  platform.run([&] {
    const Bytes idle = program_of(".output y, int8, [3]\nhalt");
    platform.first.install(idle, kMemory);
    EXPECT_EQ(perform(platform.first, TILESIM_COMMAND_RUN), 0);
    platform.second.install(idle, kOtherHalf);
    EXPECT_EQ(perform(platform.second, TILESIM_COMMAND_RUN), TILESIM_FAULT_FINDING);
    platform.second.install(program_of(".word 0"), kOtherHalf);
    EXPECT_EQ(perform(platform.second, TILESIM_COMMAND_RUN), TILESIM_FAULT_ILLEGAL_INSTRUCTION);
    expect_abs_to_work(platform.second, kOtherHalf);
  });
  EXPECT_THAT(TestPlatform::reports,
              ElementsAre(HasSubstr("output left unwritten"), HasSubstr("illegal instruction")));
}

TEST(ParameterBlock, EachRunStartsFromResetAndPrepareRestoresTheMemory) {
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

TEST(ParameterBlock, AFaultGivesItsKindAndPlaceAndLeavesTheBlockUsable) {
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

TEST(ParameterBlock, RefusesAProgramThatIsMissingDamagedOrForAnotherMachine) {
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

TEST(ParameterBlock, AResetAtAnyMomentStopsItAndItThenWorksAgain) {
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

TEST(ParameterBlock, ACommandAfterAResetWaitsForTheAccessThatIsUnderWay) {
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

TEST(ParameterBlock, AnUnknownMachineIsAnError) {
  const SimulationContext context;
  EXPECT_THAT(error_of<api::Error>([] { api::Accelerator("a", {"default", {"vector.lane=4"}}); }),
              HasSubstr("did you mean 'vector.lanes'"));
}

}  // namespace
}  // namespace tilesim::test
