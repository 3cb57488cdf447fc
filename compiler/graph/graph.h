#pragma once

// A model after import: typed tensors, and nodes in an order in which they can run.

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "isa/data/tensor.h"

namespace tilesim {

using TensorId = size_t;

struct Tensor {
  std::string name;
  /// What the source format calls it.
  std::string id;
  TensorType type;
  /// The value of a constant, which lies in the graph's storage.
  std::optional<ByteView> data;
};

/// A fused activation, as limits on the real result.
struct Activation {
  float min = -std::numeric_limits<float>::infinity();
  float max = std::numeric_limits<float>::infinity();
};

/// Each operator reads the members that apply to it. Pairs are rows, then columns.
struct Attributes {
  std::array<int64_t, 2> window{1, 1};
  std::array<int64_t, 2> step{1, 1};
  std::array<int64_t, 2> dilation{1, 1};
  bool same_padding = false;
  Activation activation;
  bool keep_dims = false;
  float beta = 1;
};

struct Node {
  std::string op;
  std::string name;
  std::vector<std::optional<TensorId>> inputs;  // an optional one may be absent
  std::vector<TensorId> outputs;
  Attributes attributes;
  /// What the importer could not represent. It is reported with the other nodes' problems.
  std::string problem;
};

struct Graph {
  std::vector<Tensor> tensors;
  std::vector<Node> nodes;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  std::vector<Bytes> storage;

  Graph() = default;
  Graph(Graph&&) = default;  // a copy's constants would still point into this one
  Graph& operator=(Graph&&) = default;

  ByteView keep(Bytes bytes) { return storage.emplace_back(std::move(bytes)); }
};

/// Throws an InputError unless every tensor gets its value once, and before it is used.
void check_dataflow(const Graph& graph);

}  // namespace tilesim
