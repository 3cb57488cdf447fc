#include "compiler/import/blocks/attention.h"

#include <algorithm>
#include <cmath>

#include "isa/base/units.h"
#include "isa/types/type_set.h"

namespace tilesim {
namespace {

using enum DataType;

// More bands would skip more of a triangle, but leave the array shorter passes.
constexpr int64_t kBands = 8;
constexpr int64_t kBandGranule = 32;
constexpr int64_t kMostScoreBytes = kMaxTensorBytes / 2;

/// All tensors here have batch, key heads, the query heads that share one, and two more axes.
class AttentionBuilder {
 public:
  AttentionBuilder(NodeBuilder& builder, const Attention& attention)
      : builder_(builder),
        own_(attention),
        query_(builder.shape(attention.query, 4, "query")),
        key_(builder.shape(attention.key, 4, "key")),
        element_(builder.element(attention.query)) {
    require_type("the query", element_, kWideFloatTypes);
    if (key_[0] != query_[0] || key_[3] != query_[3] || key_.product() == 0 ||
        query_.product() == 0 || query_[1] % key_[1] != 0) {
      throw InputError(
          "the query has shape {} and the key {}; accepted: no empty axis, one batch and head "
          "size, "
          "and equal groups of heads",
          bracketed(query_), bracketed(key_));
    }
    const int64_t size = builder.shape(attention.value, 4, "value")[3];
    builder.require_shape(attention.value, key_.part(0, 3).followed_by({size}), "value");
    const Dims scores = query_.part(0, 3).followed_by({key_[2]});
    for (const TensorId mask : attention.masks) {
      if (broadcast_shape(builder.shape(mask), scores) == scores) continue;
      throw InputError("a mask has shape {}; accepted: one that broadcasts to {}",
                       bracketed(builder.shape(mask)), bracketed(scores));
    }
  }

  Attended run() && {
    const int64_t rows = band_rows();
    std::vector<TensorId> parts;
    for (int64_t first = 0; first < query_[2]; first += rows) {
      parts.push_back(attend_band(band_at(first, std::min(rows, query_[2] - first))));
    }
    const Dims shape = {query_[0], query_[2], query_[1], builder_.shape(own_.value)[3]};
    return {builder_.reshaped(builder_.joined(parts, 1), shape), shown_};
  }

 private:
  struct Band {
    int64_t first;
    int64_t rows;
    int64_t first_key;
    int64_t keys;
  };

  [[nodiscard]] int64_t band_rows() const {
    if (own_.shown) return query_[2];
    const int64_t row_bytes = Dims{query_[0], query_[1], key_[2], size_of(float32)}.product();
    const int64_t most = std::max<int64_t>(kMostScoreBytes / row_bytes, 1);
    if (!own_.before && !own_.after) return most;
    return std::min(most, round_up(ceil_div(query_[2], kBands), kBandGranule));
  }

  /// It keeps one key at least, which a mask may then hide.
  [[nodiscard]] Band band_at(int64_t first, int64_t rows) const {
    int64_t begin = 0;
    int64_t end = key_[2];
    if (own_.after && !own_.shown)
      end = std::clamp<int64_t>(own_.offset + first + rows + *own_.after, 1, end);
    if (own_.before && !own_.shown && !own_.offsets) {
      begin = std::clamp<int64_t>(own_.offset + first - *own_.before, 0, end - 1);
    }
    return {first, rows, begin, end - begin};
  }

  /// Positions along the third axis of a tensor with heads.
  TensorId part_of(TensorId id, int64_t first, int64_t count) {
    const Dims shape = builder_.shape(id).widened(4, 1);
    const int64_t heads = std::min(shape[1], key_[1]);
    const TensorId grouped =
        builder_.reshaped(id, {shape[0], heads, shape[1] / heads, shape[2], shape[3]});
    return shape[2] == 1 ? grouped : builder_.sliced(grouped, 3, first, count);
  }

  TensorId show(Attention::Stage stage, TensorId scores) {
    if (own_.shown == stage) {
      shown_ = builder_.cast(builder_.reshaped(scores, query_.part(0, 3).followed_by({key_[2]})),
                             element_);
    }
    return scores;
  }

  TensorId times(TensorId id, float factor) {
    return builder_.apply(OpKind::mul, {id, builder_.scalar(factor, float32)});
  }

  TensorId plus_each(TensorId by_sequence, TensorId other) {
    return builder_.apply(OpKind::add,
                          {builder_.reshaped(by_sequence, {query_[0], 1, 1, 1, 1}), other});
  }

  /// For each query, the column that lies so far after its own key.
  TensorId columns(const Band& band, int64_t distance) {
    const int64_t first = band.first + distance - band.first_key;
    if (!own_.offsets) return builder_.counting(own_.offset + first, {band.rows, 1});
    return plus_each(*own_.offsets, builder_.counting(first, {band.rows, 1}));
  }

  TensorId masked(TensorId scores, const Band& band) {
    for (const TensorId whole : own_.masks) {
      TensorId mask = part_of(whole, band.first, band.rows);
      if (builder_.shape(mask)[4] > 1) mask = builder_.sliced(mask, 4, band.first_key, band.keys);
      scores = builder_.element(mask) == boolean
                   ? builder_.selected(mask, scores, builder_.scalar(-INFINITY, float32))
                   : builder_.apply(OpKind::add, {scores, mask});
    }
    const int64_t top = own_.offset + band.first - band.first_key;  // the first query's column
    std::optional<TensorId> first;
    std::optional<TensorId> last;
    if (own_.before && top + band.rows - 1 - *own_.before > 0) first = columns(band, -*own_.before);
    if (own_.after && (own_.offsets || top + *own_.after < band.keys - 1))
      last = columns(band, *own_.after);
    if (own_.lengths) {
      const TensorId end = plus_each(*own_.lengths, builder_.counting(-1 - band.first_key, {}));
      last = last ? builder_.apply(OpKind::minimum, {*last, end}) : end;
    }
    if (!first && !last) return scores;
    return builder_.infer(OpKind::band, {scores, first, last}, {float32},
                          BandAttributes{-INFINITY});
  }

  TensorId attend_band(const Band& band) {
    const TensorId query = part_of(own_.query, band.first, band.rows);
    const TensorId key = part_of(own_.key, band.first_key, band.keys);
    TensorId scores = builder_.infer(OpKind::batch_matmul, {query, key}, {float32},
                                     MatMulAttributes{{false, true}});
    const float scale = own_.scale.value_or(1 / std::sqrt(static_cast<float>(query_[3])));
    // The softmax can apply a scale as it goes, if nothing comes between.
    const bool scales_late =
        own_.masks.empty() && own_.softcap <= 0 && !own_.shown && std::isnormal(scale) && scale > 0;
    if (!scales_late) scores = show(Attention::Stage::scaled, times(scores, scale));
    if (own_.softcap > 0) {
      scores = times(builder_.apply(OpKind::tanh, {times(scores, 1 / own_.softcap)}), own_.softcap);
    }
    scores = show(Attention::Stage::masked, masked(show(Attention::Stage::capped, scores), band));
    const SoftmaxAttributes softmax{
        .beta = scales_late ? scale : 1,
        .allows_empty_rows = !own_.masks.empty() || own_.lengths || own_.before || own_.offset < 0};
    const TensorId weights = show(Attention::Stage::weights,
                                  builder_.infer(OpKind::softmax, {scores}, {element_}, softmax));
    const TensorId value = part_of(own_.value, band.first_key, band.keys);
    return builder_.transposed(builder_.apply(OpKind::batch_matmul, {weights, value}),
                               Dims{0, 3, 1, 2, 4});
  }

  NodeBuilder& builder_;
  const Attention& own_;
  Dims query_;
  Dims key_;
  DataType element_;
  std::optional<TensorId> shown_;
};

}  // namespace

TensorId split_heads(NodeBuilder& builder, TensorId x, int64_t heads, std::string_view role) {
  const Dims shape = builder.shape(x, 3, role);
  if (heads < 1 || heads > shape[2] || shape[2] % heads != 0) {
    throw InputError("the {} has shape {} for {} heads; accepted: heads of equal size", role,
                     bracketed(shape), heads);
  }
  return swap_heads(builder, builder.reshaped(x, {shape[0], shape[1], heads, shape[2] / heads}));
}

TensorId swap_heads(NodeBuilder& builder, TensorId x) {
  return builder.transposed(x, Dims{0, 2, 1, 3});
}

Attended attend(NodeBuilder& builder, const Attention& attention) {
  return AttentionBuilder(builder, attention).run();
}

TensorId rotated(NodeBuilder& builder, TensorId x, TensorId cos, TensorId sin, bool interleaved) {
  const Dims shape = builder.shape(x);
  const size_t axis = shape.size() - 1;
  const int64_t pairs = builder.shape(cos).back();
  if (pairs < 1 || 2 * pairs > shape[axis]) {
    throw InputError("it turns {} pairs; accepted for heads of size {}: 1 to {}", pairs,
                     shape[axis], shape[axis] / 2);
  }
  const int64_t step = interleaved ? 2 : 1;
  const TensorId a = builder.sliced(x, axis, 0, pairs, step);
  const TensorId b = builder.sliced(x, axis, interleaved ? 1 : pairs, pairs, step);
  const auto combine = [&](OpKind kind, TensorId for_a, TensorId for_b) {
    const TensorType products{float32, builder.shape(a)};
    const TensorId left = builder.add(OpKind::mul, {a, for_a}, products);
    const TensorId right = builder.add(OpKind::mul, {b, for_b}, products);
    return builder.add(kind, {left, right}, {builder.element(x), products.shape});
  };
  std::vector parts = {combine(OpKind::sub, cos, sin), combine(OpKind::add, sin, cos)};
  if (interleaved) {
    for (TensorId& part : parts) part = builder.reshaped(part, builder.shape(a).followed_by({1}));
    parts = {builder.reshaped(builder.joined(parts, axis + 1),
                              shape.part(0, axis).followed_by({2 * pairs}))};
  }
  if (2 * pairs < shape[axis])
    parts.push_back(builder.sliced(x, axis, 2 * pairs, shape[axis] - 2 * pairs));
  return builder.joined(parts, axis);
}

void add_token_choice(Graph& graph, TensorId logits) {
  NodeBuilder builder(graph, std::string(kNextToken), "ArgMax");
  const Dims shape = builder.shape(logits);
  if (!is_float(builder.element(logits)) || shape.size() < 2 || shape.size() > 3 ||
      shape.product() == 0) {
    throw InputError("output '{}' is {}; accepted as logits: floats of batch, (tokens,) vocabulary",
                     printable(graph.tensors[logits].name),
                     describe(builder.element(logits), shape));
  }
  if (shape.size() == 3) logits = builder.sliced(logits, 1, shape[1] - 1, 1);
  const TensorId token =
      builder.infer(OpKind::arg_max, {logits, builder.constant(Ints{-1})}, {int64},
                    ArgExtremeAttributes{.keep_dims = shape.size() == 2});
  graph.tensors[token].id = kNextToken;
  graph.outputs.push_back(token);
}

}  // namespace tilesim
