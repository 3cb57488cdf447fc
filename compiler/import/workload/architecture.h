#pragma once

#include <functional>

#include "compiler/graph/input_shapes.h"
#include "compiler/import/workload/layers.h"

namespace tilesim::workload {

/// What a configuration describes, at any size of its inputs.
struct Architecture {
  /// Those without an element type have that of the activations.
  std::vector<Declared> inputs;
  /// How many of the last of them may be left out.
  size_t optional = 0;
  std::function<void(Layers&)> build;
};

/// An input of int64 with a batch of tokens.
Declared token_input(std::string name);

/// The ids, and the keys and values that each layer has of the context.
std::vector<Declared> decoder_inputs(int64_t layers, int64_t heads, int64_t head_size);

// Each reads the keys that its models have, and throws an InputError for a value that it lacks.

/// Llama, Mistral, Qwen2 and Qwen3.
Architecture llama(Config& config);
Architecture gpt2(Config& config);
Architecture bert(Config& config);
Architecture vit(Config& config);

}  // namespace tilesim::workload
