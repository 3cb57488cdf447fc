#pragma once

#include "compiler/backend/compilation.h"

namespace tilesim {

/// The graph that is lowered: with QDQ groups formed, constants folded and neighbours fused.
Graph after_transforms(Graph graph, TfliteReference reference, const CompileOptions& options = {});

/// Throws one InputError that lists every node that cannot be compiled, with the reason.
Program compile(Graph graph, const Settings& settings, const CompileOptions& options = {});

/// Compiles as far as `form`, and returns that as text.
std::string print_form(Form form, Graph graph, const Settings& settings,
                       const CompileOptions& options = {});

}  // namespace tilesim
