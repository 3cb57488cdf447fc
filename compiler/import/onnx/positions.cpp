// Operators that go by an element's position along an axis.

#include "compiler/import/blocks/along_axis.h"
#include "compiler/import/blocks/attention.h"
#include "compiler/import/onnx/translations.h"

namespace tilesim::onnx {
namespace {

using enum DataType;

/// The input has batch, heads, positions and size, or else batch, positions and all its heads.
void rotate_input(Call& call, TensorId cos, TensorId sin, int64_t heads) {
  const TensorId x = call.input(0);
  const bool has_heads = call.shape(x).size() == 4;
  const TensorId split = has_heads ? x : split_heads(call, x, heads, "input");
  const int64_t given = call.integer("rotary_embedding_dim", 0);
  const int64_t turned = given == 0 ? call.shape(split)[3] : given;
  if (2 * call.shape(cos)[3] != turned) {
    throw InputError("the tables have {} columns; accepted: half of {}", call.shape(cos)[3],
                     turned);
  }
  const TensorId result = rotated(call, split, cos, sin, call.flag("interleaved"));
  call.set_result(has_heads ? result : call.reshaped(swap_heads(call, result), call.shape(x)));
}

}  // namespace

TensorId angles_at(Call& call, TensorId table, std::optional<TensorId> positions) {
  if (positions) {
    (void)call.shape(table, 2, "table of angles");
    table = call.apply(OpKind::gather, {table, *positions});
  }
  const Dims shape = call.shape(table, 3, "table of angles");
  return call.reshaped(table, {shape[0], 1, shape[1], shape[2]});
}

void rotary_embedding(Call& call, const Translation& /*row*/) {
  const TensorId cos = angles_at(call, call.input(1), call.optional_input(3));
  const TensorId sin = angles_at(call, call.input(2), call.optional_input(3));
  rotate_input(call, cos, sin, call.integer("num_heads", 0));
}

/// A single position is that of the first token.
void contrib_rotary_embedding(Call& call, const Translation& /*row*/) {
  call.require_default("is_packed_batching", 0);
  if (const float scale = call.real("scale", 1); scale != 1)
    throw InputError("scale is {}; accepted: 1", scale);
  const Dims shape = call.shape(call.input(0)).widened(3, 1);
  TensorId positions = call.input(1);
  if (call.shape(positions).size() < 2) {
    const TensorId first = call.cast(call.reshaped(positions, {1, 1}), int32);
    positions = call.apply(OpKind::add, {first, call.counting(0, {shape[shape.size() - 2]})});
  }
  const TensorId cos = angles_at(call, call.input(2), positions);
  const TensorId sin = angles_at(call, call.input(3), positions);
  const int64_t heads = call.integer("num_heads", 0);
  rotate_input(call, cos, sin,
               heads != 0 ? heads : shape[2] / std::max<int64_t>(2 * call.shape(cos)[3], 1));
}

void tensor_scatter(Call& call, const Translation& row) {
  const TensorId cache = call.cache_input(0);
  const Dims shape = call.shape(cache);
  const size_t axis = checked_axis(call.integer("axis", -2), shape);
  const int64_t count = call.shape(call.input(1), shape.size(), "update")[axis];
  TensorId indices = call.counting(0, {1, count});
  if (call.has_input(2)) {
    call.require_shape(call.input(2), {shape[0]}, "write_indices tensor");
    const TensorId starts = call.reshaped(call.input(2), {shape[0], 1});
    indices = call.apply(OpKind::add, {starts, call.cast(indices, call.element(starts))});
  } else {
    indices = call.broadcast(indices, {shape[0], count});
  }
  if (call.choice("mode", {"linear", "circular"}) == 1) {
    const TensorId length = call.cast(call.counting(shape[axis], {}), call.element(indices));
    indices = call.apply(OpKind::floor_mod, {indices, length});
  }
  call.set_result(call.apply(row.becomes, {cache, call.input(1), indices},
                             ScatterAttributes{axis, shape[axis]}));
}

void triangle(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  const Dims shape = call.shape(x);
  if (shape.size() < 2)
    throw InputError("the input has shape {}; accepted: 2 axes or more", bracketed(shape));
  TensorId diagonal = call.counting(0, {shape[shape.size() - 2], 1});
  if (call.has_input(1)) {
    const TensorId shift = call.reshaped(call.input(1), {});
    diagonal = call.apply(OpKind::add, {call.cast(diagonal, call.element(shift)), shift});
  }
  call.set_result(call.infer(
      row.becomes, call.flag("upper", true) ? NodeInputs{x, diagonal} : NodeInputs{x, {}, diagonal},
      call.type(x)));
}

void cumulative(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  const size_t axis = checked_axis(call.integer_from(1, "axis"), call.shape(x));
  call.set_result(running(call, x, axis, row.becomes == OpKind::add ? kAddition : kMultiplication,
                          call.flag("reverse"), call.flag("exclusive")));
}

void log_cumulative_exp(Call& call, const Translation& /*row*/) {
  const TensorId x = call.real_input(0).in(call);
  const size_t axis = checked_axis(call.integer("axis", 0), call.shape(x));
  call.set_real_result(term(running(call, x, axis, {log_add_exp, Activation().min})));
}

void top_k(Call& call, const Translation& row) {
  call.without_effect({"sorted"});  // they always are
  const TopKAttributes attributes{
      call.integer("axis", -1),
      call.opset() < 10 ? call.required_integer("k") : call.integer_from(1, "k"),
      call.flag("largest", true)};
  const std::vector<TensorId> results =
      call.infer(row.becomes, {call.input(0)},
                 std::vector<TensorType>{call.type(call.input(0)), {int64}}, attributes);
  for (size_t i = 0; i < results.size(); ++i) {
    if (call.wants_output(i)) call.set_result(results[i], i);
  }
}

}  // namespace tilesim::onnx
