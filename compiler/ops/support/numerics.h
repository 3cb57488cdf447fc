#pragma once

#include "compiler/ops/support/context.h"
#include "isa/config/tflite_rules.h"

namespace tilesim {

/// How real factors and sums become integer arithmetic: by the dialect's rules, except where a
/// `numerics.*` setting says otherwise.
class Numerics {
 public:
  explicit Numerics(const OperatorContext& op) : op_(op), settings_(op.settings().numerics) {}

  [[nodiscard]] TfliteRules rules() const { return op_.rules(settings_.reference); }
  /// Whether the rounding and the multipliers are those of `RoundingRule::fixed_point`, untouched.
  [[nodiscard]] bool is_exact_fixed_point() const {
    return is_fixed_point() && !settings_.rounding && !settings_.multiplier_bits;
  }
  /// `in_fixed_point` is how this step of the kernel rounds under that rule.
  [[nodiscard]] Rounding rounding(Rounding in_fixed_point = Rounding::twice) const {
    return settings_.rounding.value_or(is_fixed_point() ? in_fixed_point : Rounding::even);
  }
  /// 32 bits, or 64 if a sum may reach `largest` and that needs them.
  [[nodiscard]] Accumulator accumulator(Wide largest = 0) const {
    return {settings_.accumulator_bits.value_or(largest > INT32_MAX ? 64 : 32), settings_.overflow};
  }
  /// A sum's instruction with the rounding and the accumulator filled in.
  [[nodiscard]] Instruction summing(Opcode opcode, Wide largest,
                                    Rounding in_fixed_point = Rounding::twice) const;

  /// a b / the output's scale, as an elementwise operator works it out.
  [[nodiscard]] double factor(float a, float b = 1) const;
  /// a b / c, as the kernel of a nonlinear function works it out.
  [[nodiscard]] double function_factor(float a, float b, float c) const;
  [[nodiscard]] Scale scale(double real) const;
  /// Scales by `real`, adds the output's zero point, and clamps to the fused activation.
  [[nodiscard]] OutputStage output_stage(double real) const;
  /// Only the clamp, for an operator that works on the codes themselves.
  [[nodiscard]] OutputStage clamp_stage() const;

 private:
  [[nodiscard]] bool is_fixed_point() const {
    return op_.dialect().rounding == RoundingRule::fixed_point;
  }

  const OperatorContext& op_;
  Settings::Numerics settings_;
};

/// The farthest that a code can be from its zero point.
int64_t largest_centred(const TensorType& type);

}  // namespace tilesim
