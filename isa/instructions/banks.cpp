#include "isa/instructions/banks.h"

#include <numeric>
#include <vector>

namespace tilesim {
namespace {

/// Walks the steps, but only through one period of each axis: the banks that a step meets depend
/// on its addresses modulo one line of every bank.
class Sweep {
 public:
  Sweep(std::span<const Tile> reads, const Tile* write, int64_t group, Cycles least,
        const Settings::Scratchpad& scratchpad)
      : tiles_(reads.begin(), reads.end()),
        read_count_(reads.size()),
        group_(group),
        least_(least),
        scratchpad_(scratchpad),
        lines_in_bank_(scratchpad.banks) {
    if (write != nullptr) tiles_.push_back(*write);
    index_ = Dims::filled(tiles_.front().rank(), 0);
  }

  Cycles along(size_t axis) {
    const bool last = axis + 1 == index_.size();
    const int64_t pace = last ? group_ : 1;
    const int64_t extent = tiles_.front().shape[axis];
    const int64_t steps = extent / pace;

    const int64_t wrap = scratchpad_.banks * scratchpad_.alignment;
    int64_t common = wrap;
    for (const Tile& tile : tiles_) common = std::gcd(common, tile.strides[axis] * pace);
    const int64_t period = wrap / common;

    Cycles total;
    for (int64_t i = 0; i < std::min(steps, period); ++i) {
      index_[axis] = i * pace;
      total += (last ? step(group_) : along(axis + 1)) * ceil_div(steps - i, period);
    }
    index_[axis] = steps * pace;
    return extent % pace == 0 ? total : total + step(extent % pace);
  }

 private:
  Cycles step(int64_t elements) {
    const std::span tiles(tiles_);
    return std::max({least_, busiest_bank(tiles.first(read_count_), elements),
                     busiest_bank(tiles.subspan(read_count_), elements)});
  }

  Cycles busiest_bank(std::span<const Tile> tiles, int64_t elements) {
    if (tiles.empty()) return {};
    std::ranges::fill(lines_in_bank_, 0);
    for (const Tile& tile : tiles) count_lines(tile, elements);
    return Cycles(*std::ranges::max_element(lines_in_bank_));
  }

  void count_lines(const Tile& tile, int64_t elements) {
    const int64_t stride = tile.strides.back();
    const int64_t reach = (elements - 1) * stride;
    int64_t address = tile.address.value + index_.dot(tile.strides) + std::min<int64_t>(reach, 0);
    int64_t length = size_of(tile.type);
    if (std::abs(stride) <= length) {  // no gaps: one run covers them all
      length += std::abs(reach);
      elements = 1;
    }
    const int line_bits = std::countr_zero<uint64_t>(scratchpad_.alignment);
    int64_t line = 0;
    for (; elements > 0; --elements, address += std::abs(stride)) {
      line = std::max(line, address >> line_bits);
      for (; line * scratchpad_.alignment < address + length; ++line) {
        ++lines_in_bank_[line % scratchpad_.banks];
      }
    }
  }

  std::vector<Tile> tiles_;
  size_t read_count_;
  int64_t group_;
  Cycles least_;
  Settings::Scratchpad scratchpad_;
  std::vector<int64_t> lines_in_bank_;
  Dims index_;
};

}  // namespace

Cycles sweep_cycles(std::span<const Tile> reads, const Tile* write, int64_t group, Cycles least,
                    const Settings::Scratchpad& scratchpad) {
  return Sweep(reads, write, group, least, scratchpad).along(0);
}

}  // namespace tilesim
