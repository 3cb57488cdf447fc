#pragma once

// A model after import: typed tensors, and nodes in an order in which they can run. An operator
// stands for its function of real numbers, and each tensor's type says how they are encoded.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/graph/attributes.h"
#include "compiler/graph/dialect.h"
#include "compiler/graph/open_sizes.h"
#include "isa/base/shared_bytes.h"
#include "isa/types/tensor.h"

namespace tilesim {

using TensorId = size_t;

struct Node;

struct Tensor {
  std::string name;
  /// What the source format calls it. One without an id is the compiler's own, and is not dumped.
  std::string id;
  TensorType type;
  /// The value of a constant, which lies in the graph's storage unless it is absent.
  std::optional<ByteView> data;
  /// Another tensor, whose codes this one reads with a quantization of its own.
  std::optional<TensorId> relabels;
  /// For an input or output of the graph that does not lie densely: its bytes per step on each
  /// axis.
  std::optional<Dims> strides;
  /// For a constant that was folded: the node that gave it.
  std::shared_ptr<const Node> folded_from;
  /// For an input of the graph: an output that extends or updates it does so in place, as state.
  bool is_cache = false;
};

struct Node {
  OpKind kind = OpKind::none;
  std::string name;
  std::vector<std::optional<TensorId>> inputs;  // an optional one may be absent
  std::vector<TensorId> outputs;
  Attributes attributes;
  /// Limits on the first result. They are all that a clamp does.
  Activation activation;
  /// Why it cannot be compiled, which is reported with the other nodes' problems. A node with
  /// neither this nor a kind only follows one that has a problem.
  std::string problem;
  /// The source format's word for its kind, if it has another. Neighbours that agree in this and in
  /// their name are parts of one operator of the source, and share its row in the report.
  std::string source_op;
  /// The names of the nodes that have become part of it.
  std::vector<std::string> fused;
  /// Of the operator in the file's main graph that it comes from.
  size_t position = 0;
  /// Whether the importer made it, as one step of an operator of the source.
  bool is_expansion = false;

  [[nodiscard]] std::string shown_op() const {
    return source_op.empty() ? std::string(name_of(kind)) : source_op;
  }
  [[nodiscard]] bool shares_row_with(const Node& other) const {
    return !source_op.empty() && source_op == other.source_op && name == other.name;
  }
  [[nodiscard]] bool is(std::initializer_list<OpKind> kinds) const {
    return is_one_of(kind, kinds);
  }
  [[nodiscard]] bool uses_variable() const {
    return is({OpKind::read_variable, OpKind::assign_variable});
  }
};

struct Graph {
  Dialect dialect;
  std::vector<Tensor> tensors;
  std::vector<Node> nodes;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  std::vector<OpenSize> open_sizes;
  std::vector<SharedBytes> storage;
  /// The part of the storage that the file does not hold.
  int64_t worked_out_bytes = 0;
  /// Which part of its model it is.
  ModelCut cut;
  /// From the positions of the nodes that are refused: what the user can run instead, if anything.
  std::function<std::string(std::span<const size_t>)> advise;

  [[nodiscard]] const Dialect& dialect_of(const Node& node) const {
    return node.is_expansion && dialect.of_expansions != nullptr ? *dialect.of_expansions : dialect;
  }
  ByteView keep(SharedBytes bytes) { return storage.emplace_back(std::move(bytes)); }
  /// Comes before a constant is worked out. Throws an InputError if they would outgrow their limit.
  void allow_worked_out(int64_t bytes);
  TensorId add(Tensor tensor);
  /// The tensor that holds the bytes of `id`.
  [[nodiscard]] TensorId stored_as(TensorId id) const { return tensors[id].relabels.value_or(id); }
  [[nodiscard]] const std::optional<ByteView>& data_of(TensorId id) const {
    return tensors[stored_as(id)].data;
  }
  [[nodiscard]] bool is_output(TensorId id) const;
};

/// The type of a quantized tensor's signs: the codes are the values.
inline TensorType raw_sign_type(const Dims& shape) { return {DataType::int8, shape, {{1}, {0}}}; }

/// Throws an InputError unless every tensor gets its value once, and before it is used.
void check_dataflow(const Graph& graph);

/// Throws an InputError if a model has more nodes than are accepted.
void check_node_count(size_t count);

}  // namespace tilesim
