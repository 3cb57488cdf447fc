#pragma once

#include "compiler/graph/graph.h"

namespace tilesim {

/// A file or a caller may give a node the wrong number of operands, or shapes that do not fit. This
/// makes that the node's `problem`, so that the user learns of it together with all others.
void mark_malformed_nodes(Graph& graph);

/// Every tensor gets its value once, and before it is used. Each node without a `problem` has its
/// operator's arity, type of attributes and shapes. Anything else is a bug in whatever made the
/// graph, and throws a std::logic_error that names the node.
void verify(const Graph& graph);

}  // namespace tilesim
