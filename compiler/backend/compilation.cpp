#include "compiler/backend/compilation.h"

#include "compiler/backend/lowering.h"
#include "compiler/codegen/generate.h"
#include "compiler/graph/printer.h"
#include "compiler/graph/problems.h"
#include "compiler/kernel/printer.h"
#include "compiler/schedule/residency.h"
#include "isa/assembly/disassembler.h"

namespace tilesim {
namespace {

/// Throws an InputError if there are any.
void report(const Failures& failures, const Graph& graph) {
  Problems problems;
  for (const auto& [origin, reason] : failures) problems.add(graph.nodes[origin.node], reason);
  problems.report();
}

struct Forms {
  KernelModule kernels;
  Schedule schedule;
  Allocation allocation;
  Program program;
};

/// Runs the stages up to the one that makes `last`.
Forms run_stages(Form last, const Graph& graph, const Settings& settings,
                 const CompileOptions& options) {
  Forms forms;
  auto& [kernels, schedule, allocation, program] = forms;
  Failures failures;

  GreedyResidency residency(settings);
  kernels = lower_graph(graph, settings, residency, options.compact, failures);
  if (failures.empty()) verify(kernels);

  // Even after a failure, so that the nodes that do not fit are listed with the others.
  if (last > Form::kernels) schedule = schedule_kernels(kernels, settings, failures);
  report(failures, graph);
  if (last == Form::kernels) return forms;
  verify(schedule, kernels);

  allocation = allocate(kernels, schedule.workspace_sizes(), settings);
  verify(allocation, kernels, settings);
  if (last < Form::code) return forms;

  const SequentialCode code =
      select_instructions(kernels, schedule, allocation, options.compact, failures);
  report(failures, graph);
  program = generate_program(code, std::exchange(kernels, {}), schedule, allocation, settings,
                             options.parameter_distance);
  return forms;
}

}  // namespace

Program compile_as_given(const Graph& graph, const Settings& settings,
                         const CompileOptions& options) {
  return run_stages(Form::code, graph, settings, options).program;
}

std::string print_as_given(Form form, const Graph& graph, const Settings& settings,
                           const CompileOptions& options) {
  if (form == Form::graph) return to_text(graph);
  const Forms forms = run_stages(form, graph, settings, options);
  switch (form) {
    case Form::kernels: return to_text(forms.kernels);
    case Form::schedule: return to_text(forms.schedule, forms.kernels);
    case Form::addresses: return to_text(forms.allocation, forms.kernels);
    default: return disassemble(forms.program);
  }
}

}  // namespace tilesim
