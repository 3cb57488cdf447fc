// What onnxruntime's optimizer makes of a transformer's sums, normalisations and activations.

#include "compiler/import/onnx/translations.h"

namespace tilesim::onnx {
namespace {

using enum DataType;

TensorId sum_of(Call& call, const NodeInputs& terms) {
  TensorId sum = terms[0].value();
  for (const std::optional<TensorId> term : std::span(terms).subspan(1)) {
    if (term) sum = call.infer(OpKind::add, {sum, term}, {float32});
  }
  return sum;
}

}  // namespace

void skip_normalization(Call& call, const Translation& row) {
  const bool centres = row.becomes == OpKind::layer_normalization;
  const DataType element = call.element(call.input(0));
  const TensorId sum =
      sum_of(call, {call.input(0), call.input(1), call.optional_input(centres ? 4 : 3)});
  NodeInputs inputs = {sum, call.input(2)};
  if (centres) inputs.push_back(call.optional_input(3));
  call.set_result(call.infer(row.becomes, inputs, {element},
                             NormalizationAttributes{-1, call.real("epsilon", 1e-12F)}));
  if (call.wants_output(3)) call.set_result(call.cast(sum, element), 3);
}

void embed_normalization(Call& call, const Translation& row) {
  call.without_effect({"mask_index_type"});
  const Dims ids = call.shape(call.input(0), 2, "input_ids tensor");
  const DataType element = call.element(call.input(2));
  const auto rows = [&](size_t table, TensorId indices) {
    (void)call.shape(call.input(table), 2, "table");
    return call.apply(OpKind::gather, {call.input(table), indices});
  };
  NodeInputs terms = {rows(2, call.input(0)),
                      rows(3, call.has_input(8) ? call.input(8) : call.counting(0, {ids[1]}))};
  if (call.has_input(1)) terms.emplace_back(rows(4, call.input(1)));
  const TensorId sum = sum_of(call, terms);
  call.set_result(call.infer(row.becomes, {sum, call.input(5), call.input(6)}, {element},
                             NormalizationAttributes{-1, call.real("epsilon", 1e-12F)}));
  const std::optional<TensorId> mask = call.optional_input(7);
  if (call.wants_output(1) && mask) {
    const TensorId counts =
        call.infer(OpKind::equal, {mask, call.scalar(1, call.element(*mask))}, {boolean});
    call.set_result(call.reduced(OpKind::sum, call.cast(counts, int32), {1}, false), 1);
  } else if (call.wants_output(1)) {
    call.set_result(call.broadcast(call.scalar(0, int32), {ids[0]}), 1);
  }
  if (call.wants_output(2)) call.set_result(call.cast(sum, element), 2);
}

void bias_gelu(Call& call, const Translation& row) {
  const TensorId sum = sum_of(call, {call.input(0), call.optional_input(1)});
  call.set_result(call.infer(row.becomes, {sum}, {call.element(call.input(0))},
                             GeluAttributes{.approximate = row.name.ends_with("FastGelu")}));
}

void quick_gelu(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  const float alpha = call.real("alpha", 1.702F);
  const TensorId scaled =
      alpha == 1 ? x : call.infer(OpKind::mul, {x, call.scalar(alpha, float32)}, {float32});
  call.set_result(call.apply(OpKind::mul, {x, call.infer(row.becomes, {scaled}, {float32})}));
}

}  // namespace tilesim::onnx
