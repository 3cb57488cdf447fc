// What surrounds the C API's operators: tensors, streams, memory, and building a C program.

#include <cmath>

#include "tests/support/c_api.h"

namespace tilesim::test {
namespace {

void expect_no_tensor(const tilesimTensor* tensor, const std::string& words) {
  EXPECT_EQ(tensor, nullptr) << words;
  EXPECT_THAT(tilesimGetRecentErrMsg(), HasSubstr(words));
}

TEST(CRuntime, AViewMustLieWithinItsStorage) {
  const auto view = [](const Ints& shape, const Ints& strides, int64_t offset) {
    return CTensor(TILESIM_INT16, shape, Reals(6), strides, offset);
  };
  EXPECT_NE(static_cast<tilesimTensor*>(view({2, 3}, {-3, 1}, 3)), nullptr);
  expect_no_tensor(view({2, 3}, {3, 1}, 1),
                   "elements 1 to 6; accepted: those within storageDims [6]");
  expect_no_tensor(view({2, 3}, {-3, 1}, 2), "elements -1 to 4");
  expect_no_tensor(view({5}, {int64_t{1} << 62}, 0), "storageDims");
  expect_no_tensor(view({-1}, {1}, 0), "viewDims is [-1]");
  expect_no_tensor(view({INT64_MAX, 4}, {0, 0}, 0), "up to 1 GiB");
  expect_no_tensor(view(Ints(9, 1), {}, 0), "viewDims has 9 entries");
}

TEST(CRuntime, RefusesUnknownTypesAndFormatsAndMissingData) {
  const auto scalar = [](int type, int format) {
    return tilesimCreateTensor(nullptr, 0, static_cast<tilesimDataType>(type), nullptr, 0,
                               static_cast<tilesimFormat>(format), nullptr, 0, nullptr);
  };
  expect_no_tensor(scalar(27, TILESIM_FORMAT_ND), "dataType is 27");
  expect_no_tensor(scalar(TILESIM_FLOAT, 29), "format is 29");
  tilesimTensor* hollow = scalar(TILESIM_FLOAT, TILESIM_FORMAT_ND);
  expect_null(prepare(tilesimAbsGetWorkspaceSize, hollow, hollow).status, "the tensorData of self");
  EXPECT_EQ(tilesimDestroyTensor(hollow), 0);
  expect_invalid(tilesimDestroyTensor(hollow), "tensor is not a live handle");
  expect_invalid(prepare(tilesimAbsGetWorkspaceSize, hollow, hollow).status, "self is not a live");
}

TEST(CRuntime, AnOutputsElementsMayNotOverlap) {
  const CTensor x(TILESIM_FLOAT, {2, 2});
  for (const Ints& strides : {Ints{0, 1}, Ints{1, 1}, Ints{1, 0}}) {
    const CTensor out(TILESIM_FLOAT, {2, 2}, {}, strides);
    expect_invalid(prepare(tilesimAbsGetWorkspaceSize, x, out).status, "out has shape [2, 2] and");
  }
}

TEST(CRuntime, ChecksAQuantization) {
  const CTensor tensor(TILESIM_INT8, {2, 3});
  const auto set = [](const CTensor& on, const std::vector<float>& scales, int64_t zero,
                      int64_t axis) {
    const Ints zeros(scales.size(), zero);
    const tilesimQuantization pairs{scales.size(), scales.data(), zeros.data(), axis};
    return tilesimSetQuantization(on, &pairs);
  };
  for (const float scale : {0.0F, -0.5F, NAN, INFINITY}) {
    expect_invalid(set(tensor, {scale}, 0, 0), "quantization: a scale is");
  }
  expect_invalid(set(tensor, {1}, 128, 0), "a zero point is 128");
  expect_invalid(set(tensor, {1, 1}, 0, 1), "2 scales for axis 1");
  expect_invalid(set(tensor, {1, 1}, 0, 2), "an axis is 2");
  expect_invalid(set({TILESIM_FLOAT, {1}}, {1}, 0, 0), "tensor is float32");
}

TEST(CRuntime, AnExecutorOutlivesItsDescriptionsAndKnowsItsOperator) {
  std::array<float, 2> data = {-4, 0};
  const int64_t size = 2;
  const auto element = [&](int64_t offset) {
    return tilesimCreateTensor(nullptr, 0, TILESIM_FLOAT, nullptr, offset, TILESIM_FORMAT_ND, &size,
                               1, data.data());
  };
  const std::array tensors = {element(0), element(1)};
  const Prepared prepared = prepare(tilesimAbsGetWorkspaceSize, tensors[0], tensors[1]);
  std::ranges::for_each(tensors, tilesimDestroyTensor);
  data[0] = -5;
  Bytes room(prepared.size);
  expect_invalid(tilesimSign(room.data(), room.size(), prepared.executor, nullptr),
                 "executor is for tilesimAbs");
  finish(tilesimAbs, prepared);
  EXPECT_EQ(data[1], 5);
}

TEST(CRuntime, AFaultIsARuntimeErrorAndLeavesTheOutput) {
  const std::array settings = {"numerics.accumulator_bits=16", "numerics.overflow=fault"};
  ASSERT_EQ(tilesimSetMachine(nullptr, settings.data(), settings.size()), 0);
  const CTensor x = CTensor(TILESIM_INT8, {259}, Reals(259, 127)).quantize({1}, {0});
  const CTensor out = CTensor(TILESIM_INT32, {}).quantize({1}, {0});
  const auto [status, size, executor] =
      prepare(tilesimReduceSumGetWorkspaceSize, x, CInts({0}), false, TILESIM_INT32, out);
  tilesimSetMachine(nullptr, nullptr, 0);
  Bytes room(size);
  EXPECT_EQ(tilesimReduceSum(room.data(), size, executor, nullptr), 361001);
  EXPECT_THAT(tilesimGetRecentErrMsg(), HasSubstr("overflow"));
  EXPECT_EQ(out.storage(), Reals{CTensor::kUnwritten});
}

TEST(CRuntime, EachStreamHasItsOwnCyclesUntilItIsDestroyed) {
  std::array<tilesimStream, 2> streams{};
  for (tilesimStream& stream : streams) ASSERT_EQ(tilesimCreateStream(&stream), 0);
  const CTensor x(TILESIM_FLOAT, {8});
  const auto [status, size, executor] = prepare(tilesimAbsGetWorkspaceSize, x, x);
  Bytes room(size);
  tilesimCycles cycles{};
  EXPECT_EQ(tilesimDestroyStream(streams[1]), 0);
  expect_invalid(tilesimAbs(room.data(), size, executor, streams[1]), "stream is not");
  expect_invalid(tilesimSynchronizeStream(streams[1]), "stream is not");
  EXPECT_EQ(tilesimAbs(room.data(), size, executor, streams[0]), 0);
  const CTensor larger(TILESIM_FLOAT, {800});
  finish(tilesimAbs, prepare(tilesimAbsGetWorkspaceSize, larger, larger));
  EXPECT_EQ(tilesimGetCycles(streams[0], &cycles), 0);
  EXPECT_EQ(cycles.compute, 1);
  EXPECT_EQ(tilesimDestroyStream(streams[0]), 0);
}

TEST(CRuntime, MemoryAndDevicesCheckTheirArguments) {
  EXPECT_EQ(
      (Ints{tilesimInit(nullptr), tilesimSetDevice(0), tilesimResetDevice(0), tilesimFinalize()}),
      Ints(4, 0));
  expect_invalid(tilesimInit("acl.json"), "configPath is 'acl.json'");
  expect_invalid(tilesimSetDevice(1), "deviceId is 1");

  void* block = nullptr;
  ASSERT_EQ(tilesimMalloc(&block, 4, TILESIM_MEM_MALLOC_HUGE_FIRST), 0);
  EXPECT_EQ(tilesimMemcpy(block, 4, "abc", 4, TILESIM_MEMCPY_HOST_TO_DEVICE), 0);
  expect_invalid(tilesimMemcpy(block, 4, "vwxy", 5, TILESIM_MEMCPY_HOST_TO_DEVICE), "count is 5");
  expect_invalid(tilesimMemcpy(block, 4, "xyz", 4, static_cast<tilesimMemcpyKind>(9)), "kind is 9");
  EXPECT_STREQ(static_cast<char*>(block), "abc");
  EXPECT_EQ(tilesimFree(block), 0);
  expect_invalid(tilesimFree(block), "devPtr is not in use");
  EXPECT_EQ(tilesimMalloc(&block, SIZE_MAX, TILESIM_MEM_MALLOC_HUGE_FIRST), 361001);
}

/// Both streams of a shell command that must succeed.
std::string output_of(const std::string& command) {
  const TemporaryFolder folder;
  const std::string line = fmt::format("cd '{}' && ({}) >out 2>&1", folder.path(""), command);
  const int status = std::system(line.c_str());
  const std::string output = read_text(folder.path("out"));
  EXPECT_EQ(status, 0) << output;
  return output;
}

TEST(CRuntime, TheExampleBuildsByHandAndIsAloneInPrinting) {
  const std::string printed =
      output_of(fmt::format("'{}/bin/tilesim_c_example'", TILESIM_BUILD_DIR));
  EXPECT_THAT(printed, ::testing::MatchesRegex("([a-z ]+: [0-9]+ cycles [a-z0-9(), ]+\n){3}"));
  EXPECT_EQ(output_of(fmt::format(
                "pkg-config --cflags --libs '{}/tilesim.pc' | xargs {} -std=c99 '{}' && ./a.out",
                TILESIM_BUILD_DIR, TILESIM_CC, source_path("examples/c_api/strided.c"))),
            printed);
}

}  // namespace
}  // namespace tilesim::test
