#pragma once

#include <vector>

#include "compiler/graph/graph.h"

namespace tilesim {

/// An input that is the start of an output along `axis`, and so can lie within it.
struct Cache {
  TensorId past;
  TensorId present;
  size_t axis;
};

/// Among the inputs that are marked as caches.
std::vector<Cache> find_caches(const Graph& graph);

}  // namespace tilesim
