#include "isa/semantics/sparse_weights.h"

#include <cmath>
#include <numeric>

#include "isa/base/error.h"

namespace tilesim {
namespace {

constexpr int64_t kValues = SparseFormat::kValues;

Bytes row_of_zeros(DataType type, int64_t zero, int64_t length) {
  Bytes row(length * size_of(type));
  if (zero == 0) return row;
  if (is_float(type) || !bounds_of(type).contains(zero)) {
    throw Fault(Fault::Kind::bad_operand, "sparse weights have the zero point {}, which is no {}",
                zero, name_of(type));
  }
  encode_integers(type, std::vector(length, zero), row);
  return row;
}

/// The places of a group, with those to keep in front and in their order.
std::array<int64_t, kSparseGroup> ranked(const float* distances, int64_t kept) {
  std::array<int64_t, kSparseGroup> places{};
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, {}, [&](int64_t at) { return std::pair(-distances[at], at); });
  std::sort(places.begin(), places.begin() + kept);
  return places;
}

}  // namespace

SparseRows compress_rows(SparseFormat format, ByteView dense, int64_t depth,
                         const ZeroOfRow& zero) {
  const int64_t size = size_of(format.type);
  const int64_t kept = kept_of_four(format.pattern);
  const int64_t padded = round_up(depth, format.channels());
  SparseRows result;
  for (int64_t row = 0; row * depth * size < std::ssize(dense); ++row) {
    Bytes codes = row_of_zeros(format.type, zero(row), padded);
    std::ranges::copy(dense.subspan(row * depth * size, depth * size), codes.begin());
    std::vector<float> distances = decode_numbers(format.type, codes);
    for (const auto code = static_cast<float>(zero(row)); float& value : distances) {
      value = std::isnan(value) ? INFINITY : std::abs(value - code);
    }
    Bytes values;
    int64_t indices = 0;
    for (int64_t group = 0; group < padded; group += kSparseGroup) {
      const auto places = ranked(&distances[group], kept);
      result.exact &= std::all_of(places.begin() + kept, places.end(),
                                  [&](int64_t at) { return distances[group + at] == 0; });
      for (const int64_t at : std::span(places).first(kept)) {
        indices |= at << (2 * std::ssize(values) / size);
        values.insert(values.end(), &codes[(group + at) * size],
                      &codes[(group + at) * size] + size);
      }
      if (std::ssize(values) < kValues * size) continue;
      if (is_packable(format.type)) values = pack_rows(values, kValues);
      values.push_back(std::exchange(indices, 0));
      result.blocks.insert(result.blocks.end(), values.begin(), values.end());
      values.clear();
    }
  }
  return result;
}

Bytes expand_rows(SparseFormat format, ByteView blocks, int64_t depth, const ZeroOfRow& zero,
                  int64_t skipped) {
  const int64_t size = size_of(format.type);
  const int64_t kept = kept_of_four(format.pattern);
  const int64_t padded = round_up(skipped + depth, format.channels());
  Bytes dense;
  Bytes unpacked;
  for (int64_t row = 0; !blocks.empty(); ++row) {
    Bytes codes = row_of_zeros(format.type, zero(row), padded);
    for (int64_t first = 0; first < padded; first += format.channels()) {
      ByteView values = blocks.first(format.bytes() - 1);
      const uint8_t indices = blocks[values.size()];
      blocks = blocks.subspan(format.bytes());
      if (is_packable(format.type)) values = unpacked = unpack_rows(format.type, values, kValues);
      for (int64_t i = 0; i < kValues; ++i) {
        const int64_t channel = first + i / kept * kSparseGroup + (indices >> (2 * i) & 3);
        std::copy_n(&values[i * size], size, &codes[channel * size]);
      }
    }
    dense.insert(dense.end(), &codes[skipped * size], &codes[skipped * size] + depth * size);
  }
  return dense;
}

}  // namespace tilesim
