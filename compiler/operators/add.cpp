// Addition and subtraction. Quantized inputs go to a common, much finer scale within the one
// instruction.

#include <cmath>

#include "compiler/lowering/passes.h"
#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/encoding.h"
#include "compiler/operators/support/numerics.h"

namespace tilesim {
namespace {

/// The common scale is `unit` / 2^widen.
struct CommonScale {
  double unit;
  int32_t widen;
};

CommonScale common_scale(const OperatorContext& op) {
  const TensorType& a = op.input_type(0);
  const TensorType& b = op.input_type(1);
  const double coarser = std::max(a.quantization.scale(), b.quantization.scale());
  const bool bytes = is_8_bit(a.element) && is_8_bit(b.element);
  if (op.is_tflite()) return {2 * coarser, bytes ? 20 : 15};

  // A power of two times the output's scale, so that a tie stays exactly that. The two inputs'
  // roundings come to 2^(exponent - widen) of an output step.
  const double output = op.output_type().quantization.scale();
  const int exponent = std::ilogb(coarser / output) + 2;
  const bool words = size_of(a.element) > 2 || size_of(b.element) > 2;
  return {std::ldexp(output, exponent), bytes && exponent <= 4 ? 20 : words ? 30 : 44};
}

void add_or_subtract(OperatorContext& op, Opcode opcode) {
  require_elementwise(op, 2);
  if (!all_per_tensor(op, 2)) return lower_plain_binary(op, opcode);

  const auto [unit, widen] = common_scale(op);
  const Numerics numerics(op);
  const auto stage = [&, unit = unit](size_t i) {
    const Quantization& input = op.input_type(i).quantization;
    return InputStage{input.zero_point(), numerics.scale(input.scale() / unit)};
  };
  const double step = std::ldexp(double{op.output_type().quantization.scale()}, widen);
  const BinaryBlock block{stage(0), stage(1), widen, numerics.output_stage(unit / step)};
  const std::vector<Tile> inputs = {op.input(0), op.input(1)};
  map(op.emission(), {{.opcode = opcode, .round = numerics.rounding()}, block}, op.output(),
      inputs);
}

}  // namespace

void lower_add(OperatorContext& op) { add_or_subtract(op, Opcode::vadd); }
void lower_sub(OperatorContext& op) { add_or_subtract(op, Opcode::vsub); }

}  // namespace tilesim
