#pragma once

#include "compiler/graph/graph.h"

namespace tilesim {

/// Inputs for one run.
struct Probe {
  std::string label;
  std::vector<Array> inputs;
};

/// Random and edge inputs, the same on every host. Small tensors get more runs than large ones. An
/// input that decides a shape keeps its value.
std::vector<Probe> probes_for(const Graph& graph);

}  // namespace tilesim
