#pragma once

#include "compiler/operators/support/context.h"

namespace tilesim {

/// How real factors and sums become integer arithmetic: as in TFLite's reference kernels, except
/// where a `numerics.*` setting says otherwise.
class Numerics {
 public:
  explicit Numerics(const OperatorContext& op) : op_(op), settings_(op.settings().numerics) {}

  /// Whether the rounding and the multipliers are the source format's own.
  [[nodiscard]] bool follows_source() const {
    return !settings_.rounding && !settings_.multiplier_bits;
  }

  [[nodiscard]] Rounding rounding(Rounding source = Rounding::twice) const {
    return settings_.rounding.value_or(source);
  }
  [[nodiscard]] Accumulator accumulator() const {
    return {settings_.accumulator_bits.value_or(32), settings_.overflow};
  }
  /// A sum's instruction with the rounding and the accumulator filled in.
  [[nodiscard]] Instruction summing(Opcode opcode, Rounding source = Rounding::twice) const;

  [[nodiscard]] Scale scale(double real) const;

  /// Scales by `real`, adds the output's zero point, and clamps to the fused activation.
  [[nodiscard]] OutputStage output_stage(double real) const;
  /// Only the clamp, for an operator that works on the codes themselves.
  [[nodiscard]] OutputStage clamp_stage() const;

 private:
  const OperatorContext& op_;
  Settings::Numerics settings_;
};

}  // namespace tilesim
