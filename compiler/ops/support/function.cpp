#include "compiler/ops/support/function.h"

#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/interpolation.h"
#include "compiler/ops/support/numerics.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

constexpr int32_t kCodes = 256;

int32_t lowest_code(const TensorType& type) {
  return static_cast<int32_t>(bounds_of(type.element).min);
}

template <class Function>
auto for_all_steps(const TensorType& input, const Function& function) {
  const int32_t first = lowest_code(input) - input.quantization.zero_point();
  std::vector<decltype(function(first))> results(kCodes);
  for (int32_t i = 0; i < kCodes; ++i) results[i] = function(first + i);
  return results;
}

void look_up(OperatorContext& op, ByteView entries) {
  const BufferView table =
      op.builder().constant("table", op.output_type().element, {kCodes}, entries);
  VectorExpression expression(op.builder());
  const Value codes = expression.read(op.input(0));
  expression.write(op.output(), expression.lookup(table, codes, lowest_code(op.input_type(0))));
  expression.build();
}

void interpolate(OperatorContext& op, const HostFunction& function) {
  require_symmetric(op);
  const std::vector<int16_t> table =
      sample_curve(function.in_float, op.input_type(0).quantization.scale(), 0,
                   op.output_type().quantization.scale());
  VectorExpression expression(op.builder());
  const Value result = follow_curve(table, expression.read(op.input(0)));
  expression.write(op.output(), result);
  expression.build();
}

}  // namespace

void lower_function(OperatorContext& op, const HostFunction& on_host,
                    const std::function<Value(Value)>& in_expression) {
  if (fits_table(op)) return tabulate(op, on_host);
  if (has_integer_kernel(op)) return interpolate(op, on_host);
  VectorExpression expression(op.builder());
  write_real(op, in_expression(read_real(expression, op, 0)));
}

bool fits_table(const OpView& op) {
  const TensorType& input = op.input_type(0);
  return is_8_bit(input.element) && input.quantization.per_tensor() &&
         op.output_type().quantization.scales.size() <= 1;
}

/// The function's argument and result are float32 in every dialect, which matters at a whole number
/// or a tie.
void tabulate(OperatorContext& op, const HostFunction& function) {
  const TensorType& output = op.output_type();
  const auto real = [&](int32_t steps) {
    const float x = op.input_type(0).quantization.scale() * static_cast<float>(steps);
    return op.dialect().float32_tables ? function.in_float(x)
                                       : static_cast<float>(function.in_double(x));
  };
  if (is_float(output.element)) {
    Bytes entries(kCodes * size_of(output.element));
    encode_floats(output.element, for_all_steps(op.input_type(0), real), entries);
    return look_up(op, entries);
  }
  const float scale = output.quantization.scale();
  const Rounding rounding = Numerics(op).rounding(Rounding::away);
  tabulate_steps(op, [&](int32_t steps) {
    const float y = real(steps);
    return round_to_integer(op.dialect().float32_tables ? y * (1 / scale) : y / scale, rounding);
  });
}

void tabulate_steps(OperatorContext& op, const std::function<int64_t(int32_t)>& function) {
  const TensorType& output = op.output_type();
  const auto code = [&](int32_t steps) {
    return saturate(Wide{function(steps)} + output.quantization.zero_point(),
                    bounds_of(output.element));
  };
  Bytes entries(kCodes * size_of(output.element));
  encode_integers(output.element, for_all_steps(op.input_type(0), code), entries);
  look_up(op, entries);
}

bool has_integer_kernel(const OpView& op) {
  return op.dialect().integer_kernels && op.input_type(0).quantization.per_tensor();
}

Value zero_like(Value value) { return value.expression->integer(0, value.type); }

Value is_negative(Value value) { return compare(Comparison::lt, value, zero_like(value)); }

Value both(Value mask, Value other) {
  return mask.expression->apply(Instruction{.opcode = Opcode::vmin}, DataType::boolean,
                                {mask, other});
}

/// The rounded power u is exactly that of log(u), and (u - 1) / log(u) varies slowly. So scaling by
/// x / log(u) takes the rounding out again.
Value exp_minus_one(Value x) {
  VectorExpression& expression = *x.expression;
  const Value power = unary(Opcode::vexp, x);
  const Value plain = power - 1.0F;
  const Value corrected = plain * (x / unary(Opcode::vlog, power));
  const Value near = select(is_negative(plain), corrected, x);
  return select(compare(Comparison::lt, power, expression.real(0.5F)), plain, near);
}

Value float_logistic(Value x) { return 1.0F / (unary(Opcode::vexp, x * -1.0F) + 1.0F); }

Value float_tanh(Value x) {
  const Value drop = exp_minus_one(unary(Opcode::vabs, x) * -2.0F);
  const Value magnitude = drop / (-2.0F - drop);
  return magnitude * unary(Opcode::vsign, x);
}

}  // namespace tilesim
