#include "compiler/codegen/generate.h"

#include "compiler/codegen/declarations.h"
#include "compiler/codegen/emitter.h"
#include "compiler/codegen/step_loops.h"
#include "compiler/codegen/tile_loops.h"
#include "isa/base/interrupt.h"

namespace tilesim {

namespace {

/// By buffer.
std::vector<bool> dumped_buffers(const KernelModule& module) {
  std::vector<bool> dumped(module.buffers.size());
  for (const TensorSymbol& symbol : module.tensor_symbols) dumped[symbol.view.buffer] = true;
  return dumped;
}

/// A core's own buffers are only parts of what a dump shows, wherever they lie.
std::vector<CodeBuilder::Part> whole_parts(const KernelModule& module, const Plan& plan,
                                           const Group& group, const std::vector<bool>& dumped) {
  std::vector<CodeBuilder::Part> parts;
  for (size_t kernel = group.first; module.part && kernel < group.end; ++kernel) {
    for (const KernelOperand& output : plan.schedule.kernels[kernel].nest.outputs) {
      const BufferId id = output.view.buffer;
      if (!dumped[id] || plan.schedule.buffers[id].home == Residence::Home::transient) continue;
      const Tile bytes =
          Tile::dense(Space::memory, {}, DataType::uint8, {module.buffers[id].bytes});
      const bool on_chip = output.view.on_chip();
      const Address slot = (on_chip ? plan.allocation.on_chip : plan.allocation.in_memory)[id];
      parts.push_back({module.in_dump({.transient = id, .bytes = bytes, .slot = slot}),
                       on_chip ? Space::scratchpad : Space::memory});
    }
  }
  return parts;
}

SequentialCode select_instructions(const KernelModule& module, const Plan& plan,
                                   const std::vector<bool>& dumped, bool compact,
                                   Failures& failures) {
  const Schedule& schedule = plan.schedule;
  const Allocation& allocation = plan.allocation;
  InstructionSelector selector(compact);
  for (const Group& group : schedule.groups) {
    leave_if_interrupted();
    const Kernel& first = schedule.kernels[group.first];
    selector.begin_section(first.origin.owner,
                           module.part ? module.part->turns[group.first].stage : 0);
    selector.parts() = whole_parts(module, plan, group, dumped);
    try {
      for (const BufferId id : group.preloads) {
        const Dims bytes = {module.buffers[id].bytes};
        selector.transfer(
            Tile::dense(Space::scratchpad, allocation.on_chip[id], DataType::uint8, bytes),
            Tile::dense(Space::memory, allocation.in_memory[id], DataType::uint8, bytes));
      }
      if (group.fusion) {
        emit_fused(selector, module, schedule, group, allocation, dumped);
      } else {
        emit_kernel(selector, first, schedule.tilings[group.first], allocation,
                    group.workspace.begin);
      }
    } catch (const InputError& error) {
      failures.emplace(first.origin, error.what());
    }
  }
  return std::move(selector).finish();
}

}  // namespace

std::optional<Program> generate_program(KernelModule module, const Plan& plan,
                                        const Settings& settings, const CodeOptions& options,
                                        Failures& failures) {
  const std::vector<bool> dumped = dumped_buffers(module);
  std::vector<SequentialCode> code;
  if (plan.cores.empty())
    code.push_back(select_instructions(module, plan, dumped, options.compact, failures));
  for (const CorePlan& core : plan.cores) {
    std::vector<bool> in_parts;
    for (const auto& [whole, sharing, share] : core.module.part->buffers) {
      in_parts.push_back(sharing == Sharing::own && dumped[whole]);
    }
    code.push_back(
        select_instructions(core.module, core.plan, in_parts, options.compact, failures));
  }
  if (!failures.empty()) return std::nullopt;
  ProgramBuilder builder(settings);
  builder.set_cores(code.size());
  declare(builder, std::move(module), plan);
  emit_code(code, builder, options.parameter_distance);
  return std::move(builder).finish();
}

}  // namespace tilesim
