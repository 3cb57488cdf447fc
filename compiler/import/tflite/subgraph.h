#pragma once

#include <set>

#include "compiler/graph/graph.h"

namespace tilesim::tfl {
struct Buffer;
struct Code;
struct Operator;
struct Subgraph;
}  // namespace tilesim::tfl

namespace tilesim::tflite {

/// One subgraph of a file, with a tensor for each of its own and a node for each operator. The
/// shapes of all but its constants are only the file's hints.
struct Subgraph {
  Graph graph;
  /// By the `position` of a node.
  std::vector<const tfl::Operator*> operators;
  /// The tensors that an operator keeps its state in. Their data is the initial value.
  std::set<TensorId> variables;
  /// Why tensors cannot be represented, where no node has that as its `problem`.
  std::map<TensorId, std::string> problems;

  /// Null for a node that no file has.
  [[nodiscard]] const tfl::Operator* stored(const Node& node) const {
    return node.position < operators.size() ? operators[node.position] : nullptr;
  }
};

/// `file` has been verified. Throws an InputError if it is damaged in another way.
Subgraph read_subgraph(ByteView file, const tfl::Subgraph& stored);

std::string operator_name(const tfl::Code& code);
/// Empty for a buffer without data.
std::optional<ByteView> data_of(const tfl::Buffer& buffer, ByteView file);

}  // namespace tilesim::tflite
