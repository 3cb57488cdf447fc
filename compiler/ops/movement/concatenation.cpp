// Each input is copied into its part of the result.

#include "compiler/graph/movement_shapes.h"
#include "compiler/kernel/elementwise.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/movement.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

std::string role_of(size_t input) { return fmt::format("input {}", input); }

bool has_another_scale(const OpView& op, size_t i) {
  const Quantization& from = op.input_type(i).quantization;
  const Quantization& to = op.output_type().quantization;
  return from.per_tensor() && to.per_tensor() &&
         (from.scale() != to.scale() || from.zero_point() != to.zero_point());
}

void require_same_scale(const OpView& op, size_t i) {
  if (!has_another_scale(op, i)) return;
  const Quantization& from = op.input_type(i).quantization;
  const Quantization& to = op.output_type().quantization;
  throw InputError("the {} has scale {} and zero point {}; accepted: the output's, {} and {}",
                   role_of(i), from.scale(), from.zero_point(), to.scale(), to.zero_point());
}

/// TFLite rescales uint8 codes in float32, which a table reproduces.
void rescale_by_table(OperatorContext& op, const BufferView& part, const BufferView& input,
                      const Quantization& from) {
  const Quantization& to = op.output_type().quantization;
  const float gain = from.scale() * (1 / to.scale());
  const float offset = static_cast<float>(-from.zero_point()) * gain;
  const Rounding rounding = Numerics(op).rounding(Rounding::away);
  std::array<uint8_t, 256> table{};
  for (size_t code = 0; code < table.size(); ++code) {
    const int64_t steps = round_to_integer(static_cast<float>(code) * gain + offset, rounding);
    table.at(code) = saturate(Wide{steps} + to.zero_point(), bounds_of(DataType::uint8));
  }
  VectorExpression expression(op.builder());
  const BufferView entries =
      op.builder().constant("table", DataType::uint8, {std::ssize(table)}, table);
  expression.write(part, expression.lookup(entries, expression.read(input)));
  expression.build();
}

void place(OperatorContext& op, const BufferView& part, size_t i) {
  const TensorType& type = op.input_type(i);
  const BufferView input = op.input(i).reshaped(part.shape).value();
  if (!keeps_codes(op, type)) return recode(op, part, input, type);
  if (type.element == DataType::int8) require_same_scale(op, i);
  if (type.element == DataType::uint8 && has_another_scale(op, i)) {
    return rescale_by_table(op, part, input, type.quantization);
  }
  copy(op.builder(), part, input);
}

void place_reals(OperatorContext& op, const BufferView& part, size_t i) {
  require_alike(op, op.input_count());
  VectorExpression expression(op.builder());
  expression.write(part, read_real(expression, op, i));
  expression.build();
}

/// `lengths` says how much of the result's `axis` each input takes.
void join_inputs(OperatorContext& op, size_t axis, std::span<const int64_t> lengths) {
  const auto place_all = [&](const BufferView& whole, auto place_one) {
    int64_t first = 0;
    for (size_t i = 0; i < lengths.size(); first += lengths[i++]) {
      place_one(op, whole.slice(axis, first, lengths[i]), i);
    }
  };
  const BufferView output = op.output();
  if (op.output_type().quantization.scales.size() <= 1) return place_all(output, place);
  // Scales along an axis belong to the whole result, so that is encoded in one go.
  const BufferView reals = temporary_like(op, output, DataType::float32, output.shape);
  place_all(reals, place_reals);
  recode(op, output, reals, {reals.type, reals.shape});
}

void check_concatenation(const OpView& op) {
  if (op.activation() != Activation())
    throw InputError("it has a fused activation; accepted: none");
  for (size_t i = 0; i < op.input_count(); ++i) {
    require_rank(role_of(i), op.input_type(i), op.input_shape(0).size());
  }
}

Shapes input_shapes(const OpView& op) {
  Shapes shapes = {op.input_shape(0)};
  while (shapes.size() < op.input_count()) shapes.push_back(op.input_shape(shapes.size()));
  return shapes;
}

/// Scalars join into a list.
Shapes infer_concatenation(const OpView& op) {
  Shapes parts = input_shapes(op);
  for (Dims& part : parts) part = part.widened(1, 1);
  return {joined_shape(parts, checked_axis(op.attributes<AxisAttributes>().axis, parts[0]))};
}

void lower_concatenation(OperatorContext& op) {
  const size_t axis = checked_axis(op.attributes<AxisAttributes>().axis, op.output_type().shape);
  std::vector<int64_t> lengths;
  for (const Dims& part : input_shapes(op)) lengths.push_back(part.widened(1, 1)[axis]);
  if (op.input_count() == 1 && !has_another_scale(op, 0)) return reshape_to_output(op, op.input(0));
  join_inputs(op, axis, lengths);
}

void check_pack(const OpView& op) {
  for (size_t i = 0; i < op.input_count(); ++i) require_same_scale(op, i);
}

Shapes infer_pack(const OpView& op) {
  const int64_t axis = op.attributes<AxisAttributes>().axis;
  Shapes parts = input_shapes(op);
  for (Dims& part : parts) part = with_new_axis(part, axis, 1);
  return {joined_shape(parts, checked_axis(axis, parts[0]))};
}

void lower_pack(OperatorContext& op) {
  if (op.input_count() == 1) return reshape_to_output(op, op.input(0));
  join_inputs(op, checked_axis(op.attributes<AxisAttributes>().axis, op.output_type().shape),
              std::vector<int64_t>(op.input_count(), 1));
}

}  // namespace

OpDef define_concatenation() {
  return {.accepts = kUniform,
          .most_inputs = kAnyNumber,
          .attributes = AxisAttributes(),
          .check = check_concatenation,
          .infer = infer_concatenation,
          .lower = lower_concatenation,
          .grouping = Grouping::any,
          .tflite = {"CONCATENATION", 7, "A fused activation"}};
}

OpDef define_pack() {
  return {.accepts = kUniform,
          .most_inputs = kAnyNumber,
          .attributes = AxisAttributes(),
          .check = check_pack,
          .infer = infer_pack,
          .lower = lower_pack,
          .tflite = {"PACK", 5}};
}

}  // namespace tilesim
