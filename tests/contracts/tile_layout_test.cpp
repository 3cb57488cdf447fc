// Exactly which bytes of the scratchpad an instruction reads and writes.

#include <numeric>

#include "isa/assembly/assembler.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

constexpr int64_t kBytes = 128;

/// Runs `code` with `x` in memory and the scratchpad full of `fill`. Gives what differs from that
/// in the scratchpad's first bytes, by offset.
std::map<int64_t, int64_t> written(std::string_view code, const Ints& x, uint8_t fill = 0xA5,
                                   const Changes& changes = {}) {
  constexpr std::string_view kKernel = R"(
    .input x, int8, [{0}]
    .output y, int8, [{1}]
    {2}
    signal load, store
    signal vector, store
    wait load, store
    wait vector, store
    store y, 0, [{1}]
    halt)";
  const Program program =
      assemble(fmt::format(kKernel, x.size(), kBytes, code), {.settings = machine(changes)});
  const Array after = run_program(program, {array_of(DataType::int8, {std::ssize(x)}, x)},
                                  {{.scratchpad_fill = fill}})
                          .outputs[0];
  const Ints values = values_of(after);
  std::map<int64_t, int64_t> differences;
  for (int64_t at = 0; at < kBytes; ++at) {
    if (after.data[at] != fill) differences[at] = values[at];
  }
  return differences;
}

/// Expects a tile of `shape` to lie at `offsets`, for a load, and for an Abs on both sides.
void expect_offsets(const Dims& shape, const Ints& offsets, const Changes& changes = {}) {
  Ints x(kBytes);
  std::iota(x.rbegin(), x.rend(), 1 - kBytes);  // each byte is minus its offset
  std::map<int64_t, int64_t> loaded;
  std::map<int64_t, int64_t> absolute;
  for (size_t i = 0; i < offsets.size(); ++i) {
    loaded[offsets[i]] = x[i];
    absolute[offsets[i]] = offsets[i];
  }
  EXPECT_EQ(written("load 0, x, " + bracketed(shape), x, 0xA5, changes), loaded);
  EXPECT_EQ(
      written("load 1024, x, [128]\n signal load, vector\n wait load, vector\n vabs 0, 1024, " +
                  bracketed(shape),
              x, 0xA5, changes),
      absolute);
}

TEST(TileLayout, EachPixelOfSeveralChannelsStartsALine) {
  expect_offsets({2, 3}, {0, 1, 2, 16, 17, 18});
  expect_offsets({2, 2, 2}, {0, 1, 16, 17, 32, 33, 48, 49});
  expect_offsets({2, 3}, {0, 1, 2, 64, 65, 66}, {"scratchpad.alignment=64"});
}

TEST(TileLayout, EachRowOfASingleChannelStartsALine) {
  expect_offsets({2, 5, 1}, {0, 1, 2, 3, 4, 16, 17, 18, 19, 20});
  expect_offsets({2, 5, 1}, {0, 1, 2, 3, 4, 8, 9, 10, 11, 12}, {"scratchpad.alignment=8"});
}

TEST(TileLayout, PaddingReachesNoReductionAndNeighboursStayIntact) {
  // With a zero point, even padding of zeros would show if it were counted.
  constexpr std::string_view kCode = R"(
    .block centre, reduce, src_zero=5
    pload.near p1, r0, centre
    load 1024, x, [2, 3]
    signal load, vector
    wait load, vector
    vreduce max, 1, 1024, [2], [3]
    vreduce min, 17, 1024, [2], [3]
    vreduce sum, 33, 1024, [2], [3]
    vreduce sum, 49, 1024, [1], [2, 3], p1)";
  const std::map<int64_t, int64_t> expected = {{1, -3},   {2, 9},   {17, -9}, {18, 3},
                                               {33, -19}, {34, 19}, {49, -30}};
  for (const uint8_t fill : {0x00, 0x7F, 0x80}) {
    EXPECT_EQ(written(kCode, {-7, -3, -9, 7, 3, 9}, fill), expected) << int{fill};
  }
}

}  // namespace
}  // namespace tilesim::test
