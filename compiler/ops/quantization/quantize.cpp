// From one encoding to another. Constant scales and zero points are part of the tensors' types.
// Any others are the second and third inputs, as are those of a division in 16 bits.

#include <functional>

#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

using enum DataType;

constexpr TypeSet kIntegerCodes = {int4, uint4, int8, uint8, int16, uint16};
/// Their scales are always inputs.
constexpr TypeSet kFloatCodes = {float4e2m1, float8e4m3fn, float8e5m2};

/// Makes the result from the data, the scale and the zero point, if there is one.
using Conversion = std::function<Value(Value, Value, std::optional<Value>)>;

/// `count` blocks of `size` positions along `axis`, from position `first`, as two axes.
BufferView in_blocks(const BufferView& view, size_t axis, int64_t first, int64_t count,
                     int64_t size) {
  const Dims shape = view.shape.part(0, axis)
                         .followed_by({count, size})
                         .followed_by(view.shape.part(axis + 1, view.rank()));
  return view.slice(axis, first, count * size).reshaped(shape).value();
}

void convert_with_inputs(OperatorContext& op, const Conversion& conversion) {
  const Dims& shape = op.input_type(0).shape;
  const TensorType& scales = op.input_type(1);
  require_type("the scale", scales.element, kFloatTypes);
  if (op.has_input(2) && (scales.shape.product() != 1 || op.input_type(2).shape.product() != 1)) {
    require_shape("zero point", op.input_type(2), scales.shape);
  }
  const BufferView input = op.input(0);
  const BufferView output = op.output();
  const auto run = [&](const auto& data_part, const auto& parameter_part) {
    VectorExpression expression(op.builder());
    const Value data = expression.read(data_part(input));
    const Value scale = expression.read(parameter_part(op.input(1)));
    std::optional<Value> zero;
    if (op.has_input(2)) zero = expression.read(parameter_part(op.input(2)));
    expression.write(data_part(output), conversion(data, scale, zero));
    expression.build();
  };

  const int64_t block = op.attributes<QuantizeAttributes>().block_size;
  if (block == 0 || scales.shape.product() == 1) {
    Dims spread = Dims::filled(shape.size(), 1);
    if (scales.shape.product() != 1) {
      const size_t axis = checked_axis(op.attributes<QuantizeAttributes>().axis, shape);
      require_shape("scale", scales, {shape[axis]});
      spread[axis] = shape[axis];
    }
    return run(std::identity(),
               [&](const BufferView& view) { return view.reshaped(spread).value(); });
  }

  const size_t axis = checked_axis(op.attributes<QuantizeAttributes>().axis, shape);
  if (block < 0 || block > kMaxTensorBytes)
    throw InputError("block_size is {}; accepted: 0 to {}", block, kMaxTensorBytes);
  Dims blocks = shape;
  blocks[axis] = ceil_div(shape[axis], block);
  require_shape("scale", scales, blocks);
  const auto run_blocks = [&](int64_t first, int64_t count, int64_t size) {
    run([&](const BufferView& view) { return in_blocks(view, axis, first * block, count, size); },
        [&](const BufferView& view) { return in_blocks(view, axis, first, count, 1); });
  };
  run_blocks(0, shape[axis] / block, block);
  if (const int64_t rest = shape[axis] % block; rest > 0) run_blocks(shape[axis] / block, 1, rest);
}

void convert_by_types(OperatorContext& op) {
  const BufferView input = op.input(0);
  recode(op, op.output(), input, op.input_type(0));
}

void check_quantize(const OpView& op) {
  const TensorType& output = op.output_type();
  if (!op.has_input(1)) return require_scales("output", output, kIntegerCodes | TypeSet{int32});
  require_type("the input", op.input_type(0).element, kWideFloatTypes);
  require_type("the output", output.element, kIntegerCodes | kFloatCodes);
  if (op.has_input(2)) require_type("the zero point", op.input_type(2).element, {output.element});
}

void lower_quantize(OperatorContext& op) {
  if (!op.has_input(1)) return convert_by_types(op);
  const TensorType& output = op.output_type();
  const Rounding rounding = Numerics(op).rounding(Rounding::away);
  convert_with_inputs(op, [&](Value x, Value scale, std::optional<Value> zero) {
    const DataType precision = x.type == scale.type ? scale.type : float32;
    Value steps = x.expression->apply(Instruction{.opcode = Opcode::vdiv}, precision, {x, scale});
    if (is_float(output.element)) {
      if (zero) steps = steps + *zero;
      return convert(activated(steps, op.activation()), output.element);
    }
    if (!zero) return convert(steps, output.element, rounding);
    return x.expression->apply(Instruction{.opcode = Opcode::vadd}, output.element,
                               {convert(steps, int32, rounding), *zero});
  });
}

/// TFLite also widens float16 weights with it.
void check_dequantize(const OpView& op) {
  const TensorType& input = op.input_type(0);
  require_type("the output", op.output_type().element, kFloatTypes);
  if (!op.has_input(1)) {
    if (!is_float(input.element)) require_scales("input", input, kIntegerCodes | TypeSet{int32});
    return;
  }
  require_type("the input", input.element, kIntegerCodes | kFloatCodes | TypeSet{int32});
  if (op.has_input(2)) require_type("the zero point", op.input_type(2).element, {input.element});
}

void lower_dequantize(OperatorContext& op) {
  if (!op.has_input(1)) return convert_by_types(op);
  convert_with_inputs(op, [&](Value codes, Value scale, std::optional<Value> zero) {
    return convert(zero ? codes - *zero : codes, float32) * scale;
  });
}

}  // namespace

OpDef define_quantize() {
  return {.accepts = kReal,
          .most_inputs = 3,
          .attributes = QuantizeAttributes(),
          .check = check_quantize,
          .infer = infer_same,
          .lower = lower_quantize,
          .tflite = {"QUANTIZE", 6}};
}

OpDef define_dequantize() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 3,
          .attributes = QuantizeAttributes(),
          .check = check_dequantize,
          .infer = infer_same,
          .lower = lower_dequantize,
          .tflite = {"DEQUANTIZE", 10}};
}

}  // namespace tilesim
