#include "sim/reference/floats.h"

namespace tilesim::reference {
namespace {

/// |a b|, where no error times an infinity is no error.
Real spread(Real a, Real b) { return a == 0 || b == 0 ? 0 : std::fabs(a * b); }

}  // namespace

Float Float::rounded(DataType type) const {
  if (std::isinf(error)) return *this;
  if (!std::isfinite(value)) return {value};
  const bool half = type == DataType::float16;
  const int digits = half ? 11 : 24;
  const int top = half ? 15 : 127;  // the largest exponent
  const Real overflow = half ? 0x1.ffep15L : 0x1.ffffffp127L;

  const Real reach = std::fabs(value) + error;
  if (std::fabs(value) - error >= overflow) return {std::copysign(kRealInfinity, value)};
  if (reach >= overflow) return {value, kRealInfinity};
  const Real unit = std::ldexp(1.0L, std::max(std::ilogb(reach), 1 - top) + 1 - digits);
  if (error == 0 && value / unit == std::floor(value / unit)) return *this;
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

}  // namespace tilesim::reference
