#pragma once

#include "compiler/graph/graph.h"
#include "sim/runtime/workload.h"

namespace tilesim {

/// Reads "[NAME=]PATH" arguments, which must outlive it.
InputSource inputs_from(std::span<const std::string> arguments);

/// A model's graph, and the arrays that were given for its inputs.
struct ImportedModel {
  Graph graph;
  GivenInputs given;
  std::vector<std::string> included;
};

ImportedModel import_model(SourceFile source, const InputSource& inputs,
                           const ImportOptions& options = {});

}  // namespace tilesim
