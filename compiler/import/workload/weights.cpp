#include "compiler/import/workload/weights.h"

#include "isa/base/error.h"
#include "isa/base/interrupt.h"
#include "isa/base/units.h"
#include "isa/layout/tile.h"
#include "isa/types/elements.h"

namespace tilesim::workload {

const Weights::Matrix& Weights::get(const Request& request, const WeightFormat& format) {
  const std::pair key(request.name, format.name);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  return known_[key] = convert(request, format);
}

Weights::Matrix Weights::convert(const Request& request, const WeightFormat& format) const {
  const std::string place = fmt::format("tensor '{}'", request.name);
  with_context(place, [&] { checked_shape(request.shape, format.element, kMaxWeightBytes); });
  const int64_t rows = request.shape[request.transposed ? 1 : 0];
  const int64_t depth = request.shape.product() / rows;
  const int64_t row_bytes = ceil_div(depth * bits_of(format.element), 8);
  if (files_.files().empty()) {
    const int64_t blocks = format.scale ? rows * ceil_div(depth, format.block_for(depth)) : 0;
    return {{nullptr, absent_bytes(rows * row_bytes)},
            {nullptr, absent_bytes(blocks * size_of(format.scale.value_or(format.element)))},
            {nullptr, absent_bytes(format.has_zeros() ? blocks : 0)}};
  }
  const auto [element, bytes] = files_.find(request.name, request.shape);
  if (element == format.element && !request.transposed) return {bytes};
  const Tile all = request.transposed
                       ? Tile::dense(Space::memory, {}, element, {depth, rows}).permuted({1, 0})
                       : Tile::dense(Space::memory, {}, element, {rows, depth});
  QuantizedRows converted;
  converted.codes.reserve(rows * row_bytes);
  for (int64_t row = 0; row < rows; ++row) {
    leave_if_interrupted();
    const std::vector<float> weights = decode_floats(element, gather(all.slice(0, row, 1), bytes));
    if (format.scale) {
      with_context(place, [&] { quantize_row(format, weights, converted); });
    } else {
      converted.codes.resize((row + 1) * row_bytes);
      encode_floats(format.element, weights, ByteSpan(converted.codes).last(row_bytes));
    }
  }
  return {std::move(converted.codes), std::move(converted.scales), std::move(converted.zeros)};
}

}  // namespace tilesim::workload
