#pragma once

// Models of one operator on given values, and what their programs are made of.

#include <set>

#include "tests/support/model.h"

namespace tilesim::test {

inline constexpr std::array kFormats = {Format::onnx, Format::tflite};

/// A tensor's type without its shape.
struct Codes {
  float scale = 1;
  int64_t zero = 0;
  DataType element = DataType::int8;

  [[nodiscard]] TensorType of(const Dims& shape) const {
    return quantized(element, shape, scale, zero);
  }
};

Model model_in(Format format);
TensorId given(Model& model, const TensorType& type, const Ints& values);
/// A copy of the tensor that stays in the scratchpad if it fits, where its rows are padded.
TensorId on_chip(Model& model, TensorId id);
/// The result keeps the reduced axes.
TensorId add_reduction(Model& model, const std::string& op, TensorId input, const Ints& axes,
                       const Codes& output);

/// One operator on a list of codes.
Model unary_model(Format format, const std::string& op, const Codes& input, const Ints& values,
                  const Codes& output);
Model reduction_model(Format format, const std::string& op, const Codes& input, const Ints& values,
                      const Codes& output);

std::vector<Array> inputs_of(const Model& model);

Array float_array(DataType type, const Dims& shape, const std::vector<float>& values);
/// As in "[-0, inf, nan]", which tells the two zeros apart.
std::string float_text(const Array& array);

std::vector<Instruction> instructions_of(const Program& program);
/// The mnemonics of the instructions that compute.
std::set<std::string_view> primitives_of(const Program& program);

}  // namespace tilesim::test
