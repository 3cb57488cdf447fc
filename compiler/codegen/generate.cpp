#include "compiler/codegen/generate.h"

#include "compiler/codegen/emitter.h"
#include "compiler/codegen/tile_loops.h"
#include "isa/base/interrupt.h"

namespace tilesim {
namespace {

void declare_slots(ProgramBuilder& builder, const Kernel& kernel, const KernelSchedule& schedule,
                   Address workspace) {
  const size_t owner = kernel.origin.owner;
  const auto declare = [&](const auto& named, std::span<const TileSlots> all) {
    for (size_t i = 0; const TileSlots& slots : all) {
      const std::string name = qualified_name(owner, named[i++].name);
      for (int64_t slot = 0; slot < slots.count; ++slot) {
        builder.add_buffer(name, slots.bytes, workspace + slots.offset + slot * slots.pitch, owner);
      }
    }
  };
  declare(kernel.nest.inputs, schedule.inputs);
  declare(kernel.nest.outputs, schedule.outputs);
  declare(kernel.nest.locals, schedule.locals);
}

/// In the order in which they come into use.
void declare_buffers(ProgramBuilder& builder, const KernelModule& module, const Schedule& schedule,
                     const Allocation& allocation) {
  size_t next = 0;
  const auto declare_kernels = [&](size_t end) {
    for (; next < end; ++next) {
      declare_slots(builder, module.kernels[next], schedule.kernels[next],
                    allocation.workspaces[next].begin);
    }
  };
  for (const auto& [name, view, owner, kernels_before] : module.buffer_symbols) {
    declare_kernels(kernels_before);
    const Tile tile = allocation.resolve(view);
    builder.add_buffer(name, tile.extent().size(), tile.extent().begin, owner, tile.space);
  }
  declare_kernels(module.kernels.size());
}

}  // namespace

SequentialCode select_instructions(const KernelModule& module, const Schedule& schedule,
                                   const Allocation& allocation, bool compact, Failures& failures) {
  InstructionSelector selector(compact);
  for (size_t i = 0; i < module.kernels.size(); ++i) {
    leave_if_interrupted();
    const Kernel& kernel = module.kernels[i];
    selector.set_owner(kernel.origin.owner);
    try {
      emit_kernel(selector, kernel, schedule.kernels[i], allocation,
                  allocation.workspaces[i].begin);
    } catch (const InputError& error) {
      failures.emplace(kernel.origin, error.what());
    }
  }
  return std::move(selector).finish();
}

Program generate_program(const SequentialCode& code, KernelModule module, const Schedule& schedule,
                         const Allocation& allocation, const Settings& settings,
                         std::optional<int64_t> parameter_distance) {
  ProgramBuilder builder(settings);
  for (const OpenSize& size : module.open_sizes) builder.add_open_size(size);
  for (const auto& [name, op] : module.operators) builder.add_operator(name, op);
  for (BufferId id = 0; id < module.buffers.size(); ++id) {
    VirtualBuffer& buffer = module.buffers[id];
    if (buffer.storage != Storage::constant) continue;
    builder.add_constant(buffer.name, std::move(buffer.data), allocation.buffers[id]);
  }
  builder.reserve(Space::memory, allocation.arena.size(), allocation.arena.begin);
  declare_buffers(builder, module, schedule, allocation);
  for (auto& [tensor, view] : module.tensor_symbols) {
    const Tile tile = allocation.resolve(view);
    tensor.space = tile.space;
    tensor.strides = tile.strides;
    builder.add_tensor(std::move(tensor), tile.address);
  }
  emit_code(code, builder, parameter_distance);
  return std::move(builder).finish();
}

}  // namespace tilesim
