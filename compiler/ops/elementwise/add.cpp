// Addition and subtraction. Quantized inputs go to a common, much finer scale within the one
// instruction.

#include <cmath>

#include "compiler/kernel/elementwise.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/fixed_point.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

/// The common scale is `unit` / 2^widen.
struct FineScale {
  double unit;
  int32_t widen;
};

FineScale common_scale(const OperatorContext& op) {
  const TensorType& a = op.input_type(0);
  const TensorType& b = op.input_type(1);
  const double coarser = std::max(a.quantization.scale(), b.quantization.scale());
  const bool bytes = is_8_bit(a.element) && is_8_bit(b.element);
  if (op.dialect().common_scale == CommonScale::of_inputs) return {2 * coarser, bytes ? 20 : 15};

  // A power of two times the output's scale, so that a tie stays exactly that. The two inputs'
  // roundings come to 2^(exponent - widen) of an output step.
  const double output = op.output_type().quantization.scale();
  const int exponent = std::ilogb(coarser / output) + 2;
  const bool words = size_of(a.element) > 2 || size_of(b.element) > 2;
  return {std::ldexp(output, exponent), bytes && exponent <= 4 ? 20 : words ? 30 : 44};
}

BinaryBlock through_common_scale(const OperatorContext& op) {
  const auto [unit, widen] = common_scale(op);
  const Numerics numerics(op);
  const auto stage = [&, unit = unit](size_t i) {
    const Quantization& input = op.input_type(i).quantization;
    return InputStage{input.zero_point(), numerics.scale(input.scale() / unit)};
  };
  const double step = std::ldexp(double{op.output_type().quantization.scale()}, widen);
  return {stage(0), stage(1), widen, numerics.output_stage(unit / step)};
}

/// TFLite's older int16 kernel, where it applies: the scales are powers of two, one input has the
/// output's, and the other is rounded to it before the sum.
std::optional<BinaryBlock> by_shifting(const OperatorContext& op) {
  if (!op.attributes<AddAttributes>().shifts_only || op.output_type().element != DataType::int16)
    return {};
  const auto exponent = [](const TensorType& type) {
    return type.quantization.zero_point() == 0 ? exponent_of(type.quantization.scale())
                                               : std::nullopt;
  };
  const std::optional<int32_t> a = exponent(op.input_type(0));
  const std::optional<int32_t> b = exponent(op.input_type(1));
  const std::optional<int32_t> output = exponent(op.output_type());
  if (!a || !b || !output || std::max(*a, *b) != *output) return {};
  const auto stage = [&](int32_t input) {
    return InputStage{0, {1, std::min(*output - input, Scale::kMaxShift)}};
  };
  return BinaryBlock{stage(*a), stage(*b), 0, Numerics(op).clamp_stage()};
}

void add_or_subtract(OperatorContext& op, Opcode opcode) {
  if (!all_per_tensor(op, 2)) return lower_plain_binary(op, opcode);

  const std::optional<BinaryBlock> shifts = by_shifting(op);
  const Rounding rounding = Numerics(op).rounding(shifts ? Rounding::away : Rounding::twice);
  const Primitive primitive({.opcode = opcode, .round = rounding},
                            shifts ? *shifts : through_common_scale(op));
  const std::vector<BufferView> inputs = {op.input(0), op.input(1)};
  map(op.builder(), primitive, op.output(), inputs);
}

void lower_add(OperatorContext& op) { add_or_subtract(op, Opcode::vadd); }
void lower_sub(OperatorContext& op) { add_or_subtract(op, Opcode::vsub); }

}  // namespace

OpDef define_add() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .attributes = AddAttributes(),
          .check = check_binary,
          .infer = infer_broadcast,
          .lower = lower_add,
          .grouping = Grouping::activated,
          .tflite = {"ADD", 6},
          .onnx = "Add"};
}

OpDef define_sub() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .attributes = AddAttributes(),
          .check = check_binary,
          .infer = infer_broadcast,
          .lower = lower_sub,
          .grouping = Grouping::activated,
          .tflite = {"SUB", 5},
          .onnx = "Sub"};
}

}  // namespace tilesim
