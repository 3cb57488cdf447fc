#include "compiler/ops/op_def.h"

#include "compiler/graph/problems.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/context.h"

namespace tilesim {

#define TILESIM_OP(kind, name) OpDef define_##kind();
#include "op_kinds.inc"
#undef TILESIM_OP

namespace {

std::vector<OpDef> all_definitions() {
  std::vector<OpDef> table = {
#define TILESIM_OP(kind, name) define_##kind(),
#include "op_kinds.inc"
#undef TILESIM_OP
  };
  for (size_t i = 0; i < table.size(); ++i) table[i].kind = static_cast<OpKind>(i);
  return table;
}

void check_encoding(const OpView& op, Encodings accepted) {
  size_t first = 0;
  while (definition_of(op.node().kind).decides_shape(first)) ++first;
  const TensorType& type = op.input_type(first);
  if (type.element == DataType::int64 && !type.quantization.scales.empty()) {
    throw InputError("the input is int64 with a scale; accepted: codes of up to 32 bits");
  }
  if ((encoding_of(type) & accepted) != 0) return;
  throw InputError("the input is {} ({}); accepted: {}", name_of(type.element),
                   describe(encoding_of(type)), describe(accepted));
}

}  // namespace

std::span<const OpDef> operator_table() {
  static const std::vector<OpDef> kTable = all_definitions();
  return kTable;
}

const OpDef& definition_of(OpKind kind) {
  if (kind == OpKind::none) throw std::logic_error("a node without a kind has no definition");
  return operator_table()[static_cast<size_t>(kind)];
}

Encodings accepted_encodings(const Dialect& dialect, OpKind kind) {
  return kind == OpKind::none ? 0 : definition_of(kind).accepts & dialect.accepts(kind);
}

Node make_node(OpKind kind, const Attributes& attributes) {
  const bool given = !std::holds_alternative<std::monostate>(attributes);
  return {.kind = kind, .attributes = given ? attributes : definition_of(kind).attributes};
}

void check_arity(const OpView& op) {
  const OpDef& definition = definition_of(op.node().kind);
  if (op.input_count() > definition.most_inputs || op.output_count() > definition.most_outputs) {
    throw InputError("it has {} inputs and {} outputs; accepted: up to {} and {}", op.input_count(),
                     op.output_count(), definition.most_inputs, definition.most_outputs);
  }
}

void check_shapes(const OpView& op) {
  const Shapes shapes = definition_of(op.node().kind).infer(op);
  if (shapes.size() != op.output_count()) {
    throw InputError("it has {} outputs; accepted: {}", op.output_count(), shapes.size());
  }
  for (size_t i = 0; i < shapes.size(); ++i) {
    require_shape(i == 0 ? "output" : fmt::format("output {}", i), op.output_type(i), shapes[i]);
  }
}

void check_node(const OpView& op) {
  const Encodings accepted = accepted_encodings(op.dialect(), op.node().kind);
  if (accepted == 0) throw InputError("{}", kUnknownOperator);
  check_arity(op);
  check_encoding(op, accepted);
  op.dialect().check(op);
  if (const auto check = definition_of(op.node().kind).check) check(op);
  check_shapes(op);
}

void lower(OperatorContext& op) {
  check_node(op);
  definition_of(op.node().kind).lower(op);
}

}  // namespace tilesim
