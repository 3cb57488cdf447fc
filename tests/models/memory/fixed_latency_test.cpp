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

/// A memory and one requester.
struct Booker {
  explicit Booker(const Settings& settings)
      : memory({Program(), settings}), answers(settings.dma.requests_in_flight), window{answers} {
    window.begin(Cycles(3));
  }

  int64_t burst_by_burst(const FixedLatency::Series& series, Cycles until) {
    int64_t booked = 0;
    for (int64_t run = 0; run < series.runs; ++run) {
      for (int64_t at = 0; at < series.length; at += series.burst) {
        if (window.next > until) return booked;
        const int64_t bytes = std::min(series.burst, series.length - at);
        window.send(
            memory.book(window.next, series.first + (run * series.stride + at), bytes, false));
        booked += bytes;
      }
    }
    return booked;
  }

  FixedLatency memory;
  std::vector<Cycles> answers;
  RequestWindow window;
};

TEST(FixedLatency, ASeriesTakesExactlyTheTimeOfItsBursts) {
  Random random(21);
  for (int trial = 0; trial < 1500; ++trial) {
    const Settings settings =
        machine({fmt::format("memory.bytes_per_cycle={}",
                             random.one_of({0.7, 1.0, 8.0, 25.6, 34.1, 68.25, 512.0})),
                 fmt::format("memory.latency={}", random.one_of({0, 1, 32, 100, 700})),
                 fmt::format("dma.requests_in_flight={}", random.one_of({1, 2, 3, 8, 64}))});
    Booker skipping(settings);
    Booker plain(settings);
    Address next(0);
    for (int series = 0; series < 3; ++series) {  // each may go on where the last has stopped
      const bool is_long = random.between(0, 1) == 0;
      const int64_t length = random.between(1, is_long ? 60'000 : 300);
      const FixedLatency::Series one{next, length, random.between(1, is_long ? 6 : 600), length + 5,
                                     random.one_of({16, 64, 256})};
      const Cycles until =
          random.between(0, 2) > 0 ? kNever : plain.window.next + Cycles(random.between(0, 20'000));
      ASSERT_EQ(skipping.memory.book(one, skipping.window, until), plain.burst_by_burst(one, until))
          << trial;
      ASSERT_EQ(skipping.answers, plain.answers) << trial;
      ASSERT_EQ(skipping.window.next, plain.window.next) << trial;
      next += (one.runs - 1) * one.stride + length;
    }
  }
}

TEST(FixedLatency, ATrillionBytesAreBookedAtOnce) {
  Booker booker(
      machine({"memory.bytes_per_cycle=16", "memory.latency=8", "dma.requests_in_flight=8"}));
  constexpr int64_t kBytes = int64_t{1} << 40;
  EXPECT_EQ(booker.memory.book({Address(0), kBytes, 1, 0, 64}, booker.window, kNever), kBytes);
  EXPECT_EQ(std::ranges::max(booker.answers), Cycles(3 + 8 + kBytes / 16));
}

}  // namespace
}  // namespace tilesim::test
