#include "compiler/ops/support/fixed_point.h"

#include <bit>
#include <numbers>

namespace tilesim {
namespace {

constexpr Scale kFraction{1, 31};

Scale fraction(double real) { return {fixed(real, 31), 31}; }

/// Five Newton steps for 1 / sqrt(x / 2^29) in Q3.28, where x is in [2^27, 2^29). Divided by
/// sqrt(2), that is 2^42 / sqrt(x).
template <class Number>
Number newton_inverse_root(Number x, Number one) {
  const Number half = scaled(scaled(x, {1, 1}, Rounding::floor), {1, 1});
  Number root = one;
  for (int step = 0; step < 5; ++step) {
    const Number cube = scaled(times(times(root, root), root), {1 << 6, 0});
    const Number excess = times(half, cube);
    root = scaled(scaled(root, {fixed(1.5, 28), 31}) - excess, {1 << 3, 0});
  }
  return scaled(root, fraction(std::sqrt(0.5)));
}

}  // namespace

std::optional<int32_t> exponent_of(float scale) {
  const float logarithm = std::log(scale) * (1 / std::numbers::ln2_v<float>);
  if (std::fabs(logarithm - std::round(logarithm)) >= 1e-3F) return std::nullopt;
  return static_cast<int32_t>(std::lround(logarithm));
}

Value staged(Value x, const ConvertBlock& block, Rounding rounding, DataType result) {
  return x.expression->apply({{.opcode = Opcode::vconvert, .round = rounding}, block}, result, {x});
}

Value staged(Opcode opcode, Value a, Value b, const BinaryBlock& block, Rounding rounding,
             DataType result) {
  return a.expression->apply({{.opcode = opcode, .round = rounding}, block}, result, {a, b});
}

int64_t scaled(int64_t x, Scale scale, Rounding rounding) {
  return saturate(rescale(x, scale, rounding), kInt32Bounds);
}

Value scaled(Value x, Scale scale, Rounding rounding) { return staged(x, {0, {scale}}, rounding); }

int64_t times(int64_t a, int64_t b) { return scaled(a * b, kFraction); }
Value times(Value a, Value b) { return staged(Opcode::vmul, a, b, {.output = {kFraction}}); }

Value normalised(Value x, Value zeros) {
  return staged(Opcode::vshl, x, zeros, {.src2 = {.zero = 1}});
}

/// Three Newton steps from 48/17 - 32/17 d give 1 / d in Q2.29.
int64_t half_reciprocal(int64_t d) {
  int64_t x = times(d, fixed(-32.0 / 17, 29)) + fixed(48.0 / 17, 29);
  for (int step = 0; step < 3; ++step) x += 4 * times(x, fixed(1, 29) - times(d, x));
  return scaled(x, {2, 0});
}

Value half_reciprocal(Value d) {
  Value x = staged(d, {0, {{fixed(-32.0 / 17, 29), 31}, fixed(48.0 / 17, 29)}});
  for (int step = 0; step < 3; ++step) {
    const Value change = staged(Opcode::vmul, x, times(d, x),  // x (1 - d x)
                                {.src2 = {fixed(1, 29), {-1, 0}}, .output = {kFraction}});
    x = staged(Opcode::vadd, x, change, {.src2 = {0, {4, 0}}, .output = {{step == 2 ? 2 : 1, 0}}});
  }
  return x;
}

/// Rounded step by step as TFLite does. Whole quarters of x are factors, and the rest is a Taylor
/// series of degree 4 around -1/8.
int32_t fixed_exp(int64_t x, int fraction_bits) {
  if (x == 0) return INT32_MAX;
  const int quarter_bits = fraction_bits - 2;
  const int64_t quarters = (-x - 1) >> quarter_bits;
  const int64_t t = (((quarters << quarter_bits) + x) << (31 - fraction_bits)) + (1 << 28);
  const int64_t square = times(t, t);
  const int64_t thirds = times(
      scaled(times(square, square), {1, 2}, Rounding::away) + times(square, t), fixed(1.0 / 3, 31));
  const int64_t centre = fixed(std::exp(-0.125), 31);
  int64_t result = centre + times(centre, t + scaled(thirds + square, {1, 1}, Rounding::away));
  for (int bit = 0; (quarters >> bit) != 0; ++bit) {
    if (((quarters >> bit) & 1) != 0) {
      result = times(result, fixed(std::exp(-std::ldexp(0.25, bit)), 31));
    }
  }
  return static_cast<int32_t>(result);
}

/// x is r 2^power, where the power is an odd number of quarters and r lies within a quarter octave
/// of c = 2^(-1/4). A quotient of two cubics in r - c gives log(r / c). Sums are in Q6.25.
Value fixed_logarithm(Value x) {
  const double c = std::pow(0.5, 0.25);
  const Scale half_octave = fraction(std::sqrt(0.5));
  const auto power_of = [](Value zeros, double offset) {
    return staged(zeros, {0, {{-fixed(1, 25), 0}, fixed(offset, 25)}});
  };
  const Value zeros = unary(Opcode::vclz, x);
  const Value lower_zeros = unary(Opcode::vclz, scaled(x, half_octave));
  const Value raised = scaled(scaled(normalised(x, zeros), half_octave), {2, 0});
  const Value r = minimum(raised, normalised(x, lower_zeros));
  const Value raised_power = power_of(zeros, 12.25);
  const Value power = maximum(raised_power, power_of(lower_zeros, 12.75));

  const Value mean = staged(r, {-fixed(c, 31), {{1, 1}}});
  const Value q = staged(r, {fixed(c, 31), {{2, 0}}});
  const Value square = times(q, q);
  const Value cubic = scaled(times(q, square), fraction(11.0 / 240 / c));
  const Value numerator = scaled(times(q, r) + cubic, {1, 6}, Rounding::away);
  const Value series = times(mean, staged(Opcode::vadd, q, scaled(square, fraction(0.05 / c)),
                                          {.output = {.zero = fixed(2 * c - 1 / c, 31)}}));
  const Value half_denominator = staged(Opcode::vadd, series, scaled(q, fraction(0.25 / c)),
                                        {.output = {{1, 1}, fixed(0.5, 31)}}, Rounding::floor);
  const Value rest = times(numerator, half_reciprocal(half_denominator));
  return staged(Opcode::vadd, power, rest,
                {.src = {0, fraction(std::numbers::ln2)}, .output = {{2, 0}}});
}

// Both shift x up by `pairs` of bits, less one pair, to bring it into the range of Newton's method.

Scale inverse_root(int32_t x) {
  const int pairs = (std::countl_zero(static_cast<uint32_t>(x)) - 1) / 2;
  const auto root = newton_inverse_root<int64_t>((int64_t{x} << (2 * pairs)) / 4, fixed(1, 28));
  return {static_cast<int32_t>(root), 43 - pairs};
}

InverseRoot::InverseRoot(Value x) {
  const Value pairs = staged(unary(Opcode::vclz, x), {1, {{1, 1}}}, Rounding::floor);
  const Value raised =
      staged(Opcode::vshl, x, pairs, {.src2 = {0, {2, 0}}, .output = {{1, 2}}}, Rounding::floor);
  shift = staged(pairs, {43, {{-1, 0}}});
  multiplier = newton_inverse_root(raised, x.expression->integer(fixed(1, 28)));
}

}  // namespace tilesim
