#pragma once

#include "compiler/graph/graph.h"
#include "compiler/kernel/kernel_builder.h"

namespace tilesim {

/// Has each node's operator describe its kernels, in the graph's order. Nodes that cannot be
/// lowered are added to `failures`.
KernelModule lower_graph(const Graph& graph, const Settings& settings, bool compact,
                         Failures& failures);

}  // namespace tilesim
