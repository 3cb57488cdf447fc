#include "compiler/ops/support/encoding.h"

#include <cmath>

#include "compiler/kernel/elementwise.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/numerics.h"
#include "compiler/ops/support/wrapping.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

using enum DataType;

/// Then a parameter block can hold it.
bool has_one_zero_point(const Quantization& quantization) {
  const std::vector<int64_t>& zeros = quantization.zero_points;
  return std::ranges::count(zeros, zeros[0]) == std::ssize(zeros);
}

Value zero_points_of(VectorExpression& expression, const TensorType& type) {
  const std::vector<int64_t>& zeros = type.quantization.zero_points;
  const std::vector<int32_t> narrow(zeros.begin(), zeros.end());
  return read_per_axis(expression, type, "zero_points", int32, bytes_of(narrow));
}

Value scales_of(VectorExpression& expression, const TensorType& type) {
  const Quantization& quantization = type.quantization;
  if (quantization.per_tensor()) return expression.real(quantization.scale());
  return read_per_axis(expression, type, "scales", float32, bytes_of(quantization.scales));
}

/// A plain integer wraps before the activation sees it.
void write_within(OperatorContext& op, Value real, const Activation& limits,
                  const BufferView& output) {
  const TensorType& type = op.output_type();
  const auto wrapped = [&](Value value) {
    const bool wider = !holds_reals(type) && size_of(value.type) > size_of(type.element);
    return wider ? value.as(type.element) : value;
  };
  const Value stored =
      encode(activated(wrapped(real), limits), type, Numerics(op).rounding(Rounding::away));
  real.expression->write(output, wrapped(stored));
  real.expression->build();
}

}  // namespace

Value activated(Value value, const Activation& limits) {
  const auto number = [&](float limit) {
    return is_float(value.type)
               ? value.expression->real(limit)
               : value.expression->integer(round_to_integer(limit, Rounding::even), int64);
  };
  if (limits.min != Activation().min) value = maximum(value, number(limits.min));
  if (limits.max != Activation().max) value = minimum(value, number(limits.max));
  return value;
}

Value read_per_axis(VectorExpression& expression, const TensorType& type, std::string_view name,
                    DataType element, ByteView values) {
  Dims shape = Dims::filled(type.shape.size(), 1);
  shape[type.quantization.axis] = std::ssize(type.quantization.scales);
  return expression.read(expression.builder().constant(name, element, shape, values));
}

Value centred(Value codes, const TensorType& type, DataType result) {
  VectorExpression& expression = *codes.expression;
  if (has_one_zero_point(type.quantization)) {
    return expression.apply(
        {{.opcode = Opcode::vconvert}, ConvertBlock{type.quantization.zero_point()}}, result,
        {codes});
  }
  const DataType wide = size_of(codes.type) < 4 ? int32 : int64;
  return convert(
      expression.apply(Instruction{.opcode = Opcode::vsub}, is_float(result) ? wide : result,
                       {codes, zero_points_of(expression, type)}),
      result);
}

/// A centred code of up to 24 bits is exact, so the one multiplication gives the nearest float.
Value decode(Value codes, const TensorType& type) {
  if (type.quantization.scales.empty()) return codes;
  const Value steps = centred(codes, type, float32);
  return steps * scales_of(*codes.expression, type);
}

/// Divides by the scale, rounds, and only then adds the zero point.
Value encode(Value real, const TensorType& type, Rounding rounding) {
  if (type.quantization.scales.empty()) return real;
  VectorExpression& expression = *real.expression;
  const Value steps = real / scales_of(expression, type);
  if (has_one_zero_point(type.quantization)) {
    return expression.apply({{.opcode = Opcode::vconvert, .round = rounding},
                             ConvertBlock{0, {.zero = type.quantization.zero_point()}}},
                            type.element, {steps});
  }
  // Wider than the codes, so that only the sum saturates.
  const DataType wide = size_of(type.element) < 4 ? int32 : int64;
  return expression.apply(Instruction{.opcode = Opcode::vadd}, type.element,
                          {convert(steps, wide, rounding), zero_points_of(expression, type)});
}

Value read_real(VectorExpression& expression, OperatorContext& op, size_t i) {
  return decode(expression.read(op.input(i)), op.input_type(i));
}

void write_real(OperatorContext& op, Value real) { write_real(op, real, op.output()); }

void write_real(OperatorContext& op, Value real, const BufferView& output) {
  write_within(op, real, op.activation(), output);
}

Activation finite_limits(const OpView& op) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  const Activation& limits = op.activation();
  if (!op.dialect().finite_results) return limits;
  return {std::max(limits.min, -kLargest), std::min(limits.max, kLargest)};
}

void lower_plain_binary(OperatorContext& op, Opcode opcode, Rounding rounding) {
  VectorExpression expression(op.builder());
  const Value a = read_real(expression, op, 0);
  const Value b = read_real(expression, op, 1);
  if (is_float(a.type)) {
    const Value result = binary(opcode, a, b);
    return write_within(op, result, finite_limits(op), op.output());
  }
  if (opcode != Opcode::vdiv) return write_real(op, wrapping(opcode, a, b));
  const DataType wide = size_of(a.type) < 4 ? int32 : int64;
  write_real(op, expression.apply(Instruction{.opcode = opcode, .round = rounding}, wide, {a, b}));
}

void recode(OperatorContext& op, const BufferView& output, const BufferView& input,
            const TensorType& type) {
  const Quantization& from = type.quantization;
  const Quantization& to = op.output_type().quantization;
  if (input.type == output.type && from == to && op.activation() == Activation()) {
    return copy(op.builder(), output, input);
  }
  if (from.per_tensor() && to.per_tensor()) {
    const Numerics numerics(op);
    const ConvertBlock block{from.zero_point(),
                             numerics.output_stage(double{from.scale()} / to.scale())};
    return map(op.builder(), {{.opcode = Opcode::vconvert, .round = numerics.rounding()}, block},
               output, {input});
  }
  VectorExpression expression(op.builder());
  write_real(op, decode(expression.read(input), type), output);
}

void activate_floats(OperatorContext& op, const BufferView& output, const Activation& limits) {
  if (!is_float(output.type) || limits == Activation()) return;
  VectorExpression expression(op.builder());
  write_within(op, expression.read(output), limits, output);
}

bool keeps_codes(const OpView& op, const TensorType& type) {
  const TensorType& output = op.output_type();
  if (op.dialect().ignores_scales || !holds_reals(type) || !holds_reals(output)) {
    require_type("the output", output.element, {type.element});
    return true;
  }
  return output.element == type.element && output.quantization.scales == type.quantization.scales &&
         output.quantization.zero_points == type.quantization.zero_points;
}

void move_to_output(OperatorContext& op, size_t source, const BufferView& view) {
  if (keeps_codes(op, op.input_type(source))) return op.view_as_output(source, view);
  recode(op, op.output(), view, op.input_type(source));
}

int64_t stored_value(float real, const TensorType& type) {
  if (is_float(type.element)) {
    std::array<uint8_t, sizeof(int64_t)> bits{};
    encode_floats(type.element, {&real, 1}, bits);
    return load_as<int64_t>(bits.data());
  }
  const Quantization& quantization = type.quantization;
  const bool plain = quantization.scales.empty();
  const int64_t steps =
      round_to_integer(plain ? real : real / quantization.scale(), Rounding::even);
  return saturate(Wide{steps} + (plain ? 0 : quantization.zero_point()), bounds_of(type.element));
}

}  // namespace tilesim
