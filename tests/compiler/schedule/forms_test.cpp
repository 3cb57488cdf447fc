#include "tests/support/small_module.h"

namespace tilesim::test {
namespace {

/// The small module with its rows summed in halves, 16 at a time.
SmallModule scheduled_by_hand() {
  SmallModule small;
  small.schedule.kernels[1] = {.tiling = {.size = {16, 48}, .order = {0, 1}, .depth = 2},
                               .inputs = {{}, {1, 32, 0, 32, {8}}},
                               .outputs = {{2, 64, 32, 64, {4, 4}}},
                               .locals = {{1, 3072, 160, 3072}, {1, 64, 3232, 64}},
                               .workspace = 3296,
                               .budget = {.bytes = 4096},
                               .estimate = {Cycles(1500), Cycles(20)}};
  small.allocation = allocate(small.kernels, small.schedule.workspace_sizes(), small.settings);
  return small;
}

std::string complaint(const std::function<void(KernelSchedule&)>& damage) {
  SmallModule small = scheduled_by_hand();
  damage(small.schedule.kernels[1]);
  return error_of<std::logic_error>([&] { verify(small.schedule, small.kernels); });
}

TEST(ScheduleForm, IsPrintedWithItsTileLoopsAndSlots) {
  const SmallModule small = scheduled_by_hand();
  EXPECT_THAT(to_text(small.schedule, small.kernels),
              ::testing::EndsWith(R"(kernel 1: expression, of op0 KERNEL 'main'
  for i0 < 64 step 16
  for i1 < 96 step 48
  in0 input: int8[16, 48] of scratchpad %2, used where it lies
  in1 table: int64[1] of constant %3, 1 transfer through 1 slot of 32 bytes at +0
  out0 output: int32[16, 1] of memory %1, 4 transfers through 2 slots of 64 bytes at +32
  local0 scratch: 1 slot of 3,072 bytes at +160
  local1 partial: 1 slot of 64 bytes at +3232
  8 tiles, 2 under way, in 3,296 of 4,096 free bytes
  about 1,500 cycles, with memory busy for 20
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
  LoopNest& nest = small.kernels.kernels[1].nest;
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
  EXPECT_THAT(complaint([](KernelSchedule& s) { s.workspace = 3264; }),
              HasSubstr("its slots leave the workspace"));
  EXPECT_THAT(complaint([](KernelSchedule& s) { s.budget.bytes = 3264; }),
              HasSubstr("over the budget"));
}

}  // namespace
}  // namespace tilesim::test
