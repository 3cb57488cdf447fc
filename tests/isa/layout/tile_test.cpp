#include <numeric>

#include "tests/support/common.h"

namespace tilesim::test {
namespace {

using enum DataType;

Tile padded(const Dims& shape) {
  return {.shape = shape, .strides = padded_strides(shape, int8, 16)};
}

Bytes counting(size_t size) {
  Bytes bytes(size);
  std::iota(bytes.begin(), bytes.end(), 0);
  return bytes;
}

TEST(Layout, PadsChannelsOrElseRows) {
  EXPECT_EQ(gather(padded({2, 3}), counting(64)), (Bytes{0, 1, 2, 16, 17, 18}));
  EXPECT_EQ(gather(padded({2, 3, 1}), counting(64)), (Bytes{0, 1, 2, 16, 17, 18}));
  EXPECT_EQ(padded_strides({2, 3, 16}, int8, 16), (Dims{48, 16, 1}));
  EXPECT_EQ(padded_strides({2, 3, 17}, int8, 16), (Dims{96, 32, 1}));
  EXPECT_EQ(padded_strides({2, 5}, int32, 16), (Dims{32, 4}));
}

TEST(Tile, ScatterLeavesPaddingAlone) {
  Bytes memory(20, 9);
  scatter(padded({2, 2}), Bytes{1, 2, 3, 4}, memory);
  EXPECT_EQ(memory, (Bytes{1, 2, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 3, 4, 9, 9}));
}

TEST(Tile, StridesMayBeNegativeOrZero) {
  const Tile tile{.address = Address(10), .shape = {2, 3}, .strides = {0, -4}};
  EXPECT_EQ(gather(tile, counting(16)), (Bytes{10, 6, 2, 10, 6, 2}));
  EXPECT_EQ(tile.extent().begin, Address(2));
  EXPECT_EQ(tile.extent().end, Address(11));
}

TEST(Tile, ReshapesOnlyWherePaddingAllows) {
  EXPECT_EQ(padded({2, 3, 5}).reshaped({6, 1, 5}).value().strides[0], 16);
  EXPECT_EQ(padded({2, 16}).reshaped({8, 4}).value().strides, (Dims{4, 1}));
  EXPECT_FALSE(padded({2, 3, 5}).reshaped({2, 15}));
}

TEST(Tile, AxesMergeOnlyWhereEveryTileIsDense) {
  std::array tiles = {padded({2, 3, 5}), Tile::dense(Space::memory, {}, int8, {2, 3, 5})};
  merge_axes(tiles);
  EXPECT_EQ(tiles[0].shape, (Dims{6, 5}));
  EXPECT_EQ(tiles[1].strides, (Dims{5, 1}));
}

}  // namespace
}  // namespace tilesim::test
