// Operators that keep the real values: changes of encoding, and moves.

#include <numeric>

#include "compiler/graph/shapes.h"
#include "sim/reference/evaluation.h"

namespace tilesim::reference {
namespace {

/// Element `from` of the input as element `to` of the output.
Expected recoded(const Evaluation& op, size_t from, size_t to) {
  const Operand& x = op.input(0);
  const Quantization& target = op.output.quantization;
  if (x.type.element == op.output.element && x.type.quantization == target) {
    return Expected::exactly(x.stored[from]);
  }
  if (!x.type.quantization.per_tensor() || !target.per_tensor()) {
    return op.from_float(x.real(from), to);
  }
  return op.from_integer(Expected::exactly(x.centred(from)),
                         op.factor(Real{x.scale()} / target.scale()), op.rounding());
}

/// Calls `function` with an element's position, scale and zero point, where those are inputs.
template <class Function>
Results each_with_parameters(const Evaluation& op, Function function) {
  const Dims& shape = op.input(0).type.shape;
  const Operand& scales = op.input(1);
  const auto parameter_of = [&](int64_t i) -> int64_t {
    if (scales.stored.size() == 1) return 0;
    const size_t axis = checked_axis(op.attributes.axis, shape);
    const int64_t inner = shape.part(axis + 1, shape.size()).product();
    const int64_t position = i / inner % shape[axis];
    if (op.attributes.block_size == 0) return position;
    const int64_t blocks_before = i / inner / shape[axis] * scales.type.shape[axis];
    return (blocks_before + position / op.attributes.block_size) * inner + i % inner;
  };
  return op.each([&](size_t i) {
    const int64_t at = parameter_of(static_cast<int64_t>(i));
    return function(i, scales.stored[at], op.has_input(2) ? op.input(2).stored[at] : 0);
  });
}

Real whole_number(Real x, Rounding rounding) {
  switch (rounding) {
    case Rounding::even: return std::rint(x);
    case Rounding::up: return std::floor(x + 0.5L);
    case Rounding::floor: return std::floor(x);
    case Rounding::trunc: return std::trunc(x);
    default: return std::round(x);
  }
}

/// The positions that entry `i` of a strided slice takes of an axis.
std::vector<int64_t> taken(const Evaluation& op, size_t i, int64_t size) {
  const auto has = [&](int32_t mask) { return ((mask >> i) & 1) != 0; };
  const Real step = op.input(3).stored[i];
  const Real before = step > 0 ? 0 : -1;
  const auto bound = [&](size_t input, bool ignored, Real otherwise) {
    const Real given = ignored ? otherwise : op.input(input).stored[i];
    return std::clamp(given < 0 ? given + size : given, before, before + size);
  };
  const SliceMasks& masks = op.attributes.masks;
  const Real begin = bound(1, has(masks.begin), -step * kRealInfinity);
  const Real end = bound(2, has(masks.end), step * kRealInfinity);
  if (has(masks.shrink)) return {static_cast<int64_t>(begin)};
  std::vector<int64_t> positions;
  while ((end - begin) / step > positions.size()) {
    positions.push_back(static_cast<int64_t>(begin + step * positions.size()));
  }
  return positions;
}

}  // namespace

Results quantize(const Evaluation& op) {
  if (!op.has_input(1)) return op.each([&](size_t i) { return recoded(op, i, i); });
  return each_with_parameters(op, [&](size_t i, Real scale, Real zero) {
    return op.quantized(op.input(0).real(i), scale, zero);
  });
}

Results dequantize(const Evaluation& op) {
  if (!op.has_input(1)) return op.each([&](size_t i) { return recoded(op, i, i); });
  return each_with_parameters(op, [&](size_t i, Real scale, Real zero) {
    return op.from_float(Float{op.input(0).stored[i] - zero}.rounded() * Float{scale}, i);
  });
}

/// The real function is itself a staircase. Only where the float32 quotient may cross the edge of
/// a step is the neighbouring level admitted, with its mask.
Results fake_quantize(const Evaluation& op) {
  const Expected least = Expected::exactly(op.attributes.levels.min);
  const Expected most = Expected::exactly(op.attributes.levels.max);
  Expectation mask;
  Results results = each_with_parameters(op, [&](size_t i, Real scale, Real zero) {
    const Expected quotient = (op.input(0).real(i) / Float{scale}).range();
    const auto level_of = [&](Real x) { return whole_number(x, op.rounding()) + zero; };
    const Expected level{level_of(quotient.ideal), level_of(quotient.low), level_of(quotient.high)};
    const Expected kept = clamped(level, least, most);
    const bool surely = level.low >= least.low && level.high <= most.low;
    const bool possibly = level.high >= least.low && level.low <= most.low;
    mask.push_back({kept.saturated ? 0.0L : 1.0L, surely ? 1.0L : 0.0L, possibly ? 1.0L : 0.0L});

    Expected result =
        op.from_float(Float{kept.ideal - zero, kept.bound()}.rounded() * Float{scale}, i);
    result.saturated = kept.saturated;
    return result;
  });
  results.push_back(std::move(mask));
  return results;
}

Results strided_slice(const Evaluation& op) {
  const Operand& x = op.input(0);
  const Dims& shape = x.type.shape;
  const SliceMasks& masks = op.attributes.masks;
  const auto has = [](int32_t mask, size_t i) { return ((mask >> i) & 1) != 0; };

  // The entry for each axis. Those after an ellipsis count from the last axis.
  std::vector<std::optional<size_t>> entries;
  std::optional<size_t> gap;
  for (size_t i = 0; i < op.input(1).stored.size(); ++i) {
    if (has(masks.ellipsis, i)) gap = entries.size();
    if (!has(masks.ellipsis | masks.new_axis, i)) entries.emplace_back(i);
  }
  entries.insert(entries.begin() + gap.value_or(entries.size()), shape.size() - entries.size(),
                 std::nullopt);

  std::vector<size_t> sources = {0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<int64_t> positions(shape[axis]);
    std::iota(positions.begin(), positions.end(), 0);
    if (entries[axis]) positions = taken(op, *entries[axis], shape[axis]);
    for (const size_t outer : std::exchange(sources, {})) {
      for (const int64_t position : positions) sources.push_back(outer * shape[axis] + position);
    }
  }
  // TFLite moves the codes, whatever the scales say.
  return op.each([&](size_t i) {
    return op.tflite ? Expected::exactly(x.stored[sources[i]]) : recoded(op, sources[i], i);
  });
}

}  // namespace tilesim::reference
