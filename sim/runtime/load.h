#pragma once

// From a file to a graph or a program.

#include <functional>

#include "compiler/graph/graph.h"
#include "compiler/graph/input_shapes.h"
#include "sim/io/inputs.h"
#include "sim/runtime/options.h"
#include "sim/runtime/source_file.h"

namespace tilesim {

/// Gives the arrays for a model's inputs, from their names and their ids. After those it may have
/// entries for the model's `initializers`, which are given only by name.
using InputSource =
    std::function<GivenInputs(std::span<const std::string> names, std::span<const std::string> ids,
                              std::span<const std::string> initializers)>;

/// Reads "[NAME=]PATH" arguments, which must outlive it.
InputSource inputs_from(std::span<const std::string> arguments);

/// A model's graph, and the arrays that were given for its inputs.
struct ImportedModel {
  Graph graph;
  GivenInputs given;
  std::vector<std::string> included;
};

/// What a source says of the inputs of a step. Empty if none of them can be state.
std::vector<Declared> declared_inputs(const SourceFile& source, const SessionOptions& options);

ImportedModel import_model(SourceFile source, const InputSource& inputs,
                           const ImportOptions& options = {});

}  // namespace tilesim
