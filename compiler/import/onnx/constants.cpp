// Operators whose results are known when compiling.

#include "compiler/import/onnx/translations.h"
#include "isa/types/elements.h"

namespace tilesim::onnx {
namespace {

std::optional<TensorId> tensor_attribute(Call& call, std::string_view name) {
  std::optional<StoredTensor> stored = call.attribute<StoredTensor>(name);
  if (!stored) return std::nullopt;
  if (!stored->problem.empty()) throw InputError("{}: {}", name, stored->problem);
  return call.constant(std::move(stored->array));
}

TensorId floats(Call& call, const std::vector<float>& values, const Dims& shape) {
  return call.constant({DataType::float32, shape, copy_of(bytes_of(values))});
}

}  // namespace

void constant(Call& call, const Translation& /*row*/) {
  if (const auto tensor = tensor_attribute(call, "value")) {
    call.set_result(*tensor);
  } else if (const auto integer = call.attribute<int64_t>("value_int")) {
    call.set_result(call.constant(Ints{*integer}, {}));
  } else if (const auto integers = call.attribute<Ints>("value_ints")) {
    call.set_result(call.constant(*integers));
  } else if (const auto real = call.attribute<float>("value_float")) {
    call.set_result(floats(call, {*real}, {}));
  } else if (const auto reals = call.attribute<std::vector<float>>("value_floats")) {
    call.set_result(floats(call, *reals, {std::ssize(*reals)}));
  } else {
    throw InputError("its value is missing, sparse or text; accepted: dense numbers");
  }
}

void constant_of_shape(Call& call, const Translation& row) {
  const std::optional<TensorId> given = tensor_attribute(call, "value");
  const TensorId value = given ? call.reshaped(*given, {}) : call.scalar(0, DataType::float32);
  const Dims shape = checked_shape(call.integers_from(0, "shape"), call.element(value));
  call.set_result(
      call.add(row.becomes, {value, call.constant(shape)}, {call.element(value), shape}));
}

void shape_of(Call& call, const Translation& /*row*/) {
  const Dims shape = call.shape(call.input(0));
  const int64_t rank = std::ssize(shape);
  const Stretch axes(rank, call.integer("start", 0), call.integer("end", rank), 1);
  call.set_result(call.constant(shape.part(axes.first, axes.first + axes.count)));
}

void size_of_tensor(Call& call, const Translation& /*row*/) {
  call.set_result(call.constant(Ints{call.shape(call.input(0)).product()}, {}));
}

void range(Call& call, const Translation& /*row*/) {
  if (call.opset() >= 27) call.require_default("stash_type", 1);
  call.set_result(call.progression(
      {call.known_input(0, "start"), call.known_input(1, "limit"), call.known_input(2, "delta")}));
}

}  // namespace tilesim::onnx
