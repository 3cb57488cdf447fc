#include "isa/instructions/footprint.h"

#include "isa/base/text.h"

namespace tilesim {
namespace {

void check_tile(const Tile& tile, std::string_view verb, int64_t scratchpad_size) {
  if (tile.space == Space::memory) return;  // which refuses a bad access itself
  if (tile.elements() > kMaxTileElements) {
    throw Fault(Fault::Kind::bad_operand, "it {} a tile of shape {}; accepted: up to {} elements",
                verb, bracketed(tile.shape), kMaxTileElements);
  }
  const AddressRange range = tile.extent();
  if (range.size() > 0 && !range.within(scratchpad_size)) {
    throw Fault(Fault::Kind::bad_address,
                "it {} bytes {:#x} to {:#x} of a scratchpad that ends at {:#x}", verb,
                range.begin.value, range.end.value - 1, scratchpad_size - 1);
  }
}

}  // namespace

Footprint unary_footprint(const Instruction& instruction) {
  return {instruction.dst_tile(), {instruction.src_tile()}};
}

Footprint binary_footprint(const Instruction& instruction) {
  return {instruction.dst_tile(), {instruction.src_tile(), instruction.src2_tile()}};
}

Tile partial_sums(const Instruction& instruction) {
  const DataType type =
      is_float(instruction.src_type) ? DataType::float32 : instruction.accumulator().type();
  return Tile::dense(Space::scratchpad, instruction.acc.offset, type, Dims(instruction.shape));
}

Footprint accumulating_footprint(const Instruction& instruction, std::vector<Tile> reads) {
  if (!instruction.start) reads.push_back(partial_sums(instruction));
  return {instruction.finish ? instruction.dst_tile() : partial_sums(instruction),
          std::move(reads)};
}

void check_footprint(const Footprint& footprint, int64_t scratchpad_size) {
  for (const Tile& tile : footprint.reads) check_tile(tile, "reads", scratchpad_size);
  check_tile(footprint.write, "writes", scratchpad_size);
}

}  // namespace tilesim
