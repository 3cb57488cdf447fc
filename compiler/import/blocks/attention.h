#pragma once

// The parts of a transformer that ONNX's operators and the described workloads share.

#include "compiler/import/blocks/node_builder.h"

namespace tilesim {

/// From batch, positions, heads * size to batch, heads, positions, size. The second exchanges the
/// two axes in the middle.
TensorId split_heads(NodeBuilder& builder, TensorId x, int64_t heads, std::string_view role);
TensorId swap_heads(NodeBuilder& builder, TensorId x);

/// softmax(query key' scale + biases) value, in which several heads of the query may share one of
/// the key and the value.
struct Attention {
  /// What the scores are when they are shown.
  enum class Stage : uint8_t { scaled, capped, masked, weights };

  /// Each has batch, heads, positions and a head's size.
  TensorId query;
  TensorId key;
  TensorId value;
  /// By default, one over the root of a head's size.
  std::optional<float> scale;
  /// If it is above 0, each score becomes softcap * tanh(score / softcap).
  float softcap = 0;
  /// Each broadcasts to batch, heads, queries and keys. A bool says which keys count, and anything
  /// else is added.
  std::vector<TensorId> masks;

  /// The position of the first query among the keys.
  int64_t offset = 0;
  /// The same as an int32 for each sequence. `offset` is then the most that it can be.
  std::optional<TensorId> offsets;
  /// How many keys a query sees on either side of its own. A causal mask has 0 after it.
  std::optional<int64_t> before;
  std::optional<int64_t> after;
  /// An int32 for each sequence: how many of the keys count.
  std::optional<TensorId> lengths;
  std::optional<Stage> shown;
};

struct Attended {
  /// Batch, positions, heads and a head's size. A query that sees no key gives zeros.
  TensorId result;
  /// Batch, heads, queries and keys, if they are shown.
  std::optional<TensorId> scores;
};

/// The queries go in bands, each of which meets only the keys that it can see.
Attended attend(NodeBuilder& builder, const Attention& attention);

/// Turns pairs of the first elements on the last axis of `x`: neighbours if `interleaved`, and
/// otherwise those of its two halves. `cos` and `sin` have an element for each pair, and broadcast.
TensorId rotated(NodeBuilder& builder, TensorId x, TensorId cos, TensorId sin, bool interleaved);

/// Adds an output with the position of the largest of each sequence's last logits.
void add_token_choice(Graph& graph, TensorId logits);
inline constexpr std::string_view kNextToken = "next_token";

}  // namespace tilesim
