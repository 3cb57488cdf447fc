#include "compiler/operators/support/numerics.h"

#include <cmath>

namespace tilesim {

Instruction Numerics::summing(Opcode opcode, Rounding source) const {
  return {.opcode = opcode,
          .round = rounding(source),
          .acc_bits = accumulator().bits,
          .overflow = accumulator().overflow};
}

Scale Numerics::scale(double real) const {
  const Scale exact =
      Scale::from_real(real, static_cast<int>(settings_.multiplier_bits.value_or(31)));
  return exact.shift > 62 ? Scale{0, 31} : exact;  // TFLite flushes factors under 2^-32
}

OutputStage Numerics::clamp_stage() const {
  const Quantization& output = op_.output_type().quantization;
  const auto code = [&](float real) {
    const int64_t steps = round_to_integer(real / output.scale(), Rounding::away);
    return static_cast<int32_t>(saturate(Wide{steps} + output.zero_point(), kInt32Bounds));
  };
  const Activation& activation = op_.attributes().activation;
  return {.min = code(activation.min), .max = code(activation.max)};
}

OutputStage Numerics::output_stage(double real) const {
  OutputStage stage = clamp_stage();
  stage.scale = scale(real);
  stage.zero = op_.output_type().quantization.zero_point();
  return stage;
}

}  // namespace tilesim
