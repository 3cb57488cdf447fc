#include "models/core/sync_unit.h"

#include "tests/support/module_bench.h"

namespace tilesim::test {
namespace {

constexpr SyncCounter kLoaded{{0, Unit::load}, {0, Unit::vector}};

struct SyncUnitBench : testing::Test, Bench {
  SyncUnitBench() { unit.status.bind(status); }

  void acquire_at(int64_t moment, SyncCounter counter) {
    at(moment, [this, counter] {
      unit.acquire(counter, {});
      acquired.push_back(cycle());
    });
  }
  void signal_at(int64_t moment, SyncCounter counter, int64_t takes_effect) {
    at(moment, [this, counter, takes_effect] { unit.signal(counter, Cycles(takes_effect)); });
  }

  SyncUnit unit{"sync"};
  Ints acquired;
};

TEST_F(SyncUnitBench, EachWaitEndsWithItsOwnSignalOrAtOnceIfThatHasPassed) {
  acquire_at(0, kLoaded);
  signal_at(3, kLoaded, 10);
  signal_at(4, kLoaded, 12);
  signal_at(5, kLoaded, 30);
  acquire_at(20, kLoaded);
  acquire_at(21, kLoaded);
  acquire_at(40, kLoaded);  // there is no fourth
  run();
  EXPECT_EQ(acquired, (Ints{10, 20, 30}));
}

TEST_F(SyncUnitBench, FlagsAndCoresHaveCountersOfTheirOwn) {
  const SyncCounter from_core_1{{1, Unit::load}, kLoaded.to};
  acquire_at(0, from_core_1);
  signal_at(1, kLoaded, 1);
  signal_at(2, {from_core_1.from, from_core_1.to, /*flag=*/1}, 2);
  signal_at(3, {from_core_1.from, {1, Unit::vector}}, 3);
  signal_at(4, from_core_1, 8);
  run();
  EXPECT_EQ(acquired, Ints{8});
}

}  // namespace
}  // namespace tilesim::test
