#include "sim/verify/reference/integer_functions.h"

#include "sim/verify/reference/curves.h"

namespace tilesim::reference {
namespace {

/// 2^15 tanh(rate x). The argument is rounded to steps of 1 / 12288, by a factor that is cut to 15
/// bits unless the scale is taken for a power of two from 2^-12 to 2^`largest_exact`.
///
/// The table has a step of 1/48, and |tanh''| <= 0.77, so a chord errs by up to 1.37. Moving the
/// entries halves that, to 0.73 where the curvature changes, and their rounding adds 0.5.
std::function<Expected(Real)> swing_of(const Evaluation& op, Real rate, int largest_exact) {
  constexpr Real kSteps = 12288;
  const Real scale = op.input(0).scale();
  const std::optional<int> power = power_of_two(op.input(0).scale());
  Expected factor = Expected::exactly(scale * kSteps);
  if (power && *power >= -12 && *power <= largest_exact) {
    factor.low = factor.high = std::ldexp(kSteps, *power);
  } else {
    const int shift = std::clamp(std::ilogb(INT16_MAX / factor.ideal), 0, 31);
    factor.low = factor.high = std::ldexp(std::floor(std::ldexp(factor.ideal, shift)), -shift);
  }
  return [=](Real code) {
    const auto curve = [&](Real steps) { return 0x1p15L * std::tanh(rate * steps / kSteps); };
    return widened(rising(curve, nearest_whole(factor * code)), 1.25L);
  };
}

}  // namespace

void interpolated_words(const Evaluation& op, const std::function<Real(Real)>& function) {
  const Operand& x = op.input(0);
  const auto in_steps = [&](Real code) {
    return function(code * x.scale()) / op.output.quantization.scale();
  };
  const Interpolation table(in_steps, kRounding);
  op.each([&](size_t i) {
    return op.from_code(table.over(Expected::exactly(x.stored[i]), in_steps(x.stored[i])));
  });
}

/// logistic(x) = (1 + tanh(x / 2)) / 2
void logistic_of_words(const Evaluation& op) {
  const auto swing = swing_of(op, 0.5L, -12);
  op.each([&](size_t i) {
    return op.from_code(rounded((swing(op.input(0).stored[i]) + 0x1p15L) * 0.5L, Rounding::away));
  });
}

void tanh_of_words(const Evaluation& op) {
  const auto swing = swing_of(op, 1, -11);
  op.each([&](size_t i) {
    return op.from_code(rounded(swing(op.input(0).stored[i]), Rounding::away));
  });
}

/// The exponential errs by 3e-7 of itself, and the argument and the reciprocal by far less. That is
/// under 2^-13 of a step. Where the argument could pass 15, the result is an end of the range.
void fixed_point_sigmoid(const Evaluation& op, Real (*curve)(Real)) {
  const Operand& x = op.input(0);
  const Real radius = std::floor(std::ldexp(15.0L, -1 - std::ilogb(x.scale())));
  op.each_distinct([&](size_t i) {
    const Real ideal = curve(x.centred(i) * x.scale());
    const Real end = x.centred(i) > 0 ? kRealInfinity : -kRealInfinity;
    if (std::fabs(x.centred(i)) >= radius) return op.from_steps({ideal, end, end});
    return op.from_steps(op.shifted(widened(Expected::exactly(ideal), 0x1p-13L)));
  });
}

/// The inverse root of the steps is rounded to 20 fraction bits, and then rescaled.
void fixed_point_rsqrt(const Evaluation& op) {
  const Operand& x = op.input(0);
  const float step = op.output.quantization.scale();
  const Real real = 1 / (std::sqrt(Real{x.scale()}) * step);
  const Factor coarse = op.rules.float32_factors
                            ? op.factor(real, 1.0 / (std::sqrt(x.scale()) * step))
                            : op.factor(real);
  const Factor factor{coarse.real * 0x1p-20L, coarse.held * 0x1p-20L, coarse.shift + 20};
  op.each_distinct([&](size_t i) {
    if (x.centred(i) <= 0) return op.from_steps(Expected::exactly(kRealInfinity));
    const Expected root = Expected::exactly(0x1p20L / std::sqrt(x.centred(i)));
    return op.from_integer(widened(root, 0.5L, kInverseRootError), factor, op.rounding());
  });
}

/// In 16 bits, on the steps times 128. Both factors have 15 bits. The gate's three roundings come
/// to 2 units of 2^-15. The scaled input is rounded and the product truncated, which is 1.5 units
/// of the power of two above the output's factor.
void hard_swish_of_bytes(const Evaluation& op) {
  const Operand& x = op.input(0);
  const Factor to_output = op.function_factor(x.scale() / 128, 1, op.output.quantization.scale());
  const Factor to_gate = op.function_factor(x.scale(), 1, 3);
  const Real unit = std::ldexp(1.0L, 31 - to_output.shift);
  const auto times = [](Real value, const Factor& factor) {
    return widened({value * factor.real, value * factor.held, value * factor.held}, 0, 0x1p-15L);
  };
  op.each_distinct([&](size_t i) {
    const Expected third = clamped(times(x.centred(i), to_gate), -1, 1);
    const Expected gate = widened((third + 1) * 0.5L, 0x1p-14L);
    const Expected steps = widened(gate * times(x.centred(i) * 128, to_output), 1.5L * unit);
    return op.from_steps(rounded(steps, Rounding::away));
  });
}

void leaky_relu_of_codes(const Evaluation& op) {
  const Operand& x = op.input(0);
  const float alpha = op.attributes<AlphaAttributes>().alpha;
  const Factor plain = op.elementwise_factor(x.scale());
  const Factor sloped = op.elementwise_factor(x.scale(), std::fabs(alpha));
  op.each_distinct([&](size_t i) {
    const Real value = x.centred(i);
    return op.from_integer(Expected::exactly(value < 0 && alpha < 0 ? -value : value),
                           value < 0 ? sloped : plain, op.rounding());
  });
}

}  // namespace tilesim::reference
