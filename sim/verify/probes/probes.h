#pragma once

#include "compiler/graph/graph.h"
#include "isa/program/program.h"

namespace tilesim {

/// Inputs for one run.
struct Probe {
  std::string label;
  std::vector<Array> inputs;
};

struct ProbeOptions {
  std::optional<int64_t> seed;
  /// Fewer than there would be are picked evenly among them, and more are random.
  std::optional<int64_t> count;
};

/// Inputs that tell a wrong kernel from the model, the same every time: random and edge values, and
/// ties and lone extremes for each operator. Small tensors get more runs than large ones. An input
/// that decides a shape keeps its value, and indices keep within their range.
std::vector<Probe> probes_for(const Graph& graph, const Settings& machine = default_settings(),
                              const Program& kernel = {}, const ProbeOptions& options = {});

}  // namespace tilesim
