#include "tests/support/small_module.h"

namespace tilesim::test {
namespace {

/// The small module with its rows summed in halves, 16 at a time.
SmallModule scheduled_by_hand() {
  SmallModule small;
  small.set_tiling(1,
                   {.tiling = {.size = {16, 48}, .order = {0, 1}, .depth = 2},
                    .operands = {{}, {1, 32, 0, 32, {8}}, {2, 64, 32, 64, {4, 4}}},
                    .locals = {{1, 3072, 160, 3072}, {1, 64, 3232, 64}}},
                   {Address(8192), Address(8192 + 3296)});
  Group& group = small.schedule.groups[1];
  group.free_bytes = 4096;
  group.estimate = {.cycles = Cycles(1500), .bytes = 264};
  return small;
}

std::string complaint(const std::function<void(KernelSchedule&)>& damage) {
  SmallModule small = scheduled_by_hand();
  damage(small.schedule.tilings[1]);
  return error_of<std::logic_error>([&] { verify(small.schedule, small.kernels); });
}

TEST(ScheduleForm, IsPrintedWithItsTileLoopsAndSlots) {
  const SmallModule small = scheduled_by_hand();
  EXPECT_THAT(to_text(small.schedule, small.schedule, small.kernels), ::testing::EndsWith(R"(group 1
  kernel 1: expression, of op0 KERNEL 'main'
    for i0 < 64 step 16
    for i1 < 96 step 48
    in0 input: int8[16, 48] of scratchpad %2, used where it lies
    in1 table: int64[1] of constant %3, 1 transfer through 1 slot of 32 bytes at +0
    out0 output: int32[16, 1] of memory %1, 4 transfers through 2 slots of 64 bytes at +32
    local0 scratch: 1 slot of 3,072 bytes at +160
    local1 partial: 1 slot of 64 bytes at +3232
  workspace: 3,296 of 4,096 free bytes, beside 6,144 resident
  estimate: about 1,500 cycles and 264 bytes moved
)"));
}

TEST(ScheduleForm, IsAllThatTheLaterStagesGoBy) {
  const SmallModule small = scheduled_by_hand();
  EXPECT_NO_THROW(verify(small.schedule, small.kernels));
  Ints codes;
  Ints sums(64);
  for (int64_t i = 0; i < 64 * 96; ++i) {
    codes.push_back(i % 101 - 50);
    sums[i / 96] += 3 * std::abs(codes.back());
  }
  const Array x = array_of(DataType::int8, {64, 96}, codes);
  EXPECT_EQ(values_of(run_program(small.program(), {x}).outputs.at(0)), sums);
}

TEST(ScheduleVerifier, RefusesTilesThatMissALoopOrReorderASum) {
  EXPECT_EQ(complaint([](KernelSchedule& s) { s.tiling.order = {1, 1}; }),
            "the schedule of kernel 1: it does not have each loop once");
  EXPECT_THAT(complaint([](KernelSchedule& s) { s.tiling.size[0] = 0; }),
              HasSubstr("the tiles of loop 0 have size 0"));
  EXPECT_THAT(complaint([](KernelSchedule& s) { s.tiling.order = {1, 0}; }),
              HasSubstr("the reduction is not innermost"));

  SmallModule small = scheduled_by_hand();
  LoopNest& nest = small.schedule.kernels[1].nest;
  nest.parallel = {};
  nest.reduction = {0, 1};
  EXPECT_THAT(error_of<std::logic_error>([&] { verify(small.schedule, small.kernels); }),
              HasSubstr("cutting loop 1 changes the order of the reduction"));
}

TEST(ScheduleVerifier, RefusesSlotsThatAreTooFewOrTooSmallOrOverlap) {
  EXPECT_THAT(complaint([](KernelSchedule& s) { s.tiling.depth = 4; }),
              HasSubstr("output has fewer slots than tiles under way"));
  EXPECT_THAT(complaint([](KernelSchedule& s) { s.tiling.size[0] = 17; }),
              HasSubstr("a tile of output is larger than its slot"));
  EXPECT_THAT(complaint([](KernelSchedule& s) { s.locals[0].offset = 128; }),
              HasSubstr("a slot of scratch overlaps another"));
  EXPECT_THAT(complaint([](KernelSchedule& s) { s.locals[1].offset = 3264; }),
              HasSubstr("its slots leave the workspace"));
}

TEST(ScheduleVerifier, RefusesAKernelWithoutAGroupOrAViewInTheWrongMemory) {
  const auto complaint_of = [](const std::function<void(Schedule&)>& damage) {
    SmallModule small;
    damage(small.schedule);
    return error_of<std::logic_error>([&] { verify(small.schedule, small.kernels); });
  };
  EXPECT_EQ(complaint_of([](Schedule& s) { s.groups.pop_back(); }),
            "the schedule: kernel 1 is in no group");
  EXPECT_EQ(complaint_of([](Schedule& s) { std::swap(s.groups[0], s.groups[1]); }),
            "the schedule: kernel 0 runs out of turn");
  EXPECT_EQ(complaint_of([](Schedule& s) { s.buffers[2] = {}; }),
            "the schedule of kernel 0: output is not where its buffer is");
}

}  // namespace
}  // namespace tilesim::test
