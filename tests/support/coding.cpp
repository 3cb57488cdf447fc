#include "tests/support/coding.h"

#include <cmath>

#include "isa/types/elements.h"

namespace tilesim::test {

using enum DataType;

TensorType Coding::data_type(const Dims& shape) const {
  if (!has_scales) return {data, shape};
  const bool symmetric = format == Format::tflite && data == int16;
  return quantized(data, shape, 3.0F / 64, symmetric ? 0 : 101);
}

std::vector<Coding> codings() {
  return {{"PlainIntegers", Format::onnx, int8, uint8, int32, false},
          {"OnnxMixedBytes", Format::onnx, uint8, int8, int8},
          {"OnnxInt16", Format::onnx, int16, int16, int16},
          {"Float32", Format::onnx, float32, float32, float32, false},
          {"Float16", Format::onnx, float16, float16, float16, false},
          {"TfliteInt8", Format::tflite, int8, int8, int8},
          {"TfliteInt16", Format::tflite, int16, int8, int16}};
}

TensorId add_random(Model& model, const TensorType& type, bool constant) {
  if (!is_float(type.element)) return constant ? model.constant(type) : model.input(type);
  Random random(model.graph.tensors.size());
  Ints bits(type.shape.product());
  for (int64_t& one : bits) {
    one = stored_as(type, static_cast<double>(random.between(-4000, 4000)) / 1000);
  }
  return constant ? model.constant(type, bits)
                  : model.input(type, array_of(type.element, type.shape, bits));
}

double centred_at(const Model& model, TensorId id, const Dims& index) {
  const auto& [element, shape, quantization] = model.type(id);
  const int64_t stored = model.values(id).at(index.dot(dense_strides(shape, int8)));
  if (is_float(element)) return decode_floats(element, array_of(element, {1}, {stored}).data)[0];
  const Ints& zeros = quantization.zero_points;
  const int64_t zero = zeros.empty() ? 0 : zeros[zeros.size() > 1 ? index[quantization.axis] : 0];
  return static_cast<double>(stored - zero);
}

int64_t stored_as(const TensorType& type, double number) {
  if (is_float(type.element)) {
    Array array{type.element, {1}, Bytes(size_of(type.element))};
    encode_floats(type.element, std::vector{static_cast<float>(number)}, array.data);
    return values_of(array)[0];
  }
  const int64_t zero = type.quantization.scales.empty() ? 0 : type.quantization.zero_point();
  const Bounds bounds = bounds_of(type.element);
  return std::clamp(static_cast<int64_t>(std::nearbyint(number)) + zero, bounds.min, bounds.max);
}

}  // namespace tilesim::test
