#pragma once

// SCALE-Sim's topology files: a line for each layer, as a convolution or as M, N and K.

#include "compiler/graph/graph.h"
#include "compiler/graph/open_sizes.h"

namespace tilesim {

/// By its heading.
bool is_topology(std::string_view text);

/// Each layer has an input and an output of its own, and absent weights. Throws an InputError that
/// names the line.
Graph import_topology(std::string_view text, const ImportOptions& options);

}  // namespace tilesim
