#include "compiler/kernel/sweep.h"

#include <numeric>

namespace tilesim {

std::optional<Sweep> sweep_of(const KernelOperand& operand, size_t loop, const Dims& extents,
                              int64_t buffer_bytes) {
  const BufferView& view = operand.view;
  const auto index = std::ranges::find_if(operand.map, [&](const AffineIndex& one) {
    return std::ranges::count(one.terms, loop, &AffineIndex::Term::loop) > 0;
  });
  if (index == operand.map.end()) return std::nullopt;
  const size_t own = index - operand.map.begin();
  const int64_t stride = view.strides[own];
  int64_t span = buffer_bytes;
  int64_t period = buffer_bytes;
  int64_t inner = size_of(view.type);
  for (size_t axis = 0; axis < view.rank(); ++axis) {
    const int64_t other = view.strides[axis];
    if (axis == own || view.shape[axis] == 1) continue;
    if (other < 0) return std::nullopt;
    if (other <= stride) {
      inner += (view.shape[axis] - 1) * other;
    } else {
      span = std::min(span, other);
      period = std::gcd(period, other);
    }
  }
  const int64_t start = view.offset % span;
  if (stride <= 0 || period != span || start + (view.shape[own] - 1) * stride + inner > span) {
    return std::nullopt;
  }
  Dims one_position = extents;
  one_position[loop] = 1;
  return Sweep{span, start + index->offset * stride,
               std::ranges::find(index->terms, loop, &AffineIndex::Term::loop)->factor * stride,
               (index->span(one_position) - 1) * stride + inner};
}

}  // namespace tilesim
