#include "compiler/ops/support/constraints.h"

namespace tilesim {

void require_rank(std::string_view role, const TensorType& type, size_t rank) {
  if (type.shape.size() == rank) return;
  throw InputError("the {} has shape {}; accepted: {} axes", role, bracketed(type.shape), rank);
}

void require_shape(std::string_view role, const TensorType& type, const Dims& shape) {
  if (type.shape == shape) return;
  throw InputError("the {} has shape {}; accepted: {}", role, bracketed(type.shape),
                   bracketed(shape));
}

void require_scales(std::string_view role, const TensorType& type, TypeSet accepted) {
  require_type(fmt::format("the {}", role), type.element, accepted);
  if (type.quantization.scales.empty()) {
    throw InputError("the {} has no scale; accepted: quantized tensors", role);
  }
}

void require_quantized(std::string_view role, const TensorType& type, TypeSet accepted) {
  require_scales(role, type, accepted);
  if (type.quantization.per_tensor()) return;
  throw InputError("the {} has {} scales; accepted: 1", role, type.quantization.scales.size());
}

void require_broadcast(std::string_view role, const TensorType& type, const Dims& shape) {
  const auto fits = [](int64_t own, int64_t wanted) { return own == 1 || own == wanted; };
  if (std::ranges::equal(type.shape.widened(shape.size(), 1), shape, fits)) return;
  throw InputError("the {} has shape {}; accepted: one that broadcasts to {}", role,
                   bracketed(type.shape), bracketed(shape));
}

bool holds_reals(const TensorType& type) {
  return is_float(type.element) || !type.quantization.scales.empty();
}

void require_alike(const OpView& op, size_t inputs) {
  const TensorType& first = op.input_type(0);
  for (size_t i = 1; i <= inputs; ++i) {
    const TensorType& type = i < inputs ? op.input_type(i) : op.output_type();
    const std::string role = i < inputs ? fmt::format("input {}", i) : "output";
    if (op.dialect().one_element_type && first.quantization.per_tensor()) {
      require_quantized(role, type, {first.element});
    } else if (op.dialect().one_element_type || !holds_reals(first) || !holds_reals(type)) {
      require_type("the " + role, type.element, {first.element});
    }
    if (holds_reals(type) == holds_reals(first)) continue;
    throw InputError(
        "only one of the first input and the {} has a scale; accepted: both or neither", role);
  }
}

bool all_per_tensor(const OpView& op, size_t inputs) {
  for (size_t i = 0; i < inputs; ++i) {
    if (!op.input_type(i).quantization.per_tensor()) return false;
  }
  return op.output_type().quantization.per_tensor();
}

void check_unary(const OpView& op) { require_alike(op, 1); }
void check_binary(const OpView& op) { require_alike(op, 2); }

Shapes infer_same(const OpView& op) { return {op.input_shape(0)}; }

Shapes infer_broadcast(const OpView& op) {
  return {broadcast_shape(op.input_shape(0), op.input_shape(1))};
}

}  // namespace tilesim
