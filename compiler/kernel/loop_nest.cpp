#include "compiler/kernel/loop_nest.h"

#include <numeric>

namespace tilesim {

int64_t AffineIndex::at(const Dims& position) const {
  int64_t sum = offset;
  for (const auto& [loop, factor] : terms) sum += position[loop] * factor;
  return sum;
}

int64_t AffineIndex::span(const Dims& size) const {
  int64_t positions = 1;
  for (const auto& [loop, factor] : terms) positions += (size[loop] - 1) * factor;
  return positions;
}

int64_t AffineIndex::elements(const Dims& size) const {
  const int64_t positions = span(size);
  if (divisor == 1) return positions;
  const int64_t latest_start = divisor - std::gcd(positions, divisor);
  return ceil_div(latest_start + positions, divisor);
}

AffineIndex window_index(const Slide& slide, size_t output_loop, size_t tap_loop) {
  return {{{output_loop, slide.step}, {tap_loop, slide.dilation}}, -slide.pad, true};
}

bool KernelOperand::follows(size_t loop) const {
  return std::ranges::any_of(map, [&](const AffineIndex& index) {
    return std::ranges::count(index.terms, loop, &AffineIndex::Term::loop) > 0;
  });
}

int64_t KernelOperand::bytes_touched(const Dims& size) const {
  int64_t bytes = size_of(view.type);
  for (size_t axis = 0; axis < map.size(); ++axis) {
    const AffineIndex& index = map[axis];
    if (view.strides[axis] == 0) continue;
    int64_t positions = view.shape[axis];
    if (!index.terms.empty()) {
      int64_t pairs = 1;  // fewer than the span if a window leaves gaps
      for (const AffineIndex::Term term : index.terms) pairs *= size[term.loop];
      const int64_t span = index.elements(size) + std::min<int64_t>(index.offset, 0);
      positions = std::min({positions, pairs, std::max<int64_t>(span, 0)});
    }
    bytes *= positions;
  }
  return bytes;
}

KernelOperand identity_operand(std::string_view name, const BufferView& view) {
  KernelOperand operand{name, view, std::vector<AffineIndex>(view.rank())};
  for (size_t axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis] == 0 && view.shape[axis] > 1) {
      operand.view.shape[axis] = 1;
    } else {
      operand.map[axis].terms = {{axis}};
    }
  }
  return operand;
}

size_t LoopNest::add_input(KernelOperand operand) {
  inputs.push_back(std::move(operand));
  return inputs.size() - 1;
}

size_t LoopNest::add_local(LocalBuffer local) {
  locals.push_back(local);
  return locals.size() - 1;
}

}  // namespace tilesim
