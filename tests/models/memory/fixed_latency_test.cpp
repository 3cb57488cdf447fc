#include "models/memory/fixed_latency.h"

#include "tests/support/common.h"

namespace tilesim::test {
namespace {

TEST(FixedLatency, CompletionsComeInOrderOfTimeAndNotBeforeTheirCycle) {
  FixedLatency memory({Program(), machine({"memory.duplex=true", "memory.posted_writes=true"})});
  memory.submit({Cycles(1), Address(0), 64, /*is_write=*/false, /*tag=*/10});    // 1 + 32 + 4
  memory.submit({Cycles(2), Address(512), 64, /*is_write=*/false, /*tag=*/11});  // behind it
  memory.submit({Cycles(3), Address(0), 32, /*is_write=*/true, /*tag=*/12});     // 3 + 2
  const auto next = [&](Cycles until) {
    const std::optional<Completion> done = memory.complete(until);
    return done ? fmt::format("{} at {}", done->tag, done->at.count) : "none";
  };
  EXPECT_EQ(next(Cycles(36)), "12 at 5");
  EXPECT_EQ(next(Cycles(36)), "none");
  EXPECT_EQ(next(Cycles(37)), "10 at 37");
  EXPECT_EQ(next(kNever), "11 at 41");
  EXPECT_EQ(next(kNever), "none");
}

}  // namespace
}  // namespace tilesim::test
