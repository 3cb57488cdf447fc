#pragma once

// Tensors as functions of an index, for expected values that plain loops work out.

#include "isa/types/elements.h"
#include "tests/support/small_models.h"

namespace tilesim::test {

/// `value_at(index)` for each index of `shape`, in row-major order.
template <class ValueAt>
auto tabulate(const Dims& shape, ValueAt value_at) {
  std::vector<decltype(value_at(shape))> values;
  for_each_index(shape, [&](const Dims& index) { values.push_back(value_at(index)); });
  return values;
}

/// One element of a model's input or constant.
inline int64_t element(const Model& model, TensorId id, const Dims& index) {
  return model.values(id).at(index.dot(dense_strides(model.type(id).shape, DataType::int8)));
}

inline Array float_array(const Dims& shape, const std::vector<float>& values) {
  return {DataType::float32, shape, copy_of(bytes_of(values))};
}

inline TensorId given_input(Model& model, const TensorType& type, const Ints& values) {
  return model.input(type, array_of(type.element, type.shape, values));
}

inline std::string refusal(const Model& model) {
  return error_of([&] { return model.compile(); });
}

}  // namespace tilesim::test
