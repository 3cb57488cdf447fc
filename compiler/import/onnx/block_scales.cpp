// onnxruntime's operators on weights of 4 or 8 bits, with a scale for each block.

#include "compiler/import/onnx/translations.h"
#include "isa/base/units.h"
#include "isa/types/elements.h"
#include "isa/types/type_set.h"

namespace tilesim::onnx {
namespace {

using enum DataType;

int64_t size_named(std::string_view name, int64_t value) {
  if (value >= 1 && value <= kMaxTileElements) return value;
  throw InputError("{} is {}; accepted: 1 to {}", name, value, kMaxTileElements);
}

int64_t code_bits(Call& call) {
  const int64_t bits = call.integer("bits", 4);
  if (bits == 4 || bits == 8) return bits;
  throw InputError("bits is {}; accepted: 4, 8", bits);
}

/// The same elements. A constant stays where it is, which may be in a mapped file.
TensorId as_matrix(Call& call, TensorId id, const Dims& shape, std::string_view role) {
  if (call.shape(id).product() != shape.product()) call.require_shape(id, shape, role);
  Tensor tensor = call.graph().tensors[id];
  if (!tensor.data) return call.reshaped(id, shape);
  tensor.type.shape = shape;
  return call.graph().add(std::move(tensor));
}

/// The halves of each byte, the low one first, up to `length` of them along the last axis.
TensorId unpacked(Call& call, TensorId bytes, int64_t length) {
  Dims shape = call.shape(bytes);
  const TensorId whole = call.reshaped(bytes, {shape.product(), 1});
  const TensorId sixteen = call.scalar(16, uint8);
  const TensorId high = call.apply(OpKind::div, {whole, sixteen});
  const TensorId low = call.apply(OpKind::sub, {whole, call.apply(OpKind::mul, {high, sixteen})});
  shape.back() *= 2;
  return call.sliced(call.reshaped(call.joined({low, high}, 1), shape), shape.size() - 1, 0,
                     length);
}

/// A table of 4-bit codes as bytes, two in each. Signed ones become 8 more.
TensorId packed(Call& call, TensorId table, ByteView data) {
  Bytes codes = copy_of(data);
  if (call.element(table) == int4) {
    for (uint8_t& code : codes) code += 8;
  }
  Dims shape = call.shape(table);
  const int64_t length = std::exchange(shape.back(), ceil_div(shape.back(), 2));
  return call.constant(Array{uint8, shape, pack_rows(codes, length)});
}

}  // namespace

void matmul_nbits(Call& call, const Translation& row) {
  call.without_effect({"accuracy_level"});  // it is the least that will do
  call.require_default("weight_prepacked", 0);
  const int64_t bits = code_bits(call);
  const int64_t depth = size_named("K", call.required_integer("K"));
  const int64_t channels = size_named("N", call.required_integer("N"));
  const int64_t block = size_named("block_size", call.required_integer("block_size"));
  const int64_t blocks = ceil_div(depth, block);
  const TensorId x = call.input(0);
  if (call.shape(x).empty() || call.shape(x).back() != depth || block % 2 != 0) {
    throw InputError(
        "the input has shape {}, and block_size is {}; accepted: rows of K, {}, and an even size",
        bracketed(call.shape(x)), block, depth);
  }
  const TensorId codes =
      as_matrix(call, call.input(1), {channels, blocks * block * bits / 8}, "weight tensor");
  const TensorId scales = as_matrix(call, call.input(2), {channels, blocks}, "scale");
  std::optional<TensorId> zeros = call.optional_input(3);
  if (zeros && bits == 4 && call.element(*zeros) == uint8) {
    zeros = unpacked(call, as_matrix(call, *zeros, {channels, ceil_div(blocks, 2)}, "zero point"),
                     blocks);
  } else if (zeros) {
    zeros = as_matrix(call, *zeros, {channels, blocks}, "zero point");
  }
  call.set_result(call.infer(
      row.becomes, {x, codes, call.optional_input(5), scales, zeros}, {call.element(x)},
      ScaledMatMulAttributes{bits == 4 ? uint4 : uint8, block, zeros ? 0 : 1 << (bits - 1)}));
}

/// It picks the codes, their scales and their zero points, and widens only those.
void gather_block_quantized(Call& call, const Translation& row) {
  const TensorId table = call.input(0);
  const TensorId scales = call.input(2);
  const std::optional<TensorId> zeros = call.optional_input(3);
  require_type("the table", call.element(table), {int4, uint4, uint8});
  const bool in_bytes = code_bits(call) == 4 && call.element(table) == uint8;
  Dims shape = call.shape(table);
  const size_t axis = checked_axis(call.integer("gather_axis", 0), shape);
  const size_t blocked = checked_axis(call.integer("quantize_axis", 1), shape);
  const size_t last = shape.size() - 1;
  const int64_t block = size_named("block_size", call.integer("block_size", 128));
  if (in_bytes && axis == last)
    throw InputError("gather_axis is {}; accepted: one that is not packed", axis);
  if (in_bytes) shape.back() *= 2;

  const GatherAttributes along{.axis = static_cast<int64_t>(axis), .negative_indices = true};
  const auto picked = [&](TensorId id) {
    return axis == blocked ? id : call.apply(row.becomes, {id, call.input(1)}, along);
  };
  const auto picked_codes = [&](TensorId id, int64_t length) {
    if (in_bytes) return unpacked(call, picked(id), length);
    const std::optional<ByteView> data = call.values().try_fold(id);
    if (!is_packable(call.element(id)) || axis == last || !data || call.shape(id).empty())
      return picked(id);
    const TensorId codes = unpacked(call, picked(packed(call, id, *data)), length);
    if (call.element(id) == uint4) return codes;
    return call.apply(OpKind::sub, {call.cast(codes, int8), call.scalar(8, int8)});
  };
  const TensorId codes = picked_codes(table, shape.back());
  const TensorId steps = picked(scales);
  std::optional<TensorId> zero;
  if (zeros) {
    zero = picked_codes(*zeros, call.shape(scales, shape.size(), "scale").back());
  } else if (call.element(table) == uint8) {
    zero = call.broadcast(call.scalar(in_bytes ? 8 : 128, uint8), call.shape(steps));
  }
  const size_t moved = blocked > axis ? blocked + call.shape(codes).size() - shape.size() : blocked;
  const TensorId reals =
      call.infer(OpKind::dequantize, {codes, steps, zero}, {call.element(scales)},
                 QuantizeAttributes{static_cast<int64_t>(moved), block});
  call.set_result(axis == blocked ? call.apply(row.becomes, {reals, call.input(1)}, along) : reals);
}

}  // namespace tilesim::onnx
