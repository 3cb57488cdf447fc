// Changes of encoding, and fake quantization.

#include "sim/verify/reference/recoding.h"

namespace tilesim::reference {
namespace {

/// Where the scales and zero points are part of the types.
void recoded(const Evaluation& op) {
  const Operand& x = op.input(0);
  if (x.type == op.output) return op.each([&](size_t i) { return Expected::exactly(x.stored[i]); });
  const Recoding recoding(op, x);
  op.each_distinct([&](size_t i) { return recoding.converted(i, i); });
}

/// Calls `function` with an element's position, scale and zero point, where those are inputs.
template <class Function>
void each_with_parameters(const Evaluation& op, QuantizeAttributes layout, Function function) {
  const Dims& shape = op.input(0).type.shape;
  const Operand& scales = op.input(1);
  const auto parameter_of = [&](int64_t i) -> int64_t {
    if (scales.stored.size() == 1) return 0;
    const size_t axis = axis_in(shape, layout.axis);
    const int64_t inner = pitch_of(shape, axis);
    const int64_t position = i / inner % shape[axis];
    if (layout.block_size == 0) return position;
    const int64_t blocks_before = i / inner / shape[axis] * scales.type.shape[axis];
    return (blocks_before + position / layout.block_size) * inner + i % inner;
  };
  op.each([&](size_t i) {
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

}  // namespace

void evaluate_quantize(const Evaluation& op) {
  if (!op.has_input(1)) return recoded(op);
  const DataType type = op.input(0).type.element;
  const DataType precision = type == op.input(1).type.element ? type : DataType::float32;
  each_with_parameters(op, op.attributes<QuantizeAttributes>(),
                       [&](size_t i, Real scale, Real zero) {
                         Float steps = op.input(0).real(i) / Float{scale};
                         if (precision != DataType::float32) steps = steps.rounded(precision);
                         if (!is_float(op.output.element)) return op.quantized(steps, zero);
                         return op.from_float(zero == 0 ? steps : steps + Float{zero}, i);
                       });
}

void evaluate_dequantize(const Evaluation& op) {
  if (!op.has_input(1)) return recoded(op);
  each_with_parameters(
      op, op.attributes<QuantizeAttributes>(), [&](size_t i, Real scale, Real zero) {
        return op.from_float(Float{op.input(0).stored[i] - zero}.rounded() * Float{scale}, i);
      });
}

/// The real function is itself a staircase. Only where the float32 quotient may cross the edge of
/// a step is the neighbouring level admitted, with its mask.
void evaluate_fake_quantize(const Evaluation& op) {
  const auto [axis, levels] = op.attributes<FakeQuantizeAttributes>();
  const Expected least = Expected::exactly(levels.min);
  const Expected most = Expected::exactly(levels.max);
  each_with_parameters(op, {axis}, [&](size_t i, Real scale, Real zero) {
    const Expected quotient = (op.input(0).real(i) / Float{scale}).range();
    const auto level_of = [&](Real x) { return whole_number(x, op.rounding()) + zero; };
    const Expected level{level_of(quotient.ideal), level_of(quotient.low), level_of(quotient.high)};
    const Expected kept = clamped(level, least, most);
    const bool surely = level.low >= least.low && level.high <= most.low;
    const bool possibly = level.high >= least.low && level.low <= most.low;
    op.put(i, {kept.saturated ? 0.0L : 1.0L, surely ? 1.0L : 0.0L, possibly ? 1.0L : 0.0L}, 1);

    Expected result =
        op.from_float(Float{kept.ideal - zero, kept.bound()}.rounded() * Float{scale}, i);
    result.saturated = kept.saturated;
    return result;
  });
}

}  // namespace tilesim::reference
