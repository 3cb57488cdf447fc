#pragma once

// The back end: lower, partition, schedule, allocate and generate. It lies below the transforms,
// since they fold a constant by compiling its node.

#include "compiler/backend/options.h"
#include "compiler/graph/graph.h"
#include "isa/program/program.h"

namespace tilesim {

/// What a model is after each stage of the compiler.
enum class Form : uint8_t { graph, kernels, schedule, addresses, code };
inline constexpr std::array<std::string_view, 5> kFormNames = {"graph", "kernels", "schedule",
                                                               "addresses", "code"};

/// Makes a program of a graph without first improving it. Throws one InputError that lists every
/// node that cannot be compiled, with the reason.
Program compile_as_given(const Graph& graph, const Settings& settings,
                         const CompileOptions& options = {});

/// The same as far as `form`, which it returns as text.
std::string print_as_given(Form form, const Graph& graph, const Settings& settings,
                           const CompileOptions& options = {});

}  // namespace tilesim
