#include "tests/support/common.h"

namespace tilesim::test {
namespace {

using enum DataType;
constexpr int64_t kStale = 0xA5 - 256;

std::string without(std::string text, std::string_view line) {
  return text.erase(text.find(line), line.size());
}

TEST(Ordering, AMissingWaitReadsStaleBytes) {
  const std::string kernel = read_text(source_path("examples/kernels/abs.s"));
  const std::vector<Array> input = {array_of(int8, {16, 15}, Ints(240, 1))};
  EXPECT_EQ(values_of(run_text(kernel, input).outputs[0]), Ints(240, 2));
  EXPECT_EQ(values_of(run_text(without(kernel, "wait from=load, to=vector"), input).outputs[0]),
            Ints(240, (5 - kStale) / 2));
  EXPECT_EQ(values_of(run_text(without(kernel, "wait from=vector, to=store"), input).outputs[0]),
            Ints(240, kStale));
}

TEST(Ordering, AWriteIsVisibleFromItsEndCycleExactly) {
  // The store starts at cycle 6, and the fill ends at 3 + startup + 1.
  constexpr std::string_view kRace =
      ".output y, int8, [1]\n vfill 0, 7, [1]\n store y, 0, [1]\n halt";
  EXPECT_EQ(values_of(run_text(kRace, {}, {"vector.startup=2"}).outputs[0]), Ints{7});
  EXPECT_EQ(values_of(run_text(kRace, {}, {"vector.startup=3"}).outputs[0]), Ints{kStale});
}

TEST(Ordering, SourcesAreReadAtTheStartAndOperandsAtIssue) {
  const RunResult result = run_text(R"(
    .output y, int8, [1]
    .block twice, convert, scale=2
    .block thrice, convert, scale=3
    .data later
      .values int8, [50]
    pload.near p1, r0, twice
    vfill 0, 7, [1]
    vfill 4096, 0, [3200]            # keeps the next one in the queue for a while
    vconvert r1 + 64, 0, [3200], p1, src_strides=[0]
    li r1, 1024                      # too late for it,
    pload.near p1, r0, thrice        # and so is this
    li r2, 50
    delay: loop r2, delay
    load 0, later, [1]               # lands while it works
    signal vector, store
    wait vector, store
    store y, 64, [1]
    halt)");
  EXPECT_EQ(values_of(result.outputs[0]), Ints{14});
}

TEST(Ordering, ParametersCanComeFromRunTimeData) {
  const RunResult result = run_text(R"(
    .input zero, int32, [1]
    .output y, int8, [1]
    .block b, convert
    load 0, zero, [1], int32
    signal load, store
    wait load, store
    store b + 12, 0, [1], int32      # dst_zero
    signal store, sequencer
    wait store, sequencer
    pload.near p1, r0, b
    vfill 16, 1, [1]
    vconvert 16, 16, [1], p1
    signal vector, store
    wait vector, store
    store y, 16, [1]
    halt)",
                                    {array_of(int32, {1}, {41})});
  EXPECT_EQ(values_of(result.outputs[0]), Ints{42});
}

TEST(Ordering, TheDoubleBufferedExampleIsRightAtAnyTiming) {
  Random random(3);
  const Ints x = random.codes(int8, 256 * 64);
  const Ints w = random.codes(int8, 16 * 64);
  Ints expected(256 * 16);
  for (size_t i = 0; i < expected.size(); ++i) {
    for (size_t d = 0; d < 64; ++d) expected[i] += x[i / 16 * 64 + d] * w[i % 16 * 64 + d];
  }
  for (const std::string change : {"matrix.rows=1", "memory.latency=900", "sequencer.queue_depth=1",
                                   "memory.bytes_per_cycle=512", "scratchpad.alignment=128"}) {
    const RunResult result =
        run_text(read_text(source_path("examples/kernels/matmul.s")),
                 {array_of(int8, {256, 64}, x), array_of(int8, {16, 64}, w)}, {change});
    EXPECT_EQ(values_of(result.outputs[0]), expected) << change;
  }
}

TEST(Ordering, TheConvolutionExampleBlursAndFindsEdges) {
  // Every channel of pixel (y, x) holds x, so away from the border a blur keeps x, and the
  // difference of the right and left columns is 2 for each of 9 taps.
  Ints image;
  for_each_index({6, 6, 3}, [&](const Dims& at) { image.push_back(at[1]); });
  const RunResult result = run_text(read_text(source_path("examples/kernels/conv.s")),
                                    {array_of(int8, {6, 6, 3}, image)});
  const Ints features = values_of(result.outputs[0]);
  const size_t pixel = 2 * 6 + 3;
  EXPECT_EQ((Ints{features[2 * pixel], features[2 * pixel + 1]}), (Ints{3, (18 + 2) / 2}));
  EXPECT_EQ(values_of(result.outputs[1]), (Ints{4, 10}));
}

TEST(Sequencer, ArithmeticWrapsAndBranchesCompareSigned) {
  const RunResult result = run_text(R"(
    .output y, int8, [4]
    vfill 0, 9, [1]
    signal vector, store
    wait vector, store
    li r0, 5                         # r0 stays zero
    li r1, 0x10000
    mul r1, r1, r1                   # 2^32 is zero
    bne r1, r0, end
    addi r2, r1, -1
    blt r0, r2, end
    blt r2, r0, negative
    jump end
    negative: sub r3, r1, r2
    add r3, r3, r3
    store y + r3, 0, [1]
    end: halt)");
  EXPECT_EQ(values_of(result.outputs[0]), (Ints{0, 0, 9, 0}));
}

}  // namespace
}  // namespace tilesim::test
