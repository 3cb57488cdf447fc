#include "models/top/run_controller.h"

#include "isa/assembly/assembler.h"
#include "models/top/core_design.h"
#include "tests/support/module_bench.h"

namespace tilesim::test {
namespace {

/// The core has a sequencer and one unit, whose threads the tests play.
struct RunControllerBench : testing::Test, Bench {
  RunControllerBench() {
    program = assemble("nop\nhalt", {"k.s"});
    controller.add_core(units);
    controller.begin({&program, &options});
  }

  void thread(int64_t moment, const std::function<void()>& body) {
    at(moment, [this, body] {
      try {
        body();
      } catch (const sc_core::sc_unwind_exception&) {
        throw;
      } catch (const std::exception&) {
        controller.fail(halt, std::current_exception());
      }
    });
  }
  [[nodiscard]] std::string failure() const {
    if (!controller.failure()) return "";
    return error_of<Fault>([&] { std::rethrow_exception(controller.failure()); });
  }

  static constexpr UnitId kSequencer{0, Unit::sequencer};
  static constexpr UnitId kLoad{0, Unit::load};

  UnitTable units{{standard_core().units()[Unit::sequencer], standard_core().units()[Unit::load]}};
  RunOptions options{.max_cycles = Cycles(100)};
  RunController controller{"controller", bench_clock()};
  DynamicInstruction halt{.word = 1};
};

TEST_F(RunControllerBench, AWokenUnitGoesOnAndTheHaltEndsTheRun) {
  thread(0, [&] {
    controller.block(kSequencer, {&halt, "{}", kLoad});
    controller.sleep_until(Cycles(100));
    controller.halt();
  });
  thread(7, [&] {
    controller.wake(kSequencer);
    controller.block(kLoad, {});
  });
  run();
  EXPECT_EQ(failure(), "");
  EXPECT_TRUE(controller.halted());
  EXPECT_EQ(controller.elapsed().count, 100);
}

TEST_F(RunControllerBench, SleepingOneCyclePastTheLimitFaultsAtTheLimit) {
  thread(0, [&] { controller.sleep_until(Cycles(101)); });
  run();
  EXPECT_THAT(failure(), AllOf(HasSubstr("limit reached in cycle 100"), HasSubstr("(k.s:2)")));
  EXPECT_EQ(controller.fault_word(), 1);
}

TEST_F(RunControllerBench, ADeadlockComesOnlyWhenNothingIsUnderWay) {
  thread(0, [&] { controller.block(kSequencer, {&halt, "news from {}", kLoad}); });
  thread(5, [&] {
    controller.begin_activity();
    controller.block(kLoad, {});
  });
  thread(30, [&] { controller.end_activity(); });
  run();
  EXPECT_EQ(failure(),
            "deadlock in cycle 30: no unit can go on\n"
            "  sequencer waits for news from load at word 1 (k.s:2) of operator 'main': halt");
}

TEST_F(RunControllerBench, TheFirstFaultCountsAndUnwindsTheOtherThreads) {
  bool went_on = false;
  thread(0, [&] {
    controller.sleep_until(Cycles(9));
    went_on = true;
  });
  thread(4, [] { throw Fault(Fault::Kind::overflow, "first"); });
  thread(6, [] { throw Fault(Fault::Kind::bad_address, "second"); });
  run();
  EXPECT_THAT(failure(), HasSubstr("overflow in cycle 4: first"));
  EXPECT_FALSE(went_on);
}

}  // namespace
}  // namespace tilesim::test
