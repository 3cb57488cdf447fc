// The layers of language models whose state has a fixed size.

#include <cmath>

#include "compiler/import/onnx/translations.h"

namespace tilesim::onnx {
namespace {

/// Batch, tokens, heads and their size, where each head is repeated to make `wanted` of them.
TensorId linear_heads(Call& call, size_t input, int64_t given, int64_t wanted) {
  const TensorId packed = call.real_input(input).in(call);
  const Dims shape = call.shape(packed, 3, fmt::format("input {}", input));
  if (given < 1 || shape[2] % given != 0 || wanted % given != 0) {
    throw InputError(
        "its input {} has shape {} for {} heads; accepted: whole heads, which divide {}", input,
        bracketed(shape), given, wanted);
  }
  const int64_t size = shape[2] / given;
  TensorId split = call.reshaped(packed, {shape[0], shape[1], given, 1, size});
  if (wanted > given)
    split = call.broadcast(split, {shape[0], shape[1], given, wanted / given, size});
  return call.reshaped(split, {shape[0], shape[1], wanted, size});
}

}  // namespace

/// Token by token, each head's matrix decays, learns the value for its key, and answers its
/// queries.
void linear_attention(Call& call, const Translation& /*row*/) {
  call.without_effect({"chunk_size"});
  const size_t rule = call.choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
  const int64_t key_heads = call.required_integer("kv_num_heads");
  const int64_t query_heads = call.required_integer("q_num_heads");
  const int64_t heads = std::max(call.integer("v_num_heads", 0), key_heads);
  const TensorId queries = linear_heads(call, 0, query_heads, std::max(query_heads, heads));
  const TensorId keys = linear_heads(call, 1, key_heads, heads);
  const TensorId values = linear_heads(call, 2, heads, heads);
  const Dims asked = call.shape(queries);
  const int64_t batch = asked[0];
  const Dims matrices = {batch, heads, asked[3], call.shape(values)[3]};
  call.require_shape(keys, {batch, asked[1], heads, asked[3]}, "keys tensor");
  call.require_shape(values, {batch, asked[1], heads, matrices[3]}, "values tensor");
  std::optional<TensorId> decay;
  std::optional<TensorId> rate;
  if (rule <= 1) decay = exponential(term(linear_heads(call, 4, heads, heads))).in(call);
  if (rule % 2 == 0) rate = call.real_input(5).in(call);
  for (const size_t unused : {4, 5}) call.optional_input(unused);

  TensorId state =
      call.has_input(3) ? call.real_input(3).in(call) : call.filled(0, DataType::float32, matrices);
  call.require_shape(state, matrices, "past state");
  const auto product = [&](TensorId rows) {
    return call.apply(OpKind::batch_matmul, {rows, state});
  };
  std::vector<TensorId> answers;
  std::vector<TensorId> states;
  for (int64_t time = 0; time < asked[1]; ++time) {
    const auto now = [&](TensorId all, std::initializer_list<int64_t> shape) {
      if (call.shape(all).size() < 2 || call.shape(all)[1] != asked[1])
        throw InputError("a gate has shape {}; accepted: {} tokens", bracketed(call.shape(all)),
                         asked[1]);
      return call.reshaped(call.at(all, 1, time), shape);
    };
    if (decay)
      state =
          call.apply(OpKind::mul, {state, now(*decay, {batch, heads, call.shape(*decay)[3], 1})});
    Term learnt = term(now(values, {batch, heads, 1, matrices[3]}));
    if (rate) {
      learnt = learnt - term(product(now(keys, {batch, heads, 1, asked[3]})));
      learnt = learnt * term(now(*rate, {batch, call.shape(*rate, 3, "beta tensor")[2], 1, 1}));
    }
    state = (term(state) + term(now(keys, {batch, heads, asked[3], 1})) * learnt).in(call);
    answers.push_back(product(now(queries, {batch, heads, asked[2] / heads, asked[3]})));
    states.push_back(state);
  }
  const auto along_time = [&](const std::vector<TensorId>& all, const Dims& shape) {
    return all.empty() ? call.filled(0, DataType::float32, shape)
                       : call.reshaped(call.stacked(all, 1), shape);
  };
  const float given = call.real("scale", 0);
  const float scale = given != 0 ? given : 1 / std::sqrt(static_cast<float>(asked[3]));
  call.set_real_result(term(along_time(answers, {batch, asked[1], asked[2] * matrices[3]})) *
                       scale);
  const DataType kept = call.element(call.input(call.has_input(3) ? 3 : 0));
  if (call.wants_output(1)) call.set_result(call.cast(state, kept), 1);
  if (!call.wants_output(2)) return;
  call.set_result(
      call.cast(along_time(states, Dims{batch, asked[1]}.followed_by(matrices.part(1, 4))), kept),
      2);
}

void causal_conv(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  const Dims shape = call.shape(x, 3, "input");
  const int64_t taps = call.shape(call.input(1), 3, "filter")[2];
  call.require_shape(call.input(1), {shape[1], 1, std::max<int64_t>(taps, 1)}, "filter");
  const int64_t dilation = call.integer("dilation", 1);
  if (dilation < 1 || dilation > 1 << 20)
    throw InputError("dilation is {}; accepted: 1 to {}", dilation, 1 << 20);
  const Dims history = {shape[0], shape[1], (taps - 1) * dilation};
  const TensorId past =
      call.has_input(3) ? call.input(3) : call.filled(0, call.element(x), history);
  call.require_shape(past, history, "past state");
  const TensorId all = call.joined({past, x}, 2);
  const ConvAttributes attributes{{.dilation = {1, dilation}, .channels_first = true}};
  const Term sums = term(call.infer(row.becomes, {all, call.input(1), call.optional_input(2)},
                                    {DataType::float32}, attributes));
  const bool is_plain = call.choice("activation", {"none", "silu", "swish"}) == 0;
  call.set_real_result(is_plain ? sums : sums * sigmoid(sums));
  if (call.wants_output(1)) call.set_result(call.sliced(all, 2, shape[2], history[2]), 1);
}

}  // namespace tilesim::onnx
