#include "compiler/import/tflite/builtins.h"

#include "compiler/import/tflite/result_shapes.h"
#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/types/elements.h"

namespace tilesim::tflite {

const Builtin* find_builtin(std::string_view name) {
  using enum Mixing;
  static constexpr auto kBuiltins = std::to_array<Builtin>({
      {"ABS", 5, same},
      {"ADD", 6, broadcast},
      {"ARG_MAX", 3, arg_extreme},
      {"ARG_MIN", 3, arg_extreme},
      {"AVERAGE_POOL_2D", 3, pool, image},
      {"BATCH_MATMUL", 5, batch_matmul},
      {"BATCH_TO_SPACE_ND", 4, batch_to_space, image},
      {"BROADCAST_TO", 5, broadcast_to},
      {"CAST", 10, same},
      {"CEIL", 1, same},
      {"CONCATENATION", 7, concatenation},
      {"CONV_2D", 8, conv, image},
      {"DEPTHWISE_CONV_2D", 7, depthwise_conv, image},
      {"DEPTH_TO_SPACE", 2, depth_to_space, image},
      {"DEQUANTIZE", 10, same},
      {"DIV", 2, broadcast},
      {"ELU", 1, same},
      {"EQUAL", 5, broadcast},
      {"EXP", 2, same},
      {"EXPAND_DIMS", 1, expand_dims, reshapes},
      {"FILL", 5, broadcast_to},
      {"FLOOR", 1, same},
      {"FLOOR_DIV", 3, broadcast},
      {"FLOOR_MOD", 2, broadcast},
      {"FULLY_CONNECTED", 17, fully_connected, weighs_rows},
      {"GATHER", 8, gather, gathers},
      {"GATHER_ND", 6, gather_nd, gathers},
      {"GELU", 3, same},
      {"GREATER", 3, broadcast},
      {"GREATER_EQUAL", 3, broadcast},
      {"HARD_SWISH", 1, same},
      {"L2_NORMALIZATION", 2, same, last_axis},
      {"LEAKY_RELU", 2, same},
      {"LESS", 3, broadcast},
      {"LESS_EQUAL", 2, broadcast},
      {"LOG", 2, same},
      {"LOGICAL_AND", 1, broadcast},
      {"LOGICAL_NOT", 1, same},
      {"LOGICAL_OR", 1, broadcast},
      {"LOGISTIC", 3, same},
      {"LOG_SOFTMAX", 2, same, last_axis},
      {"MAXIMUM", 4, broadcast},
      {"MAX_POOL_2D", 3, pool, image},
      {"MEAN", 3, reduce},
      {"MINIMUM", 4, broadcast},
      {"MIRROR_PAD", 3, pad},
      {"MUL", 8, broadcast},
      {"NEG", 1, same},
      {"NOT_EQUAL", 4, broadcast},
      {"PACK", 5, pack},
      {"PAD", 6, pad},
      {"PADV2", 6, pad},
      {"POW", 1, broadcast},
      {"PRELU", 1, broadcast},
      {"QUANTIZE", 6, same},
      {"REDUCE_MAX", 3, reduce},
      {"REDUCE_MIN", 3, reduce},
      {"REDUCE_PROD", 2, reduce},
      {"RELU", 3, same},
      {"RELU6", 3, same},
      {"RELU_0_TO_1", 1, same},
      {"RELU_N1_TO_1", 1, same},
      {"RESHAPE", 1, reshape, reshapes},
      {"RESIZE_BILINEAR", 4, resize, image},
      {"RESIZE_NEAREST_NEIGHBOR", 4, resize, image},
      {"REVERSE_V2", 4, same, reverses},
      {"ROUND", 1, same},
      {"RSQRT", 3, same},
      {"SELECT", 4, select},
      {"SELECT_V2", 2, select},
      {"SHAPE", 1, shape_of},
      {"SIGN", 2, same},
      {"SLICE", 8, slice, slices},
      {"SOFTMAX", 4, same, last_axis},
      {"SPACE_TO_BATCH_ND", 4, space_to_batch, image},
      {"SPACE_TO_DEPTH", 2, space_to_depth, image},
      {"SPLIT", 5, split_evenly},
      {"SPLIT_V", 3, split_v},
      {"SQRT", 2, same},
      {"SQUARE", 1, same},
      {"SQUARED_DIFFERENCE", 2, broadcast},
      {"SQUEEZE", 2, squeeze, reshapes},
      {"STRIDED_SLICE", 8, strided_slice, slices},
      {"SUB", 5, broadcast},
      {"SUM", 2, reduce},
      {"TANH", 3, same},
      {"TILE", 3, tile},
      {"TRANSPOSE", 9, transpose},
      {"TRANSPOSE_CONV", 5, transpose_conv, image},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", 4, lstm, any},
      {"UNPACK", 6, unpack},
  });
  const auto found = std::ranges::find(kBuiltins, name, &Builtin::name);
  return found == kBuiltins.end() ? nullptr : &*found;
}

const TensorType& Operands::type(size_t i) const {
  if (i >= node.inputs.size() || !node.inputs[i]) throw InputError("its input {} is missing", i);
  return graph.tensors[*node.inputs[i]].type;
}

const Dims& Operands::shape(size_t i, size_t rank) const {
  if (shape(i).size() == rank) return shape(i);
  throw InputError("its input {} has shape {}; accepted: {} axes", i, bracketed(shape(i)), rank);
}

std::vector<int64_t> Operands::numbers(size_t i) const {
  if (type(i).bytes() == 0) return {};  // a file stores no data for an empty constant
  const std::optional<ByteView>& data = graph.data_of(*node.inputs[i]);
  if (data && is_size_type(type(i).element)) return decode_integers(type(i).element, *data);
  throw InputError(
      "its input {} decides a shape, and is {}; accepted: int32 or int64 that is a model input, or "
      "follows from constants and shapes",
      i, data ? name_of(type(i).element) : "computed from data");
}

int64_t Operands::number(size_t i) const {
  const std::vector<int64_t> values = numbers(i);
  if (values.size() == 1) return values[0];
  throw InputError("its input {} has {} elements; accepted: 1", i, values.size());
}

const Dims& Operands::hint() const {
  if (node.outputs.empty()) throw InputError("its output 0 is missing");
  return graph.tensors[node.outputs[0]].type.shape;
}

StridedSlice Operands::strided_slice() const {
  return {shape(0), numbers(1), numbers(2), numbers(3), node.attributes.masks};
}

}  // namespace tilesim::tflite
