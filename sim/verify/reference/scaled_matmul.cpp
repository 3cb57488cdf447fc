// A product with weights that are codes. Each weight is a known float, since it is one rounded
// operation on stored numbers, so the bound is that of an ordinary sum.

#include <cmath>

#include "isa/types/float_limits.h"
#include "sim/verify/reference/evaluation.h"

namespace tilesim::reference {
namespace {

Real value_of_nibble(int nibble, DataType type) {
  constexpr std::array<Real, 8> kMagnitudes = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  if (is_float(type)) return nibble < 8 ? kMagnitudes.at(nibble) : -kMagnitudes.at(nibble - 8);
  return is_signed_integer(type) && nibble >= 8 ? nibble - 16 : nibble;
}

float nearest_of(DataType type, float value) {
  if (!std::isfinite(value)) return value;
  const FloatLimits& limits = limits_of(type);
  if (std::fabs(value) >= limits.overflow()) return std::copysign(INFINITY, value);
  const double unit = std::ldexp(
      limits.epsilon, std::ilogb(std::max<double>(std::fabs(value), limits.least_normal)));
  return static_cast<float>(std::rint(value / unit) * unit);
}

std::vector<float> weights_of(const Evaluation& op, int64_t channel, int64_t depth) {
  const auto [type, block, common_zero] = op.attributes<ScaledMatMulAttributes>();
  const Operand& codes = op.input(1);
  const Operand& scales = op.input(3);
  const int64_t row = channel * codes.type.shape[1];
  std::vector<float> weights;
  for (int64_t d = 0; d < depth; ++d) {
    const Real stored = codes.stored[row + (is_packable(type) ? d / 2 : d)];
    const Real code =
        is_packable(type)
            ? value_of_nibble(small_integer(stored) / (d % 2 == 0 ? 1 : 16) % 16, type)
            : stored;
    const int64_t at = channel * scales.type.shape[1] + d / block;
    const Real zero = op.has_input(4) ? op.input(4).stored[at] : common_zero;
    const auto weight = static_cast<float>(static_cast<float>(code - zero) * scales.stored[at]);
    weights.push_back(nearest_of(op.input(0).type.element, weight));
  }
  return weights;
}

}  // namespace

void evaluate_scaled_matmul(const Evaluation& op) {
  const Operand& x = op.input(0);
  const int64_t depth = x.type.shape.widened(1, 1).back();
  const int64_t channels = op.output.shape.back();
  std::vector<float> data(x.stored.size());
  for (size_t i = 0; i < data.size(); ++i) data[i] = static_cast<float>(x.stored[i]);
  for (int64_t channel = 0; channel < channels; ++channel) {
    const std::vector<float> weights = weights_of(op, channel, depth);
    for (int64_t row = 0; row < std::ssize(data) / depth; ++row) {
      Float sum = with_products({}, std::span(data).subspan(row * depth, depth), weights);
      if (op.has_input(2)) sum = sum + op.input(2).real(channel);
      const int64_t at = row * channels + channel;
      op.put(at, op.from_float(sum, at));
    }
  }
}

}  // namespace tilesim::reference
