#pragma once

// One signature of a TFLite file, before its shapes are known.

#include "compiler/graph/input_shapes.h"
#include "compiler/graph/wiring.h"
#include "compiler/import/tflite/subgraph.h"

namespace tilesim::tflite {

struct Model {
  Subgraph main;
  /// It lies in the graph's storage, and has the subgraphs that operators call.
  ByteView file;
  std::vector<Declared> inputs;
  Wiring wiring;
  /// Of a model that Vela has compiled: each tensor's offset in the arena, or -1.
  std::vector<int64_t> arena_offsets;

  /// Closes the open sizes of an input, at those of `seen` if that has as many axes.
  void fix_shape(size_t input, const Dims& seen);
};

/// Whether it is a sound file in which Vela has put an operator for the Ethos-U.
bool has_npu_operator(ByteView file);
/// Whether it is a sound file that Vela has written, with such an operator or not.
bool is_by_vela(ByteView file);

/// With no signature it takes `serving_default`, or else the first subgraph. Throws an InputError
/// for a damaged file or a bad cut. What is sound but not supported is left in the nodes'
/// `problem`, for the compiler to report all at once.
Model read_model(SharedBytes bytes, const ImportOptions& options = {});

}  // namespace tilesim::tflite
