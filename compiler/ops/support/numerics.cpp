#include "compiler/ops/support/numerics.h"

#include <cmath>

namespace tilesim {
namespace {

double ratio(float a, float b, float c, bool in_float32) {
  const float narrow = a * b / c;
  return in_float32 && std::isfinite(narrow) ? narrow : double{a} * b / c;
}

}  // namespace

Instruction Numerics::summing(Opcode opcode, Wide largest, Rounding in_fixed_point) const {
  return {.opcode = opcode,
          .round = rounding(in_fixed_point),
          .acc_bits = accumulator(largest).bits,
          .overflow = settings_.overflow};
}

double Numerics::factor(float a, float b) const {
  return ratio(a, b, op_.output_type().quantization.scale(), rules().float32_factors);
}

double Numerics::function_factor(float a, float b, float c) const {
  return ratio(a, b, c, rules().float32_function_factors);
}

Scale Numerics::scale(double real) const {
  const Scale exact =
      Scale::from_real(real, static_cast<int>(settings_.multiplier_bits.value_or(31)));
  const bool flushed = is_fixed_point() && exact.shift > 62;  // a factor under 2^-32
  return flushed ? Scale{0, 31} : exact;
}

OutputStage Numerics::clamp_stage() const {
  const Quantization& given = op_.output_type().quantization;
  const Quantization output = given.scales.empty() ? Quantization{{1}, {0}} : given;
  const auto code = [&](float real) {
    const int64_t steps =
        round_to_integer(real / output.scale(), is_fixed_point() ? Rounding::away : rounding());
    return static_cast<int32_t>(saturate(Wide{steps} + output.zero_point(), kInt32Bounds));
  };
  const Activation& activation = op_.activation();
  return {.min = code(activation.min), .max = code(activation.max)};
}

OutputStage Numerics::output_stage(double real) const {
  OutputStage stage = clamp_stage();
  stage.scale = scale(real);
  stage.zero = op_.output_type().quantization.zero_point();
  return stage;
}

int64_t largest_centred(const TensorType& type) {
  const Bounds codes = size_of(type.element) > 4 ? kInt32Bounds : bounds_of(type.element);
  const auto [lowest, highest] = std::ranges::minmax(type.quantization.zero_points);
  return std::max(codes.max - lowest, highest - codes.min);
}

}  // namespace tilesim
