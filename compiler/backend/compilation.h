#pragma once

#include "compiler/backend/options.h"
#include "compiler/graph/graph.h"
#include "isa/program/program.h"

namespace tilesim {

/// Lowers every node in turn, without first improving the graph, and makes a program of them.
Program compile_as_given(const Graph& graph, const Settings& settings,
                         const CompileOptions& options = {});

}  // namespace tilesim
