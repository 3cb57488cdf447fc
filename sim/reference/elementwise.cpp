#include "sim/reference/evaluation.h"

namespace tilesim::reference {
namespace {

/// The first output, from a function of its position and those of the two inputs.
template <class Function>
Results each_pair(const Evaluation& op, Function function) {
  const std::vector<size_t> a = broadcast_positions(op.input(0).type.shape, op.output.shape);
  const std::vector<size_t> b = broadcast_positions(op.input(1).type.shape, op.output.shape);
  return op.each([&](size_t i) { return function(i, a[i], b[i]); });
}

/// For inputs and an output that do not all have one scale.
template <class Operation>
Results plain_binary(const Evaluation& op, Operation operation) {
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  return each_pair(op, [&](size_t i, size_t j, size_t k) {
    return a.is_plain_integer() ? op.from_plain_integer(operation(a.stored[j], b.stored[k]))
                                : op.from_float(operation(a.real(j), b.real(k)), i);
  });
}

/// Each input is rounded to a common scale, `unit` / 2^widen, and their sum is rounded again.
Results add_codes(const Evaluation& op, bool subtracts) {
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  const Real step = op.output.quantization.scale();
  const Real coarser = std::max(a.scale(), b.scale());
  const int64_t widest = std::max(size_of(a.type.element), size_of(b.type.element));
  const int exponent = std::ilogb(coarser / step) + 2;
  const Real unit = op.tflite ? 2 * coarser : std::ldexp(step, exponent);
  const int widen_in_onnx = widest == 1 && exponent <= 4 ? 20 : widest > 2 ? 30 : 44;
  const Real widening = std::ldexp(1.0L, !op.tflite ? widen_in_onnx : widest == 1 ? 20 : 15);

  const Factor from_a = op.factor(a.scale() / unit);
  const Factor from_b = op.factor(b.scale() / unit);
  const Factor to_output = op.factor(unit / widening / step);
  return each_pair(op, [&](size_t /*i*/, size_t j, size_t k) {
    const Expected x = rescaled(Expected::exactly(a.centred(j) * widening), from_a, op.rounding());
    const Expected y = rescaled(Expected::exactly(b.centred(k) * widening), from_b, op.rounding());
    return op.from_integer(x + (subtracts ? -y : y), to_output, op.rounding());
  });
}

}  // namespace

Results absolute(const Evaluation& op) {
  const Operand& x = op.input(0);
  if (op.all_per_tensor()) {
    const Factor factor = op.elementwise_factor(x.scale());
    return op.each([&](size_t i) {
      return op.from_integer(Expected::exactly(std::fabs(x.centred(i))), factor, op.rounding());
    });
  }
  return op.each([&](size_t i) {
    const auto [value, error] = x.real(i);
    return x.is_plain_integer() ? op.from_plain_integer(std::fabs(value))
                                : op.from_float({std::fabs(value), error}, i);
  });
}

Results sign(const Evaluation& op) {
  const Operand& x = op.input(0);
  return op.each([&](size_t i) {
    const Real value = x.centred(i);
    const Real result = value > 0 ? 1 : value < 0 ? -1 : value;
    return is_float(x.type.element) ? op.from_float({result}, i) : Expected::exactly(result);
  });
}

Results add(const Evaluation& op) {
  return op.all_per_tensor() ? add_codes(op, false) : plain_binary(op, std::plus());
}

Results subtract(const Evaluation& op) {
  return op.all_per_tensor() ? add_codes(op, true) : plain_binary(op, std::minus());
}

Results multiply(const Evaluation& op) {
  if (!op.all_per_tensor()) return plain_binary(op, std::multiplies());
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  const Factor factor = op.elementwise_factor(a.scale(), b.scale());
  return each_pair(op, [&](size_t /*i*/, size_t j, size_t k) {
    return op.from_integer(Expected::exactly(a.centred(j) * b.centred(k)), factor, op.rounding());
  });
}

Results prelu(const Evaluation& op) {
  const Operand& x = op.input(0);
  const Operand& slopes = op.input(1);
  if (!op.all_per_tensor()) {
    return each_pair(op, [&](size_t i, size_t j, size_t k) {
      return op.from_float(x.centred(j) < 0 ? x.real(j) * slopes.real(k) : x.real(j), i);
    });
  }
  const Factor plain = op.elementwise_factor(x.scale());
  const Factor sloped = op.elementwise_factor(x.scale(), slopes.scale());
  return each_pair(op, [&](size_t /*i*/, size_t j, size_t k) {
    const Real value = x.centred(j);
    return op.from_integer(Expected::exactly(value < 0 ? value * slopes.centred(k) : value),
                           value < 0 ? sloped : plain, op.rounding());
  });
}

}  // namespace tilesim::reference
