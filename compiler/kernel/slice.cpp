#include "compiler/kernel/slice.h"

namespace tilesim {
namespace {

int64_t factor_of(const AffineIndex& index, size_t loop) {
  const auto term = std::ranges::find(index.terms, loop, &AffineIndex::Term::loop);
  return term != index.terms.end() ? term->factor : 0;
}

/// The positions of an axis that the range touches.
struct AxisRange {
  /// It may lie in the padding, unlike the other two.
  int64_t first;
  int64_t begin;
  int64_t end;
};

AxisRange touched_by(LoopRange range, const AffineIndex& index, Dims extents, int64_t size) {
  extents[range.loop] = range.end - range.begin;
  const int64_t first = index.offset + range.begin * factor_of(index, range.loop);
  const int64_t begin = std::clamp<int64_t>(first, 0, size);
  return {first, begin, std::clamp(first + index.span(extents), begin, size)};
}

/// Both kinds of body that have a window also keep the geometry of its two axes.
void move_window(KernelBody& body, LoopRange range, AxisRange rows) {
  static_assert(int{WindowBody::kRow} == int{ContractionBody::kRow});
  const size_t axis = range.loop - WindowBody::kRow;
  auto* pool = std::get_if<WindowBody>(&body);
  Slide& slide = (pool != nullptr ? pool->window : std::get<ContractionBody>(body).window).at(axis);
  slide.input = rows.end - rows.begin;
  slide.output = range.end - range.begin;
  slide.pad = rows.begin - rows.first;
  if (pool != nullptr && pool->padding_end) pool->padding_end->at(axis) -= rows.begin;
}

}  // namespace

bool can_slice(const Kernel& kernel, LoopRange range) {
  const LoopNest& nest = kernel.nest;
  // Of equal indices the last one wins, so an indexed store keeps its order.
  const auto is_shared = [&](const KernelOperand& output) {
    return output.direct || !output.follows(range.loop);
  };
  if (range.begin >= range.end || std::ranges::any_of(nest.outputs, is_shared)) return false;
  // The code takes the number of filters for the distance between two groups.
  if (std::holds_alternative<ContractionBody>(kernel.body) &&
      range.loop == ContractionBody::kFilter && nest.extents[ContractionBody::kGroup] > 1) {
    return false;
  }
  for (const KernelOperand& input : nest.inputs) {
    for (size_t axis = 0; axis < input.map.size(); ++axis) {
      if (factor_of(input.map[axis], range.loop) == 0) continue;
      const auto [first, begin, end] =
          touched_by(range, input.map[axis], nest.extents, input.view.shape[axis]);
      if (begin == end || input.map[axis].divisor > 1) return false;
    }
  }
  return true;
}

Kernel sliced(Kernel kernel, LoopRange range) {
  LoopNest& nest = kernel.nest;
  for (size_t i = 0; i < nest.operands(); ++i) {
    KernelOperand& operand = nest.operand(i);
    for (size_t axis = 0; axis < operand.map.size(); ++axis) {
      AffineIndex& index = operand.map[axis];
      if (factor_of(index, range.loop) == 0) continue;
      const AxisRange part = touched_by(range, index, nest.extents, operand.view.shape[axis]);
      operand.view = operand.view.slice(axis, part.begin, part.end - part.begin);
      index.offset = part.first - part.begin;
      if (index.padded) move_window(kernel.body, range, part);
    }
  }
  nest.extents[range.loop] = range.end - range.begin;
  return kernel;
}

}  // namespace tilesim
