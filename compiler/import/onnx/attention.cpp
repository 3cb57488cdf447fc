// Attention in its four spellings: ONNX's own, and onnxruntime's three.

#include "compiler/import/blocks/attention.h"

#include <cmath>

#include "compiler/import/onnx/translations.h"

namespace tilesim::onnx {
namespace {

using enum DataType;

/// To onnxruntime, 0 stands for the default.
std::optional<float> contrib_scale(Call& call) {
  const float scale = call.real("scale", 0);
  return scale == 0 ? std::nullopt : std::optional(scale);
}

/// A size of -1 stands for none.
std::optional<int64_t> window(Call& call, std::string_view name, int64_t least) {
  const int64_t size = call.integer(name, -1);
  if (size == -1) return std::nullopt;
  if (size < least) throw InputError("{} is {}; accepted: -1, or from {}", name, size, least);
  return std::min(size, kMaxTensorBytes);
}

TensorId per_sequence(Call& call, size_t i, const Attention& attention, std::string_view role) {
  const TensorId given = call.input(i);
  const int64_t batch = call.shape(attention.query)[0];
  if (call.shape(given).product() != batch) call.require_shape(given, {batch}, role);
  return call.cast(call.reshaped(given, {batch}), int32);
}

/// Puts the past at inputs `first` and `first + 1` in front of the key and the value.
void append_to_past(Call& call, size_t first, Attention& attention) {
  if (!call.has_input(first) && !call.has_input(first + 1)) return;
  attention.offset = call.shape(call.input(first), 4, "past key")[2];
  attention.key = call.joined({call.cache_input(first), attention.key}, 2);
  attention.value = call.joined({call.cache_input(first + 1), attention.value}, 2);
}

void set_presents(Call& call, const Attention& attention) {
  if (call.wants_output(1)) call.set_result(attention.key, 1);
  if (call.wants_output(2)) call.set_result(attention.value, 2);
}

void set_merged_result(Call& call, TensorId result) {
  const Dims shape = call.shape(result);
  call.set_result(call.reshaped(result, {shape[0], shape[1], shape[2] * shape[3]}));
}

/// One that is too short hides the keys after its end.
TensorId padded_mask(Call& call, TensorId mask, int64_t keys) {
  if (call.element(mask) != boolean && !is_float(call.element(mask)))
    mask = call.cast(mask, float32);
  Dims shape = call.shape(mask);
  if (shape.empty() || shape.back() >= keys) return mask;
  shape.back() = keys - shape.back();
  const DataType element = call.element(mask);
  const TensorId hidden = call.scalar(element == boolean ? 0 : -INFINITY, element);
  return call.joined({mask, call.broadcast(hidden, shape)}, shape.size() - 1);
}

/// onnxruntime adds a finite number to the scores of padding. The mask has each sequence's end, or
/// all the ends and then all the starts, or a number for each key that is above 0 if that counts.
void add_padding_mask(Call& call, size_t i, Attention& attention) {
  const float filter = call.real("mask_filter_value", -10000);
  if (!call.has_input(i)) return;
  const TensorId mask = call.input(i);
  const Dims shape = call.shape(mask);
  const int64_t batch = call.shape(attention.key, 4, "key")[0];
  const int64_t keys = call.shape(attention.key)[2];
  const auto compared = [&](OpKind kind, int64_t first) {
    const TensorId limits = call.reshaped(call.sliced(mask, 0, first, batch), {batch, 1, 1, 1});
    return call.infer(kind, {call.counting(0, {keys}), call.cast(limits, int32)}, {boolean});
  };
  TensorId counts = mask;
  if (shape == Dims{batch}) {
    counts = compared(OpKind::less, 0);
  } else if (shape == Dims{2 * batch}) {
    const TensorId before_end = compared(OpKind::less, 0);
    counts = call.apply(OpKind::logical_and, {before_end, compared(OpKind::greater_equal, batch)});
  } else if (shape.size() == 2 || shape.size() == 3) {
    const TensorId rows =
        call.reshaped(mask, {shape[0], 1, shape.size() == 3 ? shape[1] : 1, shape.back()});
    counts = call.infer(OpKind::greater, {rows, call.scalar(0, call.element(mask))}, {boolean});
  } else {
    throw InputError("the mask has shape {}; accepted: [{}], [{}], or one of 2 or 3 axes",
                     bracketed(shape), batch, 2 * batch);
  }
  attention.masks.push_back(
      call.selected(counts, call.scalar(0, float32), call.scalar(filter, float32)));
}

/// What MultiHeadAttention and onnxruntime's Attention end with.
void attend_with_masks(Call& call, Attention attention, size_t padding, size_t bias) {
  attention.scale = contrib_scale(call);
  add_padding_mask(call, padding, attention);
  if (call.has_input(bias)) attention.masks.push_back(call.input(bias));
  if (call.flag("unidirectional") && call.shape(attention.query)[2] > 1) attention.after = 0;
  set_merged_result(call, attend(call, attention).result);
}

/// The query, the key and the value lie side by side, with these widths and numbers of heads.
Attention from_packed(Call& call, TensorId packed, const Ints& widths, const Ints& heads) {
  std::array<TensorId, 3> parts{};
  int64_t first = 0;
  for (size_t i = 0; i < parts.size(); first += widths[i++]) {
    parts.at(i) =
        split_heads(call, call.sliced(packed, 2, first, widths[i]), heads[i], "packed input");
  }
  return {parts[0], parts[1], parts[2]};
}

Attention grouped_operands(Call& call) {
  const int64_t heads = call.required_integer("num_heads");
  const int64_t shared = call.required_integer("kv_num_heads");
  if (call.has_input(1)) {
    return {split_heads(call, call.input(0), heads, "query"),
            split_heads(call, call.input(1), shared, "key"),
            split_heads(call, call.input(2), shared, "value")};
  }
  const int64_t width = call.shape(call.input(0), 3, "packed input")[2];
  if (shared < 1 || heads < shared || heads > width || width % (heads + 2 * shared) != 0) {
    throw InputError(
        "the packed input has width {} for {} and {} heads; accepted: heads of equal size", width,
        heads, shared);
  }
  const int64_t size = width / (heads + 2 * shared);
  return from_packed(call, call.input(0), {heads * size, shared * size, shared * size},
                     {heads, shared, shared});
}

}  // namespace

void standard_attention(Call& call, const Translation& /*row*/) {
  call.without_effect({"softmax_precision"});  // it is always float32
  const bool has_heads = call.shape(call.input(0)).size() == 4;
  const auto operand = [&](size_t i, std::string_view heads, std::string_view role) {
    call.without_effect({heads});
    return has_heads ? call.input(i)
                     : split_heads(call, call.input(i), call.required_integer(heads), role);
  };
  Attention attention{operand(0, "q_num_heads", "query"), operand(1, "kv_num_heads", "key"),
                      operand(2, "kv_num_heads", "value"), call.attribute<float>("scale"),
                      call.real("softcap", 0)};
  append_to_past(call, 4, attention);
  set_presents(call, attention);
  const int64_t queries = call.shape(attention.query)[2];
  const int64_t keys = call.shape(attention.key, 4, "key")[2];
  if (call.has_input(3)) attention.masks = {padded_mask(call, call.input(3), keys)};
  if (call.opset() >= 25) {
    attention.before = window(call, "left_window_size", 0);
    attention.after = window(call, "right_window_size", 0);
  }
  if (call.flag("is_causal")) attention.after = 0;
  if (call.has_input(6)) attention.lengths = per_sequence(call, 6, attention, "list of lengths");
  if (attention.lengths && !call.has_input(4)) {  // the queries are the last that count
    attention.offset = keys - queries;
    attention.offsets = call.apply(OpKind::add, {*attention.lengths, call.counting(-queries, {})});
  }
  const int64_t stage = call.integer("qk_matmul_output_mode", 0);
  if (stage < 0 || stage > 3)
    throw InputError("qk_matmul_output_mode is {}; accepted: 0 to 3", stage);
  if (call.wants_output(3)) attention.shown = static_cast<Attention::Stage>(stage);
  const auto [result, scores] = attend(call, attention);
  has_heads ? call.set_result(swap_heads(call, result)) : set_merged_result(call, result);
  if (scores) call.set_result(*scores, 3);
}

void multi_head_attention(Call& call, const Translation& /*row*/) {
  const int64_t heads = call.required_integer("num_heads");
  const std::optional<TensorId> bias = call.optional_input(3);
  int64_t used = 0;  // of the bias
  const auto operand = [&](size_t i, std::string_view role) {
    TensorId x = call.input(i);
    if (i > 0 && call.shape(x).size() == 4) return x;  // keys from a cache have had their bias
    const int64_t width = call.shape(x, 3, role)[2];
    if (bias) {
      const Dims all = call.shape(*bias, 1, "bias");
      if (used + width > all[0]) call.require_shape(*bias, {used + width}, "bias");
      x = call.apply(OpKind::add,
                     {x, call.sliced(*bias, 0, std::exchange(used, used + width), width)});
    }
    return split_heads(call, x, heads, role);
  };
  Attention attention{operand(0, "query"), operand(1, "key"), operand(2, "value")};
  append_to_past(call, 6, attention);
  set_presents(call, attention);
  attend_with_masks(call, attention, 4, 5);
}

/// It has the projection too, and one cache for both keys and values.
void projected_attention(Call& call, const Translation& /*row*/) {
  call.require_default("do_rotary", 0);
  call.require_default("past_present_share_buffer", 0);
  call.without_effect({"rotary_embedding_dim"});
  const int64_t heads = call.required_integer("num_heads");
  const int64_t width = call.shape(call.input(1), 2, "weight matrix")[1];
  const Ints widths = call.attribute<Ints>("qkv_hidden_sizes").value_or(Ints(3, width / 3));
  const auto is_part = [&](int64_t part) { return part > 0 && part < width; };
  if (widths.size() != 3 || !std::ranges::all_of(widths, is_part) ||
      widths[0] + widths[1] + widths[2] != width) {
    throw InputError("the widths are {}; accepted: three that add up to {}", bracketed(widths),
                     width);
  }
  const TensorType data{call.element(call.input(0)), call.shape(call.input(0), 3, "input")};
  const TensorId packed = call.infer(OpKind::batch_matmul,
                                     {call.input(0), call.input(1), call.optional_input(2)}, data);
  Attention attention = from_packed(call, packed, widths, Ints(3, heads));
  if (call.has_input(4) || call.wants_output(1)) {
    const Dims one = Dims{1}.followed_by(call.shape(attention.key));
    const TensorId key = call.reshaped(attention.key, one);
    TensorId both = call.joined({key, call.reshaped(attention.value, one)}, 0);
    if (call.has_input(4)) {
      attention.offset = call.shape(call.input(4), 5, "past")[3];
      both = call.joined({call.cache_input(4), both}, 3);
    }
    if (call.wants_output(1)) call.set_result(both, 1);
    const Dims each = call.shape(both).part(1, 5);
    attention.key = call.reshaped(call.sliced(both, 0, 0, 1), each);
    attention.value = call.reshaped(call.sliced(both, 0, 1, 1), each);
  }
  attend_with_masks(call, attention, 3, 5);
}

/// The cache may have room to spare. Each sequence has a length of its own, up to the total.
void group_query_attention(Call& call, const Translation& /*row*/) {
  call.require_default("causal", 1);
  call.require_default("qk_output", 0);
  if (call.integer("smooth_softmax", -1) == 1) throw InputError("smooth_softmax is 1; accepted: 0");
  Attention attention = grouped_operands(call);
  const int64_t batch = call.shape(attention.query)[0];
  const int64_t tokens = call.shape(attention.query)[2];
  const Ints totals = call.integers_from(6, "total_sequence_length");
  if (totals.size() != 1 || totals[0] < tokens || totals[0] > kMaxTensorBytes) {
    throw InputError("total_sequence_length is {}; accepted: one number from {}", bracketed(totals),
                     tokens);
  }
  const int64_t total = totals[0];
  attention.offset = total - tokens;
  TensorId positions = call.counting(0, {1, tokens});
  if (total > tokens) {
    const TensorId last = per_sequence(call, 5, attention, "list of lengths");
    attention.offsets = call.apply(OpKind::add, {last, call.counting(1 - tokens, {})});
    positions = call.apply(OpKind::add, {call.reshaped(*attention.offsets, {batch, 1}), positions});
  } else {
    call.input(5);  // a prompt starts at 0, and any padding follows it
  }

  const bool interleaved = call.flag("rotary_interleaved");
  for (const size_t i : {7, 8, 9}) call.optional_input(i);  // they have no effect without do_rotary
  if (call.flag("do_rotary")) {
    TensorId turns = positions;
    if (call.has_input(9)) {
      turns = call.cast(call.input(9), int32);
      call.require_shape(turns, {batch, tokens}, "position_ids tensor");
      if (total == tokens)
        turns =
            call.apply(OpKind::add, {call.sliced(call.sliced(turns, 0, 0, 1), 1, 0, 1), positions});
    }
    const TensorId cos = angles_at(call, call.input(7), turns);
    const TensorId sin = angles_at(call, call.input(8), turns);
    attention.query = rotated(call, attention.query, cos, sin, interleaved);
    attention.key = rotated(call, attention.key, cos, sin, interleaved);
  }

  if (call.has_input(3) || total > tokens) {
    const int64_t room = call.shape(call.input(3), 4, "past key")[2];
    if (room == 0 && total == tokens) {
      append_to_past(call, 3, attention);
    } else {
      const TensorId indices = call.broadcast(positions, {batch, tokens});
      const ScatterAttributes along{2, std::max(room, total)};
      attention.key =
          call.apply(OpKind::tensor_scatter, {call.cache_input(3), attention.key, indices}, along);
      attention.value = call.apply(OpKind::tensor_scatter,
                                   {call.cache_input(4), attention.value, indices}, along);
    }
  }
  set_presents(call, attention);
  attention.key = call.sliced(attention.key, 2, 0, total);
  attention.value = call.sliced(attention.value, 2, 0, total);
  attention.scale = contrib_scale(call);
  attention.softcap = call.real("softcap", 0);
  attention.after = 0;
  if (const std::optional<int64_t> size = window(call, "local_window_size", 1))
    attention.before = *size - 1;
  if (call.has_input(10)) attention.masks = {call.input(10)};
  set_merged_result(call, attend(call, attention).result);
}

}  // namespace tilesim::onnx
