#include "isa/timing/banks.h"

#include <numeric>
#include <unordered_map>
#include <vector>

namespace tilesim {
namespace {

/// Walks the steps, but only through one period of each axis: the banks that a step meets depend
/// on its addresses modulo one line of every bank.
class Sweep {
 public:
  /// The first `read_count` tiles compete for the read ports, and the others for the write ports.
  Sweep(std::span<const Tile> tiles, size_t read_count, const Pace& pace,
        const Settings::Scratchpad& scratchpad)
      : tiles_(tiles),
        read_count_(read_count),
        least_(pace.cycles),
        scratchpad_(scratchpad),
        lines_in_bank_(scratchpad.banks),
        paces_(Dims{pace.rows, pace.elements}.widened(tiles[0].rank(), 1)),
        sizes_(paces_),
        index_(Dims::filled(paces_.size(), 0)) {}

  Cycles along(size_t axis) {
    if (axis == index_.size()) {
      return std::max({least_, busiest_bank(tiles_.first(read_count_)),
                       busiest_bank(tiles_.subspan(read_count_))});
    }
    const int64_t pace = sizes_[axis] = paces_[axis];
    const int64_t extent = tiles_.front().shape[axis];
    const int64_t steps = extent / pace;
    const int64_t wrap = scratchpad_.banks * scratchpad_.alignment;
    int64_t common = wrap;
    for (const Tile& tile : tiles_) common = std::gcd(common, tile.strides[axis] * pace);
    const int64_t period = wrap / common;

    Cycles total;
    for (int64_t i = 0; i < std::min(steps, period); ++i) {
      index_[axis] = i * pace;
      total += along(axis + 1) * ceil_div(steps - i, period);
    }
    index_[axis] = steps * pace;
    sizes_[axis] = extent % pace;
    return extent % pace == 0 ? total : total + along(axis + 1);
  }

 private:
  Cycles busiest_bank(std::span<const Tile> tiles) {
    if (tiles.empty()) return {};
    std::ranges::fill(lines_in_bank_, 0);
    lines_in_every_bank_ = 0;
    const size_t row_axis = index_.size() - 2;
    for (const Tile& tile : tiles) {
      const int64_t pitch = tile.strides[row_axis];
      const Address first = tile.address + index_.dot(tile.strides);
      const int64_t rows = pitch == 0 ? 1 : sizes_[row_axis];
      for (int64_t row = 0; row < rows; ++row) count_lines(tile, first + row * pitch);
    }
    return Cycles(lines_in_every_bank_ + *std::ranges::max_element(lines_in_bank_));
  }

  void count_lines(const Tile& tile, Address first) {
    int64_t elements = sizes_.back();
    const int64_t stride = tile.strides.back();
    const int64_t reach = (elements - 1) * stride;
    int64_t address = first.value + std::min<int64_t>(reach, 0);
    int64_t length = size_of(tile.type);
    if (std::abs(stride) <= length) {  // no gaps: one run covers them all
      length += std::abs(reach);
      elements = 1;
    }
    const int line_bits = std::countr_zero<uint64_t>(scratchpad_.alignment);
    int64_t line = 0;
    for (; elements > 0; --elements, address += std::abs(stride)) {
      line = std::max(line, address >> line_bits);
      const int64_t end = ((address + length - 1) >> line_bits) + 1;
      if (line < end) add_lines(line, end - line);
      line = std::max(line, end);
    }
  }

  void add_lines(int64_t first, int64_t count) {
    const int64_t banks = scratchpad_.banks;
    if (count >= banks) {
      lines_in_every_bank_ += count / banks;
      count %= banks;
    }
    for (int64_t bank = first % banks; count > 0; --count) {
      ++lines_in_bank_[bank];
      if (++bank == banks) bank = 0;
    }
  }

  std::span<const Tile> tiles_;
  size_t read_count_;
  Cycles least_;
  const Settings::Scratchpad& scratchpad_;
  int64_t lines_in_every_bank_ = 0;
  std::vector<int64_t> lines_in_bank_;  // beyond those
  Dims paces_;
  Dims sizes_;  // of the present step
  Dims index_;
};

/// A loop meets the same few sweeps again and again, and a large one takes long to walk.
Cycles remembered_sweep(std::span<const Tile> tiles, size_t read_count, const Pace& pace,
                        const Settings::Scratchpad& scratchpad) {
  constexpr int64_t kWorthKeeping = 128;  // elements
  constexpr size_t kMostKept = 1 << 14;
  const auto walk = [&] { return Sweep(tiles, read_count, pace, scratchpad).along(0); };
  if (tiles[0].elements() < kWorthKeeping) return walk();
  thread_local std::unordered_map<std::string, Cycles> known;
  thread_local std::string key;
  key = as_text(bytes_of(Dims{static_cast<int64_t>(read_count), pace.elements, pace.rows,
                              pace.cycles.count, scratchpad.banks, scratchpad.alignment}));
  key += as_text(bytes_of(tiles[0].shape));
  for (const Tile& tile : tiles) {
    const int64_t place = tile.address.value % (scratchpad.banks * scratchpad.alignment);
    key += as_text(bytes_of(Dims{std::ssize(tile.strides), size_of(tile.type), place}));
    key += as_text(bytes_of(tile.strides));
  }
  if (known.size() == kMostKept) known.clear();
  const auto found = known.find(key);
  return found != known.end() ? found->second : known[key] = walk();
}

/// From the address of one step to that of the next.
int64_t advance_of(const Tile& tile, const Pace& pace) {
  if (tile.shape.back() > pace.elements) return tile.strides.back() * pace.elements;
  const size_t rows = tile.rank() - 2;
  return tile.shape[rows] > pace.rows ? tile.strides[rows] * pace.rows : tile.strides[0];
}

}  // namespace

Cycles Pace::time_for(const Dims& shape) const {
  Dims steps = shape.widened(2, 1);
  steps.back() = ceil_div(steps.back(), elements);
  steps[steps.size() - 2] = ceil_div(steps[steps.size() - 2], rows);
  return cycles * steps.product();
}

Cycles sweep_cycles(std::span<const Tile> reads, const Tile* write, const Pace& pace,
                    const Settings::Scratchpad& scratchpad) {
  std::vector<Tile> tiles(reads.begin(), reads.end());
  const auto sweep = [&] { return remembered_sweep(tiles, reads.size(), pace, scratchpad); };
  if (write == nullptr) return sweep();
  if (const std::optional<int64_t> section = scratchpad.section_size) {
    std::ranges::copy_if(reads, std::back_inserter(tiles), [&](const Tile& read) {
      return read.address.value / *section == write->address.value / *section;
    });
  }
  tiles.push_back(*write);
  const Cycles at_once = sweep();
  if (tiles.size() == reads.size() + 1) return at_once;
  // The unit holds its writes back by a step if that avoids collisions.
  const int64_t wrap = scratchpad.banks * scratchpad.alignment;
  tiles.back().address += wrap - advance_of(*write, pace) % wrap;
  return std::min(at_once, sweep());
}

}  // namespace tilesim
