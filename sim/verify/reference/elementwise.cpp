#include "sim/verify/reference/evaluation.h"

namespace tilesim::reference {
namespace {

/// For inputs and an output that do not all have one scale.
template <class Operation>
void plain_binary(const Evaluation& op, Operation operation) {
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  op.each_pair([&](size_t i, size_t j, size_t k) {
    return a.is_plain_integer() ? op.from_plain_integer(operation(exact_integer(a.stored[j]),
                                                                  exact_integer(b.stored[k])))
                                : op.from_finite_float(operation(a.real(j), b.real(k)), i);
  });
}

/// TFLite's older int16 kernel applies if the scales are powers of two, and the output has the
/// larger input's. These are then the inputs' factors.
std::optional<std::array<Factor, 2>> shifts_of(const Evaluation& op) {
  if (!op.attributes<AddAttributes>().shifts_only || op.output.element != DataType::int16)
    return std::nullopt;
  const auto exponent = [](const TensorType& type) {
    return zero_at(type, 0) == 0 ? power_of_two(type.quantization.scale()) : std::nullopt;
  };
  const std::optional<int> a = exponent(op.input(0).type);
  const std::optional<int> b = exponent(op.input(1).type);
  if (!a || !b || exponent(op.output) != std::max(*a, *b)) return std::nullopt;
  const auto factor = [&](size_t i, int shift) {
    return Factor{Real{op.input(i).scale()} / op.output.quantization.scale(),
                  std::ldexp(1.0L, -shift), shift};
  };
  return std::array{factor(0, std::max(*b - *a, 0)), factor(1, std::max(*a - *b, 0))};
}

void add_shifted(const Evaluation& op, const std::array<Factor, 2>& shifts, bool subtracts) {
  const auto term = [&](size_t input, size_t i) {
    const Expected code = Expected::exactly(op.input(input).stored[i]);
    return whole(rescaled(code, shifts.at(input), op.rounding(Rounding::away)));
  };
  op.each_pair([&](size_t /*i*/, size_t j, size_t k) {
    return op.from_steps(term(0, j) + (subtracts ? -term(1, k) : term(1, k)));
  });
}

/// Each input is rounded to a common scale, `unit` / 2^widen, and their sum is rounded again.
void add_codes(const Evaluation& op, bool subtracts) {
  if (const auto shifts = shifts_of(op)) return add_shifted(op, *shifts, subtracts);
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  const Real step = op.output.quantization.scale();
  const Real coarser = std::max(a.scale(), b.scale());
  const int64_t widest = std::max(size_of(a.type.element), size_of(b.type.element));
  const int exponent = std::ilogb(coarser / step) + 2;
  const bool of_inputs = op.dialect.common_scale == CommonScale::of_inputs;
  const Real unit = of_inputs ? 2 * coarser : std::ldexp(step, exponent);
  const int below_output = widest == 1 && exponent <= 4 ? 20 : widest > 2 ? 30 : 44;
  const int below_inputs = widest == 1 ? 20 : 15;
  const Real widening = std::ldexp(1.0L, of_inputs ? below_inputs : below_output);

  const Factor from_a = op.factor(a.scale() / unit);
  const Factor from_b = op.factor(b.scale() / unit);
  const Factor to_output = op.factor(unit / widening / step);
  op.each_pair([&](size_t /*i*/, size_t j, size_t k) {
    const Expected x = rescaled(Expected::exactly(a.centred(j) * widening), from_a, op.rounding());
    const Expected y = rescaled(Expected::exactly(b.centred(k) * widening), from_b, op.rounding());
    return op.from_integer(x + (subtracts ? -y : y), to_output, op.rounding());
  });
}

/// `pick` is `larger` or `smaller`. Where NaN never displaces, the result is the second of two
/// floats if either is NaN.
template <class Pick>
void extreme(const Evaluation& op, Pick pick) {
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  if (op.dialect.ignores_scales || a.is_plain_integer()) {
    return op.each_pair([&](size_t /*i*/, size_t j, size_t k) {
      if (op.dialect.nan == NanRule::never_displaces && std::isnan(a.stored[j]))
        return Expected::exactly(b.stored[k]);
      return Expected::exactly(pick(Float{a.stored[j]}, Float{b.stored[k]}).value);
    });
  }
  if (!op.all_per_tensor()) {
    return op.each_pair(
        [&](size_t i, size_t j, size_t k) { return op.from_float(pick(a.real(j), b.real(k)), i); });
  }
  const Factor from_a = op.elementwise_factor(a.scale());
  const Factor from_b = op.elementwise_factor(b.scale());
  op.each_pair([&](size_t /*i*/, size_t j, size_t k) {
    return op.from_steps(pick(rescaled(Expected::exactly(a.centred(j)), from_a, op.rounding()),
                              rescaled(Expected::exactly(b.centred(k)), from_b, op.rounding())));
  });
}

/// TFLite rounds both inputs to 2^-7 of twice the coarser scale.
void squared_difference_of_codes(const Evaluation& op) {
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  const Real unit = 2.0L * std::max(a.scale(), b.scale());
  const Factor from_a = op.factor(a.scale() / unit);
  const Factor from_b = op.factor(b.scale() / unit);
  const Factor to_output = op.factor(unit * unit * 0x1p-14L / op.output.quantization.scale());
  const auto fine = [&](Real steps, const Factor& factor) {
    return whole(rescaled(Expected::exactly(steps * 128), factor, op.rounding()));
  };
  op.each_pair([&](size_t /*i*/, size_t j, size_t k) {
    const Expected difference = fine(a.centred(j), from_a) - fine(b.centred(k), from_b);
    return op.from_integer(larger(difference * difference, {}), to_output, op.rounding());
  });
}

}  // namespace

void evaluate_abs(const Evaluation& op) {
  const Operand& x = op.input(0);
  if (op.all_per_tensor()) {
    const Factor factor = op.elementwise_factor(x.scale());
    return op.each([&](size_t i) {
      return op.from_integer(Expected::exactly(std::fabs(x.centred(i))), factor, op.rounding());
    });
  }
  op.each([&](size_t i) {
    const auto [value, error] = x.real(i);
    return x.is_plain_integer() ? op.from_plain_integer(exact_integer(value) * (value < 0 ? -1 : 1))
                                : op.from_float({std::fabs(value), error}, i);
  });
}

void evaluate_sign(const Evaluation& op) {
  const Operand& x = op.input(0);
  op.each([&](size_t i) {
    const Real value = x.centred(i);
    const Real result = value > 0 ? 1 : value < 0 ? -1 : value;
    return is_float(x.type.element) ? op.from_float({result}, i) : Expected::exactly(result);
  });
}

void evaluate_add(const Evaluation& op) {
  op.all_per_tensor() ? add_codes(op, false) : plain_binary(op, std::plus());
}

void evaluate_sub(const Evaluation& op) {
  op.all_per_tensor() ? add_codes(op, true) : plain_binary(op, std::minus());
}

void evaluate_mul(const Evaluation& op) {
  if (!op.all_per_tensor()) return plain_binary(op, std::multiplies());
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  const Factor factor = op.elementwise_factor(a.scale(), b.scale());
  op.each_pair([&](size_t /*i*/, size_t j, size_t k) {
    return op.from_integer(Expected::exactly(a.centred(j) * b.centred(k)), factor, op.rounding());
  });
}

void evaluate_prelu(const Evaluation& op) {
  const Operand& x = op.input(0);
  const Operand& slopes = op.input(1);
  if (!op.all_per_tensor()) {
    return op.each_pair([&](size_t i, size_t j, size_t k) {
      return op.from_float(x.centred(j) < 0 ? x.real(j) * slopes.real(k) : x.real(j), i);
    });
  }
  const Factor plain = op.elementwise_factor(x.scale());
  const Factor sloped = op.elementwise_factor(x.scale(), slopes.scale());
  op.each_pair([&](size_t /*i*/, size_t j, size_t k) {
    const Real value = x.centred(j);
    return op.from_integer(Expected::exactly(value < 0 ? value * slopes.centred(k) : value),
                           value < 0 ? sloped : plain, op.rounding());
  });
}

/// The limits are the node's activation.
void evaluate_clamp(const Evaluation& op) {
  const Operand& x = op.input(0);
  if (op.all_per_tensor() && op.rules.relu6_keeps_codes && op.activation == Activation{0, 6}) {
    const Expected zero = Expected::exactly(zero_at(x.type, 0));
    const Expected six = rounded((Float{6} / Float{x.scale()}).range(), Rounding::away) + zero;
    return op.each([&](size_t i) { return clamped(Expected::exactly(x.stored[i]), zero, six); });
  }
  if (op.all_per_tensor()) {
    const Factor factor = op.elementwise_factor(x.scale());
    return op.each_distinct([&](size_t i) {
      return op.from_integer(Expected::exactly(x.centred(i)), factor, op.rounding());
    });
  }
  op.each([&](size_t i) {
    return x.is_plain_integer() ? op.from_plain_integer(exact_integer(x.stored[i]))
                                : op.from_float(x.real(i), i);
  });
}

void evaluate_relu(const Evaluation& op) { evaluate_clamp(op); }
void evaluate_relu6(const Evaluation& op) { evaluate_clamp(op); }
void evaluate_relu_0_to_1(const Evaluation& op) { evaluate_clamp(op); }
void evaluate_relu_n1_to_1(const Evaluation& op) { evaluate_clamp(op); }

void evaluate_maximum(const Evaluation& op) {
  extreme(op, [](const auto& a, const auto& b) { return larger(a, b); });
}

void evaluate_minimum(const Evaluation& op) {
  extreme(op, [](const auto& a, const auto& b) { return smaller(a, b); });
}

/// A plain difference wraps before it is squared.
void evaluate_squared_difference(const Evaluation& op) {
  if (op.all_per_tensor()) return squared_difference_of_codes(op);
  const Operand& a = op.input(0);
  const Operand& b = op.input(1);
  op.each_pair([&](size_t i, size_t j, size_t k) {
    if (a.is_plain_integer()) {
      const Wide difference = exact_integer(
          wrapped(exact_integer(a.stored[j]) - exact_integer(b.stored[k]), op.output.element));
      return op.from_plain_integer(difference * difference);
    }
    const Float difference = a.real(j) - b.real(k);
    return op.from_float(difference * difference, i);
  });
}

}  // namespace tilesim::reference
