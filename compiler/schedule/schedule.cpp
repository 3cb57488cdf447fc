#include "compiler/schedule/schedule.h"

#include "compiler/schedule/operand_buffer.h"
#include "compiler/schedule/planner.h"
#include "isa/base/limits.h"

namespace tilesim {
namespace {

void add_fused(Schedule& schedule, const ScheduleContext& context, const PlannedGroup& planned) {
  auto [fusion, members] = fuse(context, planned.first, planned.end,
                                std::get<FusionChoice>(planned.option.plan), planned.resident);
  for (size_t kernel = planned.first; KernelSchedule & member : members) {
    for (const KernelOperand& output : context.nest(kernel).outputs) {
      if (!context.is_transient(output.view.buffer, planned.first, planned.end)) continue;
      schedule.buffers[output.view.buffer].home = Residence::Home::transient;
    }
    schedule.kernels.push_back(with_resident(context.split[kernel++], planned.resident));
    schedule.tilings.push_back(std::move(member));
  }
  schedule.groups.back().fusion = std::move(fusion);
}

void add_group(Schedule& schedule, const ScheduleContext& context, const PlannedGroup& planned) {
  Group& group = schedule.groups.emplace_back(Group{.first = planned.first,
                                                    .end = planned.end,
                                                    .workspace = planned.workspace,
                                                    .free_bytes = planned.free_bytes,
                                                    .resident_bytes = planned.resident_bytes,
                                                    .estimate = planned.option.estimate});
  for (size_t left = planned.arrivals.size(); const auto& [buffer, range, end] : planned.arrivals) {
    const bool preloaded = left-- <= planned.preloads;
    schedule.buffers[buffer] = {preloaded ? Residence::Home::memory : Residence::Home::scratchpad,
                                range.begin};
    if (preloaded) group.preloads.push_back(buffer);
  }
  const auto* tiling = std::get_if<Tiling>(&planned.option.plan);
  if (tiling == nullptr) return add_fused(schedule, context, planned);
  const Kernel& kernel = schedule.kernels.emplace_back(running_alone(
      with_resident(context.module.kernels[planned.first], planned.resident), context.settings));
  schedule.tilings.push_back(assign_slots(kernel, *tiling, context.settings));
}

/// Each tile takes an instruction at least.
void count_tiles(const Schedule& schedule, Failures& failures) {
  int64_t all = 0;
  for (size_t i = 0; const auto& [origin, nest, body] : schedule.kernels) {
    const int64_t tiles = schedule.tilings[i++].tiling.counts(nest.extents).product();
    if (tiles > kMaxTileInstructions - all) {
      failures[origin] = too_many_instructions();
    } else {
      all += tiles;
    }
  }
}

/// Closes the largest gap that nothing uses, by whole rounds of the banks, so that the program fits
/// a machine with no more than it needs. Returns that size.
int64_t close_gap(Schedule& schedule, const KernelModule& module, const Settings& settings) {
  std::vector<AddressRange> used;
  for (const Group& group : schedule.groups) {
    if (group.workspace.size() > 0) used.push_back(group.workspace);
  }
  for (BufferId id = 0; id < module.buffers.size(); ++id) {
    if (const auto at = schedule.buffers[id].address)
      used.push_back({*at, *at + module.buffers[id].bytes});
  }
  std::ranges::sort(used, {}, &AddressRange::begin);
  AddressRange gap;
  Address next;
  for (const auto& [begin, end] : used) {
    if (begin - next > gap.size()) gap = {next, begin};
    next = std::max(next, end);
  }
  const int64_t shift = gap.size() - gap.size() % bank_round(settings);
  const auto closed = [&](Address at) { return at >= gap.end ? at + -shift : at; };
  for (Group& group : schedule.groups) {
    const Address begin = group.workspace.size() > 0 ? closed(group.workspace.begin) : Address();
    group.workspace = {begin, begin + group.workspace.size()};
  }
  for (Residence& residence : schedule.buffers) {
    if (residence.address) residence.address = closed(*residence.address);
  }
  return next.value - shift;
}

void count_peaks(std::span<Group> groups, int64_t bytes_needed) {
  for (size_t i = 0; Group & group : groups) {
    const AddressRange next = ++i < groups.size() ? groups[i].workspace : AddressRange();
    const int64_t shared =
        std::min(next.end, group.workspace.end) - std::max(next.begin, group.workspace.begin);
    const int64_t early = next.size() - std::max<int64_t>(shared, 0);
    group.peak_bytes =
        std::min(group.resident_bytes + group.workspace.size() + early, bytes_needed);
  }
}

}  // namespace

Schedule schedule_of(const ScheduleContext& context, std::span<const PlannedGroup> groups) {
  Schedule schedule{.buffers = std::vector<Residence>(context.module.buffers.size()),
                    .scratchpad_bytes = context.settings.scratchpad.size};
  for (const PlannedGroup& planned : groups) add_group(schedule, context, planned);
  return schedule;
}

Schedule schedule_kernels(const KernelModule& module, const Settings& settings, bool fuse,
                          Failures& failures) {
  const ScheduleContext context(module, settings);
  Schedule schedule = schedule_of(context, plan_groups(context, fuse, failures));
  count_tiles(schedule, failures);
  count_peaks(schedule.groups, close_gap(schedule, module, settings));
  return schedule;
}

}  // namespace tilesim
