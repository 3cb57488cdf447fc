#include "compiler/codegen/declarations.h"

#include "compiler/kernel/buffer_uses.h"

namespace tilesim {
namespace {

void declare_groups(ProgramBuilder& builder, const KernelModule& module, const Plan& plan) {
  const Schedule& schedule = plan.schedule;
  int64_t private_bytes = 0;
  for (const CorePlan& core : plan.cores) private_bytes += core.plan.allocation.arena.size();
  const std::vector<int64_t> least = compulsory_bytes(module);
  const std::vector<int64_t> memory =
      plan.allocation.memory_in_use(std::max<size_t>(schedule.groups.size(), 1));
  const auto owner = [&](size_t kernel) { return module.kernels[kernel].origin.owner; };
  size_t next = 0;
  for (size_t op = 0; op < module.operators.size();) {
    GroupDecl declared{op, op};
    declared.memory_bytes = memory[std::min(next, memory.size() - 1)];
    for (; next < schedule.groups.size() && owner(schedule.groups[next].first) == op; ++next) {
      const Group& group = schedule.groups[next];
      declared.last = owner(group.end - 1);
      declared.scratchpad_bytes = std::max(declared.scratchpad_bytes, group.peak_bytes);
      declared.memory_bytes = std::max(declared.memory_bytes, memory[next]);
    }
    declared.memory_bytes += private_bytes;
    while (op <= declared.last) declared.least_bytes += least[op++];
    builder.add_group(declared);
  }
}

void declare_workspace(ProgramBuilder& builder, const KernelModule& module, const Plan& plan,
                       const Group& group) {
  const Schedule& schedule = plan.schedule;
  const auto add = [&](size_t owner, std::string_view name, int64_t bytes, Address at) {
    builder.add_buffer(qualified_name(owner, name), bytes, at, owner, Space::scratchpad,
                       module.part ? std::optional(module.part->core) : std::nullopt);
  };
  for (const BufferId id : group.preloads) {
    add(module.kernels[group.first].origin.owner, "preloaded", module.buffers[id].bytes,
        plan.allocation.on_chip[id]);
  }
  const auto declare = [&](size_t owner, std::string_view name, const TileSlots& slots) {
    for (int64_t slot = 0; slot < slots.count; ++slot) {
      add(owner, name, slots.bytes, group.workspace.begin + slots.offset + slot * slots.pitch);
    }
  };
  size_t stripes = 0;  // they are in the order of their first uses
  for (size_t index = group.first; index < group.end; ++index) {
    const auto& [origin, nest, body] = schedule.kernels[index];
    const KernelSchedule& own = schedule.tilings[index];
    for (size_t i = 0; i < nest.operands(); ++i) {
      declare(origin.owner, nest.operand(i).name, own.operands[i]);
      if (!group.fusion || group.fusion->stripe_index({index - group.first, i}) < stripes) continue;
      declare(origin.owner, nest.operand(i).name, group.fusion->stripes[stripes++].slots);
    }
    for (size_t i = 0; const LocalBuffer& local : nest.locals) {
      declare(origin.owner, local.name, own.locals[i++]);
      if (local.place && nest.is_split(own.tiling.size)) {
        add(origin.owner, local.name, local.bytes_for(own.tiling.size), local.place->begin);
      }
    }
  }
}

Tile at_home(BufferView view, const Schedule& schedule, const Allocation& allocation) {
  if (schedule.buffers[view.buffer].home == Residence::Home::scratchpad)
    view.storage = Storage::scratchpad;
  return allocation.resolve(view);
}

/// Operator by operator.
void declare_buffers(ProgramBuilder& builder, KernelModule& module, const Plan& plan) {
  const Schedule& schedule = plan.schedule;
  const Allocation& allocation = plan.allocation;
  std::vector<bool> has_room(module.buffers.size());
  for (const Placement& placement : allocation.placements) has_room[placement.buffer] = true;
  std::ranges::stable_sort(module.buffer_symbols, {}, &BufferSymbol::owner);
  auto symbol = module.buffer_symbols.begin();
  for (const Group& group : schedule.groups) {
    for (; symbol != module.buffer_symbols.end() &&
           symbol->owner <= module.kernels[group.end - 1].origin.owner;
         ++symbol) {
      if (!has_room[symbol->view.buffer]) continue;
      const Tile tile = at_home(symbol->view, schedule, allocation);
      builder.add_buffer(symbol->name, tile.extent().size(), tile.extent().begin, symbol->owner,
                         tile.space);
    }
    if (plan.cores.empty()) declare_workspace(builder, module, plan, group);
  }
}

void declare_core(ProgramBuilder& builder, const CorePlan& core) {
  const auto& [module, plan] = core;
  builder.reserve(Space::memory, plan.allocation.arena.size(), plan.allocation.arena.begin);
  const std::vector<BufferUse> uses = buffer_uses(module);
  for (const auto& [id, storage, range, first, end] : plan.allocation.placements) {
    if (module.part->buffers[id].sharing != Sharing::own) continue;
    if (storage == Storage::scratchpad && plan.schedule.buffers[id].home == Residence::Home::memory)
      continue;
    const size_t owner = module.kernels[uses[id].writers.back()].origin.owner;
    builder.add_buffer(qualified_name(owner, "share"), range.size(), range.begin, owner,
                       storage == Storage::scratchpad ? Space::scratchpad : Space::memory,
                       module.part->core);
  }
  for (const Group& group : plan.schedule.groups) declare_workspace(builder, module, plan, group);
}

}  // namespace

void declare(ProgramBuilder& builder, KernelModule module, const Plan& plan) {
  const Schedule& schedule = plan.schedule;
  const Allocation& allocation = plan.allocation;
  for (const OpenSize& size : module.open_sizes) builder.add_open_size(size);
  builder.cut() = module.cut;
  for (const auto& [name, op] : module.operators) builder.add_operator(name, op);
  declare_groups(builder, module, plan);
  for (const auto& [name, of] : module.aliases) builder.add_alias(name, of);
  for (const Placement& one : allocation.placements) {
    const VirtualBuffer& buffer = module.buffers[one.buffer];
    const bool is_state = buffer.is_variable() && one.storage == Storage::memory;
    if (one.storage != Storage::constant && !is_state) continue;
    builder.add_constant(buffer.name, buffer.data, one.range.begin);
    if (is_state) builder.make_last_constant_state();
  }
  builder.reserve(Space::memory, allocation.arena.size(), allocation.arena.begin);
  declare_buffers(builder, module, plan);
  for (const CorePlan& core : plan.cores) declare_core(builder, core);
  for (auto& [tensor, view] : module.tensor_symbols) {
    const Tile tile = at_home(view, schedule, allocation);
    if (schedule.buffers[view.buffer].home == Residence::Home::transient)
      tensor.transient = view.buffer;
    tensor.space = tile.space;
    tensor.strides = tile.strides;
    builder.add_tensor(std::move(tensor), tile.address);
  }
}

}  // namespace tilesim
