#include "sim/verify/reference/curves.h"

namespace tilesim::reference {
namespace {

constexpr int kSegments = 512;
constexpr Real kWidth = 128;  // of a segment, in codes
constexpr Expected kAnyCode{0, INT16_MIN, INT16_MAX};

Expected ties_away(const Expected& x) {
  return rising([](Real value) { return std::round(value); }, x);
}

}  // namespace

/// The samples span the codes from the lowest to the highest, and their values are stretched by
/// 65536 / 65535. Each entry then moves by half of the error at the middle of its segment.
Interpolation::Interpolation(const std::function<Real(Real)>& function, Real rounding) {
  // An argument takes 5 roundings of at most 2^15, and a value 10 of its own size.
  const auto sample = [&](Real segment) {
    const Real x = INT16_MIN + segment * UINT16_MAX / kSegments;
    const Real doubt = 5 * rounding * 0x1p15L;
    const auto [low, high] = std::minmax({function(x - doubt), function(x + doubt)});
    return widened(Expected{0, low, high} * (0x1p16L / UINT16_MAX), 0, 10 * rounding);
  };
  for (int segment = 0; segment < kSegments; ++segment) {
    const Expected start = ties_away(sample(segment));
    const Expected end = sample(segment + 1);
    const Expected chord = ties_away(widened(start + end, 0, rounding) * 0.5L);
    const Expected bias = ties_away((chord - ties_away(sample(segment + 0.5L))) * 0.5L);
    const bool may_overflow = !(end.high < 0x1p126L);
    entries_.push_back(may_overflow ? kAnyCode : clamped(start - bias, DataType::int16));
  }
  entries_.push_back(clamped(ties_away(sample(kSegments)), DataType::int16));
}

Expected Interpolation::at(Real code) const {
  const Real place = (code - INT16_MIN) / kWidth;
  const auto segment = static_cast<size_t>(place);
  const Expected& start = entries_[segment];
  const Expected& end = entries_[segment + 1];
  const Expected slope = end - start;
  if (slope.low < INT16_MIN || slope.high > INT16_MAX) return kAnyCode;  // TFLite wraps it
  const Real share = place - segment;
  return nearest_whole(start * (1 - share) + end * share);
}

Expected Interpolation::over(const Expected& codes, Real ideal) const {
  Expected range{ideal, kRealInfinity, -kRealInfinity};
  for (int code = small_integer(codes.low); code <= codes.high; ++code) {
    const Expected one = at(code);
    range = {ideal, std::min(range.low, one.low), std::max(range.high, one.high)};
  }
  return range;
}

}  // namespace tilesim::reference
