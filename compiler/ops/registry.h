#pragma once

#include <span>
#include <string>

#include "compiler/graph/graph.h"

namespace tilesim {

class OperatorContext;

/// A set of the encodings that a tensor can have.
using Encodings = uint8_t;
inline constexpr Encodings kQuantized8 = 1;   // int8 or uint8 with one scale
inline constexpr Encodings kQuantized16 = 2;  // int16 with one scale
inline constexpr Encodings kQuantized32 = 4;  // anything wider with one scale, such as a bias
inline constexpr Encodings kPerAxis = 8;
inline constexpr Encodings kFloat = 16;
inline constexpr Encodings kInteger = 32;  // without a scale, bool included

inline constexpr Encodings kEveryEncoding = 63;

Encodings encoding_of(const TensorType& type);
/// "quantized 8-bit, float"
std::string describe(Encodings encodings);

/// Which of the DEQUANTIZE nodes before it, and the QUANTIZE after it, an ONNX operator takes in.
enum class Grouping : uint8_t {
  none,
  /// Those before it. Its result is an index or a truth value.
  reads,
  /// Each that is there, since it reads and writes any encoding.
  any,
  /// The same, and an activation before the QUANTIZE.
  activated,
  /// Its result is some of the input's codes, so it stays quantized even with no QUANTIZE.
  moves,
  /// Its result is -1, 0 or 1 in a type of its own.
  sign,
  /// All or none, with an activation: it sums codes, or it sums floats.
  window,
  /// As `window`, with weights that may have a scale for each output channel, and a bias.
  product,
};

struct Operator {
  std::string_view name;
  void (*lower)(OperatorContext&);
  /// What its first input of data may be, in a model of each format. None if that lacks it.
  Encodings in_tflite;
  Encodings in_onnx;
  Grouping grouping;
  size_t most_inputs;
  /// A bit for each input that decides a shape, and so must be known when compiling.
  uint32_t shape_inputs = 0;
  size_t most_outputs = 1;

  [[nodiscard]] Encodings accepted(Format format) const {
    return format == Format::tflite ? in_tflite : in_onnx;
  }
  [[nodiscard]] bool decides_shape(size_t input) const {
    return input < 32 && ((shape_inputs >> input) & 1) != 0;
  }
};

std::span<const Operator> operator_table();
/// Null if the format has no such operator.
const Operator* find_operator(std::string_view name, Format format);

/// Checks the node against its operator's row, and lowers it. Throws an InputError.
void lower(const Operator& row, OperatorContext& op);

}  // namespace tilesim
