#include "compiler/backend/compilation.h"

#include "compiler/backend/lowering.h"
#include "compiler/backend/trials.h"
#include "compiler/codegen/generate.h"
#include "compiler/graph/printer.h"
#include "compiler/graph/problems.h"
#include "compiler/kernel/fold_copies.h"
#include "compiler/kernel/printer.h"
#include "compiler/partition/core_modules.h"
#include "isa/assembly/disassembler.h"
#include "isa/timing/route.h"

namespace tilesim {
namespace {

class Compilation {
 public:
  Compilation(const Graph& graph, const Settings& settings, const CompileOptions& options)
      : graph_(graph),
        settings_(settings),
        options_(options),
        kernels_(lower_graph(graph, settings, options.compact, failures_)),
        is_supported_(failures_.empty()),
        fuse_(options.fuse && is_supported_) {
    if (fuse_ && settings.schedule.keep_tensors) fold_copies(kernels_);
    if (is_supported_) verify(kernels_);
    if (is_supported_ && settings.cores > 1)
      partition_ = partition_kernels(kernels_, settings, fuse_);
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
    const Plan chosen = plan();
    if (chosen.cores.empty()) return text(form, chosen, kernels_);
    std::string all =
        form == Form::addresses ? text(form, chosen, kernels_) : to_text(partition_, kernels_);
    for (const auto& [module, own] : chosen.cores) {
      all += fmt::format("\ncore {}\n{}", module.part->core, text(form, own, module));
    }
    return all;
  }

 private:
  std::string text(Form form, const Plan& plan, const KernelModule& module) {
    if (form == Form::addresses) return to_text(plan.allocation, plan.schedule, module);
    return to_text(plan.schedule, schedule_kernels(module, seen_, /*fuse=*/false, failures_),
                   module);
  }

  /// Throws an InputError if there are any.
  void report_failures() const {
    Problems problems;
    for (const auto& [origin, reason] : failures_) problems.add(graph_.nodes[origin.node], reason);
    problems.report(is_supported_ ? nullptr : &graph_);
  }

  Plan with_addresses(Schedule schedule) {
    verify(schedule, kernels_);
    Allocation allocation = allocate(kernels_, schedule, failures_);
    report_failures();
    verify(allocation, schedule, settings_);
    return {std::move(schedule), std::move(allocation)};
  }

  Plan plan_cores() {
    std::vector<KernelModule> modules = core_modules(kernels_, partition_);
    std::vector<Schedule> schedules;
    for (const KernelModule& module : modules) {
      verify(module);
      schedules.push_back(schedule_kernels(module, seen_, fuse_, failures_));
      report_failures();
      verify(schedules.back(), module);
    }
    Plan whole{outline_of(kernels_, partition_, modules, schedules)};
    whole.allocation = allocate(kernels_, whole.schedule, failures_);
    report_failures();
    verify(whole.allocation, whole.schedule, settings_);
    Address free = whole.allocation.arena.end;
    for (size_t core = 0; core < modules.size(); ++core) {
      Allocation own = allocate(modules[core], schedules[core], whole.allocation, free, failures_);
      report_failures();
      verify(own, schedules[core], settings_);
      free = own.arena.end;
      whole.cores.push_back(
          {std::move(modules[core]), {std::move(schedules[core]), std::move(own)}});
    }
    return whole;
  }

  Plan plan() {
    const bool divides = partition_.cores > 1;
    if (divides && scaled(partition_.estimate, 1.5) < partition_.on_one_core) return plan_cores();
    // Even after a failure, so that the nodes that do not fit are listed with the others.
    Schedule schedule = schedule_kernels(kernels_, seen_, fuse_, failures_);
    report_failures();
    // A small gain may be none, since one core overlaps the traffic of a layer with its neighbours.
    if (divides && scaled(partition_.estimate, 1.03) < schedule.total().cycles) return plan_cores();
    const auto generate_for = [&](const Schedule& one) {
      return generate(with_addresses(one), kernels_);
    };
    return with_addresses(
        best_of_trials(std::move(schedule), kernels_, seen_, fuse_, generate_for));
  }

  Program generate(const Plan& plan, KernelModule kernels) {
    std::optional<Program> program =
        generate_program(std::move(kernels), plan, settings_,
                         {options_.compact, options_.parameter_distance}, failures_);
    report_failures();
    return std::move(program).value();
  }

  const Graph& graph_;
  const Settings& settings_;
  const CompileOptions& options_;
  Failures failures_;
  KernelModule kernels_;
  /// Whether every node could be lowered. Any later failure is one of the machine.
  bool is_supported_;
  bool fuse_;
  Partition partition_;
  /// The machine as the scheduler takes it.
  Settings seen_ = as_one_core_sees(settings_);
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
