#include "models/core/command_queue.h"

#include "tests/support/module_bench.h"

namespace tilesim::test {
namespace {

struct CommandQueueBench : testing::Test, Bench {
  CommandQueueBench() { queue.status.bind(status); }

  /// Returns the cycle of issue.
  int64_t put(int64_t number) {
    DynamicInstruction inst{.number = number};
    queue.put(inst);
    return inst.issued.count;
  }
  int64_t get() {
    DynamicInstruction inst;
    queue.get(inst);
    return inst.number;
  }

  CommandQueue queue{"queue", {0, Unit::vector}, /*depth=*/2};
  Ints seen;
};

TEST_F(CommandQueueBench, AFullQueueHoldsThePutUntilOneIsTaken) {
  Ints numbers;
  at(1, [&] { seen = {put(7), put(8), put(9), put(10)}; });
  at(5, [&] { numbers.push_back(get()); });
  at(12, [&] { numbers.insert(numbers.end(), {get(), get(), get()}); });
  run();
  EXPECT_EQ(seen, (Ints{1, 1, 5, 12}));
  EXPECT_EQ(numbers, (Ints{7, 8, 9, 10}));
}

TEST_F(CommandQueueBench, AWaitingUnitGetsAnInstructionInTheCycleOfItsIssue) {
  at(0, [&] { seen = {get(), cycle()}; });
  at(6, [&] { put(3); });
  run();
  EXPECT_EQ(seen, (Ints{3, 6}));
}

TEST_F(CommandQueueBench, DrainingWaitsForTheLastRetirementAndGivesTheLatestEnd) {
  at(0, [&] {
    put(0);
    put(1);
    seen = {queue.drain({}).count, cycle()};
  });
  for (const auto& [moment, end] : {std::pair{2, 40}, {9, 30}}) {
    at(moment, [this, last = Cycles(end)] {
      get();
      queue.retire(last);
    });
  }
  run();
  EXPECT_EQ(seen, (Ints{40, 9}));
}

}  // namespace
}  // namespace tilesim::test
