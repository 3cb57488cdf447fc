#include "sim/verify/reference/floats.h"

#include <bit>

#include "isa/types/float_limits.h"

namespace tilesim::reference {
namespace {

/// |a b|, where no error times an infinity is no error.
Real spread(Real a, Real b) { return a == 0 || b == 0 ? 0 : std::fabs(a * b); }

/// The power of two at or below x. It is far quicker than ilogb.
double leading_bit(double x) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(x) >> 52 << 52);
}

Real leading_bit(Real x) {
  const Real power = leading_bit(static_cast<double>(x));
  return power > x ? power / 2 : power;
}

/// Of a function that never falls, and which takes `count` roundings.
template <class Function>
Float through(Function function, Float x, Real count) {
  const Real value = function(x.value);
  if (x.error == 0) return after_roundings(value, count);
  const Float high = after_roundings(function(x.value + x.error), count);
  const Float low = after_roundings(function(x.value - x.error), count);
  const Real error = std::max(high.value + high.error - value, value - low.value + low.error);
  if (std::isinf(x.error) || !std::isfinite(error)) return {value, kRealInfinity};
  return {value, error};
}

}  // namespace

Float Float::rounded(DataType type) const {
  if (std::isinf(error)) return *this;
  if (!std::isfinite(value)) return {value};
  const FloatLimits& limits = limits_of(type);
  const Real least_normal = limits.least_normal;
  const Real overflow = limits.overflow();

  const Real reach = std::fabs(value) + error;
  if (std::fabs(value) - error >= overflow) return {std::copysign(kRealInfinity, value)};
  if (reach >= overflow) return {value, kRealInfinity};
  const Real unit = leading_bit(std::max(reach, least_normal)) * limits.epsilon;
  if (error == 0 && static_cast<float>(value) == value &&
      (type == DataType::float32 || std::fmod(value, unit) == 0)) {
    return *this;
  }
  return {value, error + unit / 2};
}

Expected Float::range() const {
  if (std::isinf(error)) return {value, -kRealInfinity, kRealInfinity};
  return {value, value - error, value + error};
}

Float operator-(Float a) { return {-a.value, a.error}; }
Float operator+(Float a, Float b) { return Float{a.value + b.value, a.error + b.error}.rounded(); }
Float operator-(Float a, Float b) { return a + -b; }

Float operator*(Float a, Float b) {
  if (std::isinf(a.error + b.error)) return {a.value * b.value, kRealInfinity};
  const Real error = spread(a.value, b.error) + spread(b.value, a.error) + a.error * b.error;
  return Float{a.value * b.value, error}.rounded();
}

Float operator/(Float a, Float b) {
  const Real quotient = a.value / b.value;
  if (a.error + b.error == 0) return Float{quotient}.rounded();
  const Real least = std::fabs(b.value) - b.error;
  if (least <= 0 || std::isinf(a.error + b.error)) return {quotient, kRealInfinity};
  return Float{quotient, (a.error + spread(quotient, b.error)) / least}.rounded();
}

Float square_root(Float a) {
  const Real root = std::sqrt(a.value);
  if (std::isinf(a.error)) return {root, a.error};
  const Real below = root - std::sqrt(std::max<Real>(a.value - a.error, 0));
  return Float{root, std::max(below, std::sqrt(a.value + a.error) - root)}.rounded();
}

Float larger(Float a, Float b) {
  if (std::isnan(a.value) || std::isnan(b.value)) return a + b;
  if (a.value < b.value) std::swap(a, b);
  const bool apart = a.value - a.error >= b.value + b.error;
  return apart ? a : Float{a.value, std::max(a.error, b.error)};
}

Float smaller(Float a, Float b) { return -larger(-a, -b); }

/// A double holds each product, and rounds each sum by under 2^-28 of what a float32 does.
Float with_products(Float sum, std::span<const float> a, std::span<const float> b) {
  double peak = 0;
  const auto rounding = [&](double value, double error) {
    const double reach = std::fabs(value) + error;
    peak = std::max(peak, reach);
    if (error == 0 && static_cast<float>(value) == value) return 0.0;
    return leading_bit(std::max(reach, 0x1p-126)) * (0x1p-24 + 0x1p-51);
  };
  auto value = static_cast<double>(sum.value);
  auto error = static_cast<double>(sum.error);
  for (size_t i = 0; i < a.size(); ++i) {
    const double product = double{a[i]} * b[i];
    value += product;
    error += rounding(product, 0);
    error += rounding(value, error);
  }
  if (peak < 0x1p127 && !std::isnan(value)) return {value, error};
  for (size_t i = 0; i < a.size(); ++i) sum = sum + Float{a[i]} * Float{b[i]};
  return sum;
}

/// The errors compound, and the host's double precision adds a little to each. The last rounding
/// is half a unit in the last place, and may overflow.
Float after_roundings(Real value, Real count) {
  if (!std::isfinite(value)) return {value};
  const Real earlier = std::max<Real>(count - 1, 0) * kRounding;
  const Real relative = earlier * (1 + earlier) + 0x1p-50L;
  return Float{value, spread(value, relative) + kUnderflow}.rounded();
}

Float exp_of(Float x) {
  return through([](Real at) { return std::exp(at); }, x, 1);
}

Float log_of(Float x) {
  return through([](Real at) { return std::log(at); }, x, 1);
}

/// An exponential, a sum and a quotient.
Float logistic_of(Float x) {
  return through([](Real at) { return 1 / (1 + std::exp(-at)); }, x, 3);
}

/// -m / (2 + m), where m = exp(-2 |x|) - 1 takes 3.5 roundings and counts at most twice.
Float tanh_of(Float x) {
  return through([](Real at) { return std::tanh(at); }, x, 9);
}

}  // namespace tilesim::reference
