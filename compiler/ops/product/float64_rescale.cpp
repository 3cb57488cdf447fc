#include "compiler/ops/product/float64_rescale.h"

#include "compiler/ops/support/fixed_point.h"

namespace tilesim {
namespace {

using enum DataType;
using enum Opcode;

/// Both functions are odd and never fall, so it is enough that their steps are in the same places.
bool is_equivalent(Scale scale, double factor, int64_t largest_sum, int64_t largest_result) {
  for (int64_t result = 1; result <= largest_result; ++result) {
    const double edge =
        std::min((static_cast<double>(result) - 0.5) / factor, static_cast<double>(largest_sum));
    const auto below = static_cast<int64_t>(edge);
    for (int64_t sum = below - 1; sum <= below + 2; ++sum) {
      if (rescale(sum, scale, Rounding::away) != std::llround(static_cast<double>(sum) * factor)) {
        return false;
      }
    }
    if (below == largest_sum) break;
  }
  return true;
}

constexpr int kDigits = 4;
constexpr int kDigitBits = 14;
constexpr int kLowerBits = (kDigits - 1) * kDigitBits;
/// More steps than any type of result has.
constexpr int32_t kSaturated = 1 << 17;

/// Beyond these limits, every sum gives 0 or saturates.
double limited(double factor) { return std::clamp(factor, 0x1p-50, double{kSaturated}); }

/// A factor is a whole number of four digits, over 2 to this power.
int exponent_of_unit(double factor) {
  return std::max(kDigits * kDigitBits - 1 - std::ilogb(factor), kLowerBits + 1);
}

/// Counted from the top.
int64_t digit_of(double factor, int digit) {
  const auto whole = static_cast<int64_t>(std::ldexp(factor, exponent_of_unit(factor)));
  const int64_t upper = whole >> (kLowerBits - digit * kDigitBits);
  return digit == 0 ? upper : upper % (1 << kDigitBits);
}

}  // namespace

std::optional<Scale> equivalent_scale(double factor, int64_t largest_sum, int64_t largest_result) {
  const Scale nearest = Scale::from_real(limited(factor));
  for (const int64_t change : {0, 1, -1}) {
    const Scale scale{static_cast<int32_t>(saturate(nearest.multiplier + change, kInt32Bounds)),
                      nearest.shift};
    if (is_equivalent(scale, limited(factor), std::min(largest_sum, int64_t{1} << 48),
                      largest_result)) {
      return scale;
    }
  }
  return std::nullopt;
}

/// A 31-bit multiplier finds k, such that the result is k or k + 1. Long multiplication then gives
/// the product's distance above k + 1/2, from the top digit down, so that a distance that saturates
/// keeps its sign. A float64 rounds up to k + 1/2 from half of its last place below.
Value rescale_as_float64(Value sums, std::span<const double> factors, const OutputStage& output,
                         DataType result) {
  VectorExpression& expression = *sums.expression;
  const auto per_factor = [&](std::string_view name, const auto& function) {
    std::vector<int64_t> entries;
    for (const double factor : factors) entries.push_back(function(limited(factor)));
    if (entries.size() == 1) return expression.integer(entries[0], int64);
    return expression.read(
        expression.builder().constant(name, int64, {std::ssize(entries)}, bytes_of(entries)));
  };
  const Value scales = per_factor("scales", [](double factor) {
    return std::bit_cast<int64_t>(ChannelScale::from(Scale::from_real(factor)));
  });
  const Value exponents = per_factor("exponents", exponent_of_unit);

  const Value size = expression.apply(Instruction{.opcode = vabs}, int64, {sums});
  const Value k = expression.apply(
      {{.opcode = vscale, .round = Rounding::floor}, ScaleBlock{.max = kSaturated}}, int32,
      {size, scales});
  Value distance = staged(vshl, staged(k, {0, {{-2, 0}, -1}}), exponents,
                          {.src2 = {kLowerBits + 1}}, Rounding::up, int64);
  for (int digit = 0; digit < kDigits; ++digit) {
    const Value term =
        size * per_factor("digits", [=](double factor) { return digit_of(factor, digit); });
    distance = staged(vadd, distance, term, {.src = {0, {digit == 0 ? 1 : 1 << kDigitBits, 0}}},
                      Rounding::up, int64);
  }
  // Half of the last place is 2^-55 times the leading bit of 4 k + 1. Where that is under one unit,
  // one does no harm, since the distance is a multiple of 8.
  const Value zeros = unary(vclz, staged(k, {0, {{4, 0}, 1}}));
  const Value place = staged(vsub, exponents, zeros, {.output = {.zero = 31 - 55, .min = 0}});
  const Value reach = binary(vshl, expression.integer(-1, int64), place);
  const Value rounded = k + compare(Comparison::ge, distance, reach);
  return staged(vmul, rounded, unary(vsign, sums), {.output = output}, Rounding::up, result);
}

}  // namespace tilesim
