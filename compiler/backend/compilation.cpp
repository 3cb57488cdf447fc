#include "compiler/backend/compilation.h"

#include "compiler/backend/lowering.h"
#include "compiler/backend/trials.h"
#include "compiler/codegen/generate.h"
#include "compiler/graph/printer.h"
#include "compiler/graph/problems.h"
#include "compiler/kernel/fold_copies.h"
#include "compiler/kernel/printer.h"
#include "isa/assembly/disassembler.h"

namespace tilesim {
namespace {

/// What the stages from the schedule on make of a module.
struct Plan {
  Schedule schedule;
  Allocation allocation;
};

class Compilation {
 public:
  Compilation(const Graph& graph, const Settings& settings, const CompileOptions& options)
      : graph_(graph),
        settings_(settings),
        options_(options),
        kernels_(lower_graph(graph, settings, options.compact, failures_)),
        fuse_(options.fuse && failures_.empty()) {
    if (fuse_ && settings.schedule.keep_tensors) fold_copies(kernels_);
    if (failures_.empty()) verify(kernels_);
  }

  Program program() && {
    const Plan chosen = plan();
    return generate(chosen, std::move(kernels_));
  }

  std::string text(Form form) && {
    if (form == Form::code) return disassemble(std::move(*this).program());
    if (form == Form::kernels) {
      report_failures();
      return to_text(kernels_);
    }
    const auto [schedule, allocation] = plan();
    if (form == Form::addresses) return to_text(allocation, schedule, kernels_);
    return to_text(schedule, schedule_kernels(kernels_, settings_, /*fuse=*/false, failures_),
                   kernels_);
  }

 private:
  /// Throws an InputError if there are any.
  void report_failures() const {
    Problems problems;
    for (const auto& [origin, reason] : failures_) problems.add(graph_.nodes[origin.node], reason);
    problems.report();
  }

  Plan with_addresses(Schedule schedule) {
    verify(schedule, kernels_);
    Allocation allocation = allocate(kernels_, schedule, failures_);
    report_failures();
    verify(allocation, schedule, settings_);
    return {std::move(schedule), std::move(allocation)};
  }

  Plan plan() {
    // Even after a failure, so that the nodes that do not fit are listed with the others.
    Schedule schedule = schedule_kernels(kernels_, settings_, fuse_, failures_);
    report_failures();
    const auto generate_for = [&](const Schedule& one) {
      return generate(with_addresses(one), kernels_);
    };
    return with_addresses(
        best_of_trials(std::move(schedule), kernels_, settings_, fuse_, generate_for));
  }

  Program generate(const Plan& plan, KernelModule kernels) {
    const SequentialCode code =
        select_instructions(kernels, plan.schedule, plan.allocation, options_.compact, failures_);
    report_failures();
    return generate_program(code, std::move(kernels), plan.schedule, plan.allocation, settings_,
                            options_.parameter_distance);
  }

  const Graph& graph_;
  const Settings& settings_;
  const CompileOptions& options_;
  Failures failures_;
  KernelModule kernels_;
  bool fuse_;
};

}  // namespace

Program compile_as_given(const Graph& graph, const Settings& settings,
                         const CompileOptions& options) {
  return Compilation(graph, settings, options).program();
}

std::string print_as_given(Form form, const Graph& graph, const Settings& settings,
                           const CompileOptions& options) {
  if (form == Form::graph) return to_text(graph);
  return Compilation(graph, settings, options).text(form);
}

}  // namespace tilesim
