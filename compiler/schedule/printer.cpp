#include "compiler/kernel/printer.h"

#include "compiler/schedule/operand_buffer.h"
#include "compiler/schedule/schedule.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

constexpr ByLoop<std::string_view> kLoopNames = {"outer", "inner"};

std::string slots_text(const TileSlots& slots) {
  return fmt::format("{} of {} at +{}", counted(slots.count, "slot"), counted(slots.bytes, "byte"),
                     slots.offset);
}

std::string cost_text(Cycles cycles, int64_t bytes) {
  return fmt::format("about {} cycles and {} moved", with_commas(cycles.count),
                     counted(bytes, "byte"));
}

class GroupPrinter {
 public:
  GroupPrinter(const Schedule& schedule, const KernelModule& module, const Group& group)
      : schedule_(schedule), module_(module), group_(group) {}

  std::string text(const Schedule& unfused) && {
    for (const BufferId id : group_.preloads) {
      line(1, "{} is loaded whole, since later kernels read it too", buffer_name(id));
    }
    if (group_.fusion) print_steps(*group_.fusion);
    for (size_t kernel = group_.first; kernel < group_.end; ++kernel) print_kernel(kernel);
    if (group_.fusion) {
      for (const Stripe& stripe : group_.fusion->stripes) print_stripe(stripe);
    }
    line(1, "workspace: {} of {} free bytes, beside {} resident",
         with_commas(group_.workspace.size()), with_commas(group_.free_bytes),
         with_commas(group_.resident_bytes));
    line(1, "estimate: {}", cost_text(group_.estimate.cycles, group_.estimate.bytes));
    if (!group_.fusion) return std::move(text_);
    CostEstimate apart;
    for (const Group& one :
         std::span(unfused.groups).subspan(group_.first, group_.end - group_.first)) {
      apart.cycles += one.estimate.cycles;
      apart.bytes += one.estimate.bytes;
    }
    line(1, "without fusion: {}", cost_text(apart.cycles, apart.bytes));
    return std::move(text_);
  }

 private:
  template <class... Args>
  void line(size_t level, fmt::format_string<Args...> format, Args&&... args) {
    text_ += std::string(2 * level, ' ') + fmt::format(format, std::forward<Args>(args)...) + '\n';
  }

  [[nodiscard]] std::string buffer_name(BufferId id) const {
    return fmt::format("%{} '{}'", id, printable(module_.buffers[id].name));
  }

  void print_steps(const Fusion& fusion) {
    const int64_t outer = fusion.loops[kOuter].count;
    const std::string inner = counted(fusion.loops[kInner].count, "inner step");
    if (outer == 1) return line(1, "{}", inner);
    line(1, "{} of {}{}", counted(outer, "outer step"), inner,
         fusion.block == 1 ? "" : fmt::format(", {} at a time", fusion.block));
  }

  void print_kernel(size_t index) {
    const Kernel& kernel = schedule_.kernels[index];
    const LoopNest& nest = kernel.nest;
    const auto& [tiling, operands, locals] = schedule_.tilings[index];
    line(1, "{}", kernel_heading(module_, index));
    Dims box = nest.extents;
    if (group_.fusion) {
      const GroupMember& member = group_.fusion->members[index - group_.first];
      box = group_.fusion->largest_box(member, nest.extents);
      print_progress(kernel, member, box);
    }
    for (const int64_t loop : tiling.order) {
      if (tiling.size[loop] == box[loop]) continue;
      line(2, "for {} < {} step {}", loop_name(kernel, loop), box[loop], tiling.size[loop]);
    }
    for (size_t i = 0; i < nest.operands() && !group_.fusion; ++i)
      print_operand(nest, i, tiling, operands[i]);
    for (size_t i = 0; i < nest.locals.size(); ++i) {
      if (locals[i].count > 0)
        line(2, "local{} {}: {}", i, nest.locals[i].name, slots_text(locals[i]));
    }
  }

  void print_progress(const Kernel& kernel, const GroupMember& member, const Dims& box) {
    for (const GroupLoopIndex index : {kOuter, kInner}) {
      const std::optional<LoopProgress>& progress = member.progress[index];
      if (!progress) continue;
      line(2, "{} of {} < {} in each {} step{}", box[progress->loop],
           loop_name(kernel, progress->loop), kernel.nest.extents[progress->loop],
           kLoopNames[index],
           progress->lead == 0 ? "" : fmt::format(", with a lead of {}", progress->lead));
    }
    if (member.stage > 0) line(2, "lags by {}", counted(member.stage, "step"));
  }

  void print_operand(const LoopNest& nest, size_t i, const Tiling& tiling, const TileSlots& slots) {
    const KernelOperand& operand = nest.operand(i);
    std::string use = "used where it lies";
    if (operand.is_buffered()) {
      const int64_t transfers = OperandBuffer(nest, operand, 1).transfers(tiling);
      use = fmt::format("{} through {}", counted(transfers, "transfer"), slots_text(slots));
    }
    line(2, "{}{} {}: {} of {} %{}, {}", nest.is_output(i) ? "out" : "in",
         nest.is_output(i) ? i - nest.inputs.size() : i, operand.name,
         describe(operand.view.type, largest_part(operand, tiling.size)),
         name_of(operand.view.storage), operand.view.buffer, use);
  }

  void print_stripe(const Stripe& stripe) {
    if (stripe.resident) return line(1, "{}: resident", buffer_name(stripe.buffer));
    const std::string_view role = stripe.transient     ? "transient"
                                  : stripe.is_loaded() ? "loaded"
                                                       : "stored";
    const std::string halo =
        stripe.rolls() ? ", rolling " + counted(stripe.cuts[kInner].value().halo(), "byte") : "";
    line(1, "{}: {}, {}{}", buffer_name(stripe.buffer), role, slots_text(stripe.slots), halo);
  }

  const Schedule& schedule_;
  const KernelModule& module_;
  const Group& group_;
  std::string text_;
};

}  // namespace

std::string to_text(const Schedule& schedule, const Schedule& unfused, const KernelModule& module) {
  std::string text;
  if (schedule.scratchpad_bytes < unfused.scratchpad_bytes) {
    text = fmt::format("scheduled for {} of the scratchpad, which was fastest in the trials\n",
                       counted(schedule.scratchpad_bytes, "byte"));
  }
  for (size_t i = 0; const Group& group : schedule.groups) {
    text += fmt::format("group {}\n", i++) + GroupPrinter(schedule, module, group).text(unfused);
  }
  return text;
}

}  // namespace tilesim
