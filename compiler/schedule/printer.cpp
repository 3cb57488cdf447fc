#include "compiler/kernel/printer.h"
#include "compiler/schedule/operand_buffer.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

std::string slots_text(const TileSlots& slots) {
  return fmt::format("{} of {} at +{}", counted(slots.count, "slot"), counted(slots.bytes, "byte"),
                     slots.offset);
}

/// Only the loops that are cut, outermost first.
std::string loops_text(const Kernel& kernel, const Tiling& tiling) {
  std::string text;
  for (const int64_t loop : tiling.order) {
    const int64_t extent = kernel.nest.extents[loop];
    if (tiling.size[loop] == extent) continue;
    text +=
        fmt::format("  for {} < {} step {}\n", loop_name(kernel, loop), extent, tiling.size[loop]);
  }
  return text;
}

std::string operands_text(std::string_view prefix, const LoopNest& nest,
                          std::span<const KernelOperand> operands, std::span<const TileSlots> slots,
                          const Tiling& tiling) {
  std::string text;
  for (size_t i = 0; i < operands.size(); ++i) {
    const KernelOperand& operand = operands[i];
    std::string use = "used where it lies";
    if (operand.is_buffered()) {
      const int64_t transfers = OperandBuffer(nest, operand, 1).transfers(tiling);
      use = fmt::format("{} through {}", counted(transfers, "transfer"), slots_text(slots[i]));
    }
    text += fmt::format("  {}{} {}: {} of {} %{}, {}\n", prefix, i, operand.name,
                        describe(operand.view.type, largest_part(operand, tiling.size)),
                        name_of(operand.view.storage), operand.view.buffer, use);
  }
  return text;
}

std::string kernel_text(const Kernel& kernel, const KernelSchedule& schedule) {
  const LoopNest& nest = kernel.nest;
  const Tiling& tiling = schedule.tiling;
  std::string text = loops_text(kernel, tiling) +
                     operands_text("in", nest, nest.inputs, schedule.inputs, tiling) +
                     operands_text("out", nest, nest.outputs, schedule.outputs, tiling);
  for (size_t i = 0; i < nest.locals.size(); ++i) {
    if (schedule.locals[i].count == 0) continue;
    text +=
        fmt::format("  local{} {}: {}\n", i, nest.locals[i].name, slots_text(schedule.locals[i]));
  }
  if (!schedule.workspace) return text;
  const int64_t tiles = tiling.counts(nest).product();
  return text + fmt::format(
                    "  {}, {} under way, in {} of {} free bytes\n"
                    "  about {} cycles, with memory busy for {}\n",
                    counted(tiles, "tile"), std::min(tiling.depth, tiles),
                    with_commas(*schedule.workspace), with_commas(schedule.budget.bytes),
                    with_commas(schedule.estimate.cycles.count),
                    with_commas(schedule.estimate.traffic.count));
}

}  // namespace

std::string to_text(const Schedule& schedule, const KernelModule& module) {
  std::string text;
  for (size_t i = 0; i < module.kernels.size(); ++i) {
    text += kernel_heading(module, i) + '\n' + kernel_text(module.kernels[i], schedule.kernels[i]);
  }
  return text;
}

}  // namespace tilesim
