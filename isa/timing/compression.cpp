#include "isa/timing/compression.h"

#include <algorithm>
#include <array>

#include "isa/base/units.h"

namespace tilesim {
namespace {

constexpr size_t kBlockBytes = 1024;
constexpr int64_t kHeaderBytes = 2;  // the commonest byte, the parameter and the mode

int64_t block_size(ByteView block) {
  std::array<int64_t, 256> counts{};
  for (const uint8_t byte : block) ++counts.at(byte);
  const int64_t commonest = std::ranges::max_element(counts) - counts.begin();

  int64_t fewest_bits = INT64_MAX;
  for (int low_bits = 0; low_bits < 8; ++low_bits) {
    const auto length = [&](int64_t number) { return (number >> low_bits) + 1 + low_bits; };
    int64_t dense = counts.at(commonest) * length(0);
    int64_t sparse = std::ssize(block);
    for (int64_t number = 1; number < std::ssize(counts); ++number) {
      const int64_t distance = number % 2 == 0 ? number / 2 : -(number + 1) / 2;
      const int64_t count = counts.at((commonest + distance) & UINT8_MAX);
      dense += count * length(number);
      sparse += count * length(number - 1);
    }
    fewest_bits = std::min({fewest_bits, dense, sparse});
  }
  return kHeaderBytes + std::min(ceil_div(fewest_bits, 8), std::ssize(block));
}

}  // namespace

int64_t compressed_size(ByteView bytes) {
  int64_t size = 0;
  for (size_t first = 0; first < bytes.size(); first += kBlockBytes) {
    size += block_size(bytes.subspan(first, std::min(kBlockBytes, bytes.size() - first)));
  }
  return std::min(size, std::ssize(bytes));
}

}  // namespace tilesim
