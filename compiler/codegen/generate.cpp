#include "compiler/codegen/generate.h"

#include "compiler/codegen/declarations.h"
#include "compiler/codegen/emitter.h"
#include "compiler/codegen/step_loops.h"
#include "compiler/codegen/tile_loops.h"
#include "isa/base/interrupt.h"

namespace tilesim {

SequentialCode select_instructions(const KernelModule& module, const Schedule& schedule,
                                   const Allocation& allocation, bool compact, Failures& failures) {
  std::vector<bool> dumped(module.buffers.size());
  for (const TensorSymbol& symbol : module.tensor_symbols) dumped[symbol.view.buffer] = true;
  InstructionSelector selector(compact);
  for (const Group& group : schedule.groups) {
    leave_if_interrupted();
    const Kernel& first = schedule.kernels[group.first];
    selector.begin_section(first.origin.owner);
    try {
      for (const BufferId id : group.preloads) {
        const Dims bytes = {module.buffers[id].bytes};
        selector.transfer(
            Tile::dense(Space::scratchpad, allocation.on_chip[id], DataType::uint8, bytes),
            Tile::dense(Space::memory, allocation.in_memory[id], DataType::uint8, bytes));
      }
      if (group.fusion) {
        emit_fused(selector, schedule, group, allocation, dumped);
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

Program generate_program(const SequentialCode& code, KernelModule module, const Schedule& schedule,
                         const Allocation& allocation, const Settings& settings,
                         std::optional<int64_t> parameter_distance) {
  ProgramBuilder builder(settings);
  declare(builder, std::move(module), schedule, allocation);
  emit_code(code, builder, parameter_distance);
  return std::move(builder).finish();
}

}  // namespace tilesim
