// Per-channel fake quantization, and the two phases that it is called in.

#include <cmath>
#include <numeric>

#include "tests/support/c_api.h"

namespace tilesim::test {
namespace {

constexpr double kGap = CTensor::kUnwritten;
constexpr SecondPhase kSecondPhase = tilesimFakeQuantPerChannelAffineCachemask;

CTensor row(const Reals& values) { return {TILESIM_FLOAT, {1, std::ssize(values)}, values}; }
CTensor scales(const Reals& values) { return {TILESIM_FLOAT, {std::ssize(values)}, values}; }
CTensor zeros(const Reals& values) { return {TILESIM_INT32, {std::ssize(values)}, values}; }

FakeQuantCall two_rows() {
  const CTensor x(TILESIM_FLOAT, {2, 3}, {0.6, -3.2, 9.4, 0.6, -3.2, 9.4});
  return {x, scales({0.5, 2}), zeros({1, -1}), 0, {-4, 7}};
}

FakeQuantCall three_columns() {
  return {{TILESIM_FLOAT, {2, 3}}, scales({1, 1, 1}), zeros({0, 0, 0}), 1};
}

void expect_refusal(CTensor FakeQuantCall::* argument, const CTensor& tensor,
                    const std::string& words) {
  FakeQuantCall call = three_columns();
  call.*argument = tensor;
  expect_invalid(call.first_phase().status, words);
}

TEST(FakeQuantize, EachChannelHasItsOwnScaleAndZeroPoint) {
  two_rows().expect({0.5, -2.5, 3, 0, -4, 10}, {1, 0, 0, 1, 1, 1});
}

TEST(FakeQuantize, TiesGoToEvenBeforeTheZeroPointIsAdded) {
  FakeQuantCall{.x = row({0.5, 1.5, 2.5, -0.5}), .zero = zeros({1})}.expect({0, 2, 2, 0},
                                                                            {1, 1, 1, 1});
}

TEST(FakeQuantize, TheMaskIsInclusiveAndTakenBetweenRoundingAndClamping) {
  FakeQuantCall{.x = row({-0.6, -0.4, 3.4, 3.6}), .levels = {0, 3}}.expect({0, 0, 3, 3},
                                                                           {0, 1, 1, 0});
}

TEST(FakeQuantize, AnyAxisMayHoldTheChannels) {
  for (const int64_t axis : {-2, -1, 0, 1}) {
    SCOPED_TRACE(axis);
    FakeQuantCall{{TILESIM_FLOAT, {2, 2}, Reals(4, 1.4)}, scales({1, 0.5}), zeros({0, 0}), axis}
        .expect(axis % 2 == 0 ? Reals{1, 1, 1.5, 1.5} : Reals{1, 1.5, 1, 1.5}, {1, 1, 1, 1});
  }
}

TEST(FakeQuantize, EveryMixOfFloatTypesDividesInFloat32) {
  // 0.3 as a half. 2.25 over it is 7.4988, which as a half would be 7.5, and so round to 8.
  constexpr double kScale = 1229.0 / 4096;
  for (int mix = 0; mix < 8; ++mix) {
    SCOPED_TRACE(mix);
    const auto type = [&](int bit) { return (mix & bit) != 0 ? TILESIM_FLOAT16 : TILESIM_FLOAT; };
    const double seven_steps = type(4) == TILESIM_FLOAT ? 7 * kScale : 1075.0 / 512;
    FakeQuantCall{
        .x = {type(1), {1}, {2.25}}, .scale = {type(2), {1}, {kScale}}, .out = {type(4), {1}}}
        .expect({seven_steps}, {1});
  }
}

TEST(FakeQuantize, DividesByTheScaleRatherThanMultiplyingByItsReciprocal) {
  FakeQuantCall{row({45.5}), scales({7})}.expect({42}, {1});
}

TEST(FakeQuantize, HugeValuesAndNanClampWithoutOverflowing) {
  for (const double zero : {0, 5, -5}) {
    FakeQuantCall{.x = row({3e38, INFINITY, -INFINITY, NAN}), .zero = zeros({zero})}.expect(
        {127 - zero, 127 - zero, -128 - zero, -128 - zero}, {0, 0, 0, 0});
  }
}

TEST(FakeQuantize, TheRangeMayBeOneLevelAndLeaveOutTheZeroPoint) {
  FakeQuantCall{.x = row({2, 5}), .levels = {2, 2}}.expect({2, 2}, {1, 0});
}

TEST(FakeQuantize, AllFiveTensorsMayBeStridedViews) {
  Reals counting(12);
  std::iota(counting.begin(), counting.end(), 0);
  FakeQuantCall call{.x = {TILESIM_FLOAT, {2, 2}, counting, {6, 2}, 1},
                     .scale = {TILESIM_FLOAT, {2}, {8, 1, 8, 8, 0.5}, {3}, 1},
                     .zero = {TILESIM_INT32, {2}, {-15, 99, 0}, {-2}, 2},
                     .levels = {-1, 2},
                     .out = {TILESIM_FLOAT, {2, 2}, Reals(7, kGap), {1, 3}, 1},
                     .mask = {TILESIM_BOOL, {2, 2}, Reals(7, kGap), {4, 2}}};
  // The levels are 1, 3, 14 - 15 and 18 - 15.
  call.expect({kGap, 1, 7, kGap, 2, 8.5, kGap}, {1, kGap, 0, kGap, 1, kGap, 0});
  call.levels = {-128, 127};
  call.expect({kGap, 1, 7, kGap, 3, 9, kGap}, {1, kGap, 1, kGap, 1, kGap, 1});
}

TEST(FakeQuantize, GivesTheSameBitsWhateverTheWorkspaceHeld) {
  const FakeQuantCall first = two_rows();
  const tilesimCycles cycles = finish(kSecondPhase, first.first_phase(), 0);
  for (int run = 1; run < 100; ++run) {
    const FakeQuantCall call = two_rows();
    EXPECT_EQ(finish(kSecondPhase, call.first_phase(), run * 37).total, cycles.total);
    EXPECT_EQ(call.out.bytes(), first.out.bytes());
    EXPECT_EQ(call.mask.bytes(), first.mask.bytes());
  }
}

TEST(TwoPhases, OnlyTheSecondComputes) {
  const FakeQuantCall call{.x = row({1}), .zero = zeros({1}), .levels = {1, 3}};
  const Prepared prepared = call.first_phase();
  EXPECT_EQ(call.out.storage(), Reals{kGap});
  EXPECT_EQ(call.mask.storage(), Reals{kGap});
  finish(kSecondPhase, prepared);
  EXPECT_EQ(call.out.storage(), Reals{1});
  EXPECT_EQ(call.mask.storage(), Reals{1});
}

TEST(TwoPhases, TheReportedWorkspaceIsNeededAndIsEnough) {
  constexpr size_t kGuard = 67;
  const FakeQuantCall call = two_rows();
  const auto [status, size, executor] = call.first_phase();
  Bytes room(kGuard + size + kGuard, 0xEE);
  expect_invalid(kSecondPhase(&room[kGuard], size - 1, executor, nullptr), "workspaceSize is");
  expect_null(kSecondPhase(nullptr, size, executor, nullptr), "workspace");
  expect_null(kSecondPhase(&room[kGuard], size, nullptr, nullptr), "executor");
  EXPECT_EQ(room, Bytes(room.size(), 0xEE));

  ASSERT_EQ(kSecondPhase(&room[kGuard], size, executor, nullptr), 0);
  EXPECT_EQ(call.out.storage(), (Reals{0.5, -2.5, 3, 0, -4, 10}));
  EXPECT_EQ(Bytes(room.begin(), room.begin() + kGuard), Bytes(kGuard, 0xEE));
  EXPECT_EQ(Bytes(room.end() - kGuard, room.end()), Bytes(kGuard, 0xEE));
  EXPECT_FALSE(std::ranges::search(room, call.out.bytes()).empty()) << "the machine stores there";
}

TEST(TwoPhases, AnExecutorRunsOnceEvenIfAnotherTakesItsPlace) {
  const Prepared spent = [] {
    const FakeQuantCall call = two_rows();
    const Prepared prepared = call.first_phase();
    finish(kSecondPhase, prepared);
    return prepared;
  }();
  const FakeQuantCall call = two_rows();
  const Prepared next = call.first_phase();
  Bytes room(next.size);
  expect_invalid(kSecondPhase(room.data(), room.size(), spent.executor, nullptr),
                 "executor is not");
  expect_invalid(tilesimDestroyAclOpExecutor(spent.executor), "executor is not");

  EXPECT_EQ(tilesimDestroyAclOpExecutor(next.executor), 0);
  expect_invalid(kSecondPhase(room.data(), room.size(), next.executor, nullptr), "executor is not");
  EXPECT_EQ(call.out.storage(), Reals(6, kGap));
}

TEST(TwoPhases, NullsAreFoundBeforeAnyOtherMistake) {
  const std::array<std::string, 7> names = {"self", "scale",         "zeroPoint", "out",
                                            "mask", "workspaceSize", "executor"};
  const CTensor wrong(TILESIM_INT8, {2}, {1}, {0});
  Prepared results;
  for (size_t missing = 0; missing < names.size(); ++missing) {
    const auto tensor = [&](size_t i) -> tilesimTensor* {
      return i == missing ? nullptr : static_cast<tilesimTensor*>(wrong);
    };
    expect_null(
        tilesimFakeQuantPerChannelAffineCachemaskGetWorkspaceSize(
            tensor(0), tensor(1), tensor(2), 9, 3, 2, tensor(3), tensor(4),
            missing == 5 ? nullptr : &results.size, missing == 6 ? nullptr : &results.executor),
        names.at(missing));
  }
}

TEST(TwoPhases, NoTypeIsCast) {
  expect_refusal(&FakeQuantCall::zero, {TILESIM_FLOAT16, {3}}, "zeroPoint is float16");
  expect_refusal(&FakeQuantCall::zero, {TILESIM_FLOAT, {3}}, "zeroPoint is float32");
  expect_refusal(&FakeQuantCall::x, {TILESIM_INT8, {2, 3}}, "self is int8");
  expect_refusal(&FakeQuantCall::scale, {TILESIM_INT8, {3}}, "scale is int8");
  expect_refusal(&FakeQuantCall::out, {TILESIM_INT8, {2, 3}}, "out is int8");
  expect_refusal(&FakeQuantCall::mask, {TILESIM_UINT8, {2, 3}}, "mask is uint8");
}

TEST(TwoPhases, BothOutputsHaveExactlyTheShapeOfTheInput) {
  for (const Ints& shape : {Ints{3, 2}, Ints{6}, Ints{1, 2, 3}}) {
    expect_refusal(&FakeQuantCall::out, {TILESIM_FLOAT, shape}, "out has shape");
    expect_refusal(&FakeQuantCall::mask, {TILESIM_BOOL, shape}, "mask has shape");
  }
}

TEST(TwoPhases, ScalesAndZeroPointsAreListsAsLongAsTheAxis) {
  expect_refusal(&FakeQuantCall::scale, {TILESIM_FLOAT, {1, 3}}, "scale has shape [1, 3]");
  expect_refusal(&FakeQuantCall::zero, {TILESIM_INT32, {1, 3}}, "zeroPoint has shape [1, 3]");
  expect_refusal(&FakeQuantCall::zero, zeros({0, 0}), "zeroPoint has shape [2]; accepted: [3]");
  for (const size_t length : {2, 1}) {
    const FakeQuantCall call{
        {TILESIM_FLOAT, {2, 3}}, scales(Reals(length, 1)), zeros(Reals(length, 0)), 1};
    expect_invalid(call.first_phase().status, fmt::format("scale has shape [{}]", length));
  }
}

TEST(TwoPhases, TheAxisAndTheRangeAreNeverMended) {
  FakeQuantCall call{{TILESIM_FLOAT, {2, 2}}, scales({1, 1}), zeros({0, 0})};
  for (const int64_t axis : {2, -3}) {
    call.axis = axis;
    expect_invalid(call.first_phase().status, fmt::format("axis is {}; accepted", axis));
  }
  call.axis = 0;
  call.levels = {3, 2};
  expect_invalid(call.first_phase().status, "quantMin is 3 and quantMax is 2");
  call.levels = {0, int64_t{1} << 31};
  expect_invalid(call.first_phase().status, "quantMax is 2147483648");
}

TEST(TwoPhases, AnEmptyInputSucceedsWithNoWorkspace) {
  const FakeQuantCall call{{TILESIM_FLOAT, {0, 3}}, scales({1, 1, 1}), zeros({0, 0, 0}), 1};
  const auto [status, size, executor] = call.first_phase();
  EXPECT_EQ(status, 0);
  EXPECT_EQ(size, 0);
  EXPECT_EQ(kSecondPhase(nullptr, 0, executor, nullptr), 0);
}

}  // namespace
}  // namespace tilesim::test
