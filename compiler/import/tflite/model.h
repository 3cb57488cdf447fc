#pragma once

// One signature of a TFLite file, before its shapes are known.

#include <set>

#include "compiler/graph/graph.h"
#include "compiler/graph/input_shapes.h"

namespace tilesim::tflite {

struct Model {
  /// The shapes of all but its constants are only the file's hints.
  Graph graph;
  std::vector<Declared> inputs;
  /// A RESHAPE's `new_shape` or a SQUEEZE's `squeeze_dims`, by the position of its node.
  std::map<size_t, std::vector<int64_t>> lists;
  std::set<TensorId> variables;
  /// Of a model that Vela has compiled: each tensor's offset in the arena, or -1.
  std::vector<int64_t> arena_offsets;

  /// Closes the open sizes of an input, at those of `seen` if that has as many axes.
  void fix_shape(size_t input, const Dims& seen);
};

/// Whether it is a sound file in which Vela has put an operator for the Ethos-U.
bool has_npu_operator(ByteView file);
/// Whether it is a sound file that Vela has written, with such an operator or not.
bool is_by_vela(ByteView file);

/// With no `signature` it takes `serving_default`, or else the first subgraph. Throws an InputError
/// for a damaged file. What is sound but not supported is left in the nodes' `problem`, for the
/// compiler to report all at once.
Model read_model(SharedBytes file, const std::optional<std::string>& signature = {});

}  // namespace tilesim::tflite
