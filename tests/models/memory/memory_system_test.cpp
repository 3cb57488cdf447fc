// The DRAM, the cache and the interconnect, under streams whose times are worked out by hand.

#include <nlohmann/json.hpp>

#include "sim/runtime/traffic.h"
#include "tests/support/command.h"

namespace tilesim::test {
namespace {

TrafficResult traffic(const std::vector<std::string>& texts, const Changes& changes) {
  std::vector<TrafficStream> streams(texts.size());
  std::ranges::transform(texts, streams.begin(), parse_stream);
  return run_traffic(streams, machine(changes));
}

/// On the device's own clock. The next group is 64 bytes on, the next column 256, the next bank
/// 32 KiB and the next row 128 KiB.
TrafficResult on_ddr4(const std::vector<std::string>& streams,
                      const std::string& more = "cores=1") {
  return traffic(streams, {"memory.device=ddr4-3200", "clock_mhz=1587", "memory.latency=0", more});
}

constexpr int64_t kFirstRead = 1 + 22 + 22 + 4;  // the queue, tRCD, CL and the burst

TEST(Dram, AClosedBankOpensItsRowAndHitsFollowAtTheColumnRate) {
  EXPECT_EQ(on_ddr4({"R:0:64:0:1:1"}).cycles.count, kFirstRead);
  EXPECT_EQ(on_ddr4({"R:0:64:0:1:1"}, "memory.latency=30").cycles.count, kFirstRead + 30);
  const TrafficResult one_group = on_ddr4({"R:0:64:256:10:16"});
  EXPECT_EQ(one_group.cycles.count, kFirstRead + 9 * 8);
  EXPECT_EQ(one_group.memories.dram->row_hits(), 9);
  EXPECT_EQ(on_ddr4({"R:0:640:0:1:16"}).cycles.count, kFirstRead + 9 * 4);
}

TEST(Dram, AnotherRowOfTheBankWaitsForTheRowCycle) {
  const TrafficResult result = on_ddr4({"R:0:64:131072:5:16"});
  EXPECT_EQ(result.cycles.count, kFirstRead + 4 * (52 + 22));
  EXPECT_EQ((Ints{result.memories.dram->row_misses, result.memories.dram->row_conflicts}),
            (Ints{1, 4}));
}

TEST(Dram, TheMappingDecidesWhatConflicts) {
  const auto conflicts = [](const char* mapping) {
    return on_ddr4({"R:0:64:8192:8:1"}, mapping).memories.dram->row_conflicts;
  };
  EXPECT_EQ(conflicts("memory.mapping=row,bank,group,column"), 0);
  EXPECT_EQ(conflicts("memory.mapping=bank,group,row,column"), 7);
}

TEST(Dram, OnlyFourRowsOpenWithinAWindow) {
  // The fifth activate, at 1 + tFAW, meets the fourth read on the command bus.
  EXPECT_NEAR(on_ddr4({"R:0:256:32768:2:16"}).cycles.count, kFirstRead + 34 + 3 * 4, 1);
}

TEST(Dram, RefreshTakesItsShareOfALongStreamAndChannelsAddUp) {
  const TrafficResult one = on_ddr4({"R:0:4194304:0:1:64"});
  EXPECT_EQ(one.memories.dram->refreshes, one.cycles.count / 12480);
  EXPECT_NEAR(one.cycles.count, 65536 * 4 + one.memories.dram->refreshes * (560 + 22 + 22), 1500);
  EXPECT_NEAR(on_ddr4({"R:0:4194304:0:1:64"}, "memory.channels=2").cycles.count,
              one.cycles.count * 0.5, 3000);
}

TEST(Dram, WritesAreAnsweredAtOnceAndTurningTheBusCostsTime) {
  const TrafficResult write = on_ddr4({"W:0:64:0:1:1"});
  EXPECT_EQ(write.streams[0].last_answer.count, 1);
  EXPECT_GE(write.cycles.count, 22 + 16 + 4);
  // The write's data follows the read's after tRTRS.
  EXPECT_EQ(on_ddr4({"R:0:64:0:1:1", "W:256:64:0:1:1"}).cycles.count, kFirstRead + 1 + 4);
}

TEST(Dram, EachDeviceComesNearThePeakInItsName) {
  for (const auto& [name, gb_per_s] : {std::pair("ddr3-1866", 1.866 * 8),
                                       {"ddr4-3200", 3.2 * 8},
                                       {"lpddr4-2400", 2.4 * 2},
                                       {"lpddr5-6400", 6.4 * 2},
                                       {"hbm2", 2.0 * 128}}) {
    const Changes changes = {fmt::format("memory.device={}", name), "clock_mhz=8000"};
    std::vector<std::string> streams;
    for (const int64_t first : {0, 1, 2, 3})
      streams.push_back(fmt::format("R:{}:1024:4096:1024:1024", first * 1024));
    const double reached =
        4194304.0 * 8 / static_cast<double>(traffic(streams, changes).cycles.count);
    EXPECT_THAT(reached / gb_per_s, AllOf(testing::Gt(0.85), testing::Lt(1))) << name;
  }
}

CacheStats in_cache(const std::string& stream, const char* ways = "cache.ways=4") {
  return traffic({stream}, {"cache.size=4KiB", ways}).memories.cache.value();
}

TEST(SharedCache, AMissTakesMemorysTimeAndThenAHits) {
  const auto cycles = [](const char* stream) {
    return traffic({stream}, {"cache.size=4KiB"}).cycles.count;
  };
  EXPECT_EQ(cycles("R:0:64:0:1:1"), (32 + 4) + (12 + 1));
  EXPECT_EQ(cycles("R:0:64:0:2:1") - cycles("R:0:64:0:1:1"), 1 + (12 + 1));
}

TEST(SharedCache, KeepsTheMostRecentLinesOfEachSet) {
  EXPECT_EQ(in_cache("R:0:4096:0:3:1").hits, 2 * 64);
  // One line more makes the five of set 0 push each other out.
  EXPECT_EQ(in_cache("R:0:4160:0:3:1").hits, 2 * 60);
  EXPECT_EQ(in_cache("R:0:4160:0:3:1", "cache.ways=1").hits, 2 * 63);
}

TEST(SharedCache, WritesBackOnlyWhatItReplacesAndFetchesOnlyPartlyWrittenLines) {
  const CacheStats whole = in_cache("W:0:6144:0:1:4");
  EXPECT_EQ((Ints{whole.fills, whole.write_backs}), (Ints{0, 32}));
  EXPECT_EQ(
      traffic({"W:0:32:64:8:4"}, {"cache.size=4KiB", "dma.burst_bytes=32"}).memories.cache->fills,
      8);
}

TEST(SharedCache, TwoReadersOfALineShareOneFill) {
  EXPECT_EQ(
      traffic({"R:0:1024:0:1:4", "R:0:1024:0:1:4"}, {"cache.size=4KiB"}).memories.cache->fills, 16);
}

TEST(Interconnect, TakesTurnsOrPrefersTheFirstCore) {
  const auto ends = [](const char* arbitration) {
    const TrafficResult result =
        traffic({"R:0:1024:0:1:16", "R:4096:1024:0:1:16"},
                {"interconnect.bytes_per_cycle=4", "memory.bytes_per_cycle=64", arbitration});
    return Ints{result.streams[0].last_answer.count, result.streams[1].last_answer.count};
  };
  EXPECT_EQ(ends("interconnect.arbitration=round_robin"), (Ints{33 + 31 * 16, 33 + 32 * 16}));
  EXPECT_EQ(ends("interconnect.arbitration=priority"), (Ints{33 + 16 * 16, 33 + 32 * 16}));
}

TEST(Interconnect, HasWiresForEachDirection) {
  const Changes link = {"interconnect.bytes_per_cycle=4", "memory.bytes_per_cycle=64"};
  EXPECT_NEAR(traffic({"R:0:1024:0:1:16", "W:4096:1024:0:1:16"}, link).cycles.count, 33 + 16 * 16,
              2);
}

TEST_F(Command, TrafficReportsTheDramAndNamesABadField) {
  ASSERT_EQ(
      tilesim("traffic --stream R:0:64:256:10:16 --set memory.device=ddr4-3200 --json t.json"), 0);
  EXPECT_THAT(out_, HasSubstr("row hits 9; misses 1; conflicts 0"));
  EXPECT_EQ(nlohmann::json::parse(file("t.json"))["dram"]["bytes"], 640);
  EXPECT_EQ(tilesim("traffic --stream R:0:64:256:0:16"), 2);
  EXPECT_THAT(err_, HasSubstr("RUNS is '0'; accepted: 1 to"));
  EXPECT_EQ(tilesim("traffic --stream R:0:64"), 2);
  EXPECT_THAT(err_, HasSubstr("BASE:RUN_BYTES:STRIDE:RUNS:IN_FLIGHT"));
}

}  // namespace
}  // namespace tilesim::test
