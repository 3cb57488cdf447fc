// A shortest path through the kernels. A state is a point between two groups together with what the
// scratchpad then holds, and each group that can start there leads to further states.

#include "compiler/schedule/planner.h"

#include "compiler/schedule/descent.h"
#include "compiler/schedule/frontier.h"
#include "compiler/schedule/operand_buffer.h"
#include "compiler/schedule/pressure.h"
#include "isa/base/interrupt.h"
#include "isa/timing/route.h"

namespace tilesim {
namespace {

// These two keep the time to compile linear in the size of the model.
constexpr size_t kMostMembers = 32;
constexpr size_t kMostResidents = 256;
/// A group of more operators than this begins and ends only at narrow points.
constexpr size_t kFewOperators = 3;

/// The module as it looks to a core that shares the memory's bandwidth with others.
struct SharedMemory {
  SharedMemory(const ScheduleContext& alone, size_t cores)
      : machine(as_one_core_sees(alone.settings, static_cast<int64_t>(cores))),
        context(alone.module, machine) {}

  Settings machine;
  ScheduleContext context;
};

class Planner {
 public:
  Planner(const ScheduleContext& context, bool spills_anything, Failures& failures)
      : context_(context),
        module_(context.module),
        settings_(context.settings),
        failures_(failures),
        capacity_(settings_.scratchpad.size -
                  settings_.scratchpad.size % settings_.scratchpad.alignment),
        colours_(bank_colours(module_)),
        may_spill_(spills_anything ? std::vector<bool>(module_.buffers.size(), true)
                                   : worth_spilling(context)),
        narrow_(narrow_points(context)),
        born_at_(module_.kernels.size()),
        frontiers_(module_.kernels.size() + 1, Frontier(capacity_)) {
    for (BufferId id = 0; id < module_.buffers.size(); ++id) {
      if (context.may_live_on_chip(id)) born_at_[context.uses[id].begin].push_back(id);
    }
    frontiers_[0].add({ScratchpadMap(capacity_)});
  }

  std::vector<PlannedGroup> run(bool fuse) {
    for (size_t end = 1; end < frontiers_.size(); ++end) {
      leave_if_interrupted();
      const size_t cores = module_.part ? module_.part->turns[end - 1].cores : 1;
      const ScheduleContext& context =
          cores == 1 ? context_ : shared_.try_emplace(cores, context_, cores).first->second.context;
      GroupOptions alone(context, end - 1, answers_[cores]);
      advance(alone);
      if (frontiers_[end].states().empty()) refuse(end - 1);
      if (fuse) try_chains(end, context, answers_[cores]);
      frontiers_[end].thin_out();
    }
    std::vector<PlannedGroup> groups;
    for (const PlanState* state = &frontiers_.back().best(); state->last.end > 0;
         state = &frontiers_[state->last.first].states()[state->previous]) {
      groups.push_back(state->last);
    }
    std::ranges::reverse(groups);
    return groups;
  }

 private:
  /// A group that is about to run from some state.
  struct Entry {
    size_t previous;
    ScratchpadMap map;
    PlannedGroup group;
    Cycles score;
    Cycles idle;
  };

  void refuse(size_t kernel) {
    const Kernel alone = running_alone(module_.kernels[kernel], settings_);
    const KernelOrigin origin = alone.origin;
    // It comes before anything that stopped the lowering.
    if (std::exchange(refused_, origin) != origin) {
      failures_[origin] =
          fmt::format("its smallest tile needs {} bytes of scratchpad, but scratchpad.size is {}",
                      least_workspace(alone, settings_), settings_.scratchpad.size);
    }
    frontiers_[kernel + 1].add({ScratchpadMap(capacity_)});
  }

  [[nodiscard]] bool is_long(const Chain& chain) const {
    return module_.kernels[chain.end() - 1].origin.owner -
               module_.kernels[chain.first()].origin.owner >=
           kFewOperators;
  }

  /// A group has whole operators, or lies within one.
  void try_chains(size_t end, const ScheduleContext& context, Answers& answers) {
    const bool spans = settings_.schedule.keep_tensors && begins_operator(module_, end);
    const size_t last_owner = module_.kernels[end - 1].origin.owner;
    Chain chain(context, end);
    GroupOptions single(context, chain, answers);
    advance(single);
    for (int misfits = 0; misfits < 2 && end - chain.first() < kMostMembers && chain.extend();) {
      const bool within = module_.kernels[chain.first()].origin.owner == last_owner;
      if (!within && !spans) return;
      if (!within && !begins_operator(module_, chain.first())) continue;
      if (!within && is_long(chain) && !narrow_[end]) return;
      if (!within && is_long(chain) && !narrow_[chain.first()]) continue;
      GroupOptions options(context, chain, answers);
      misfits = advance(options) || !is_long(chain) ? 0 : misfits + 1;
    }
  }

  /// From each state before the group. Returns false if it is known not to fit.
  bool advance(GroupOptions& options) {
    std::vector<BufferId> results;
    for (size_t kernel = options.first(); kernel < options.end(); ++kernel) {
      std::ranges::copy_if(born_at_[kernel], std::back_inserter(results), [&](BufferId id) {
        return std::ranges::count(options.buffers(), id) > 0 ||
               !context_.uses[id].is_within(options.first(), options.end());
      });
    }
    const std::vector<BufferId> reread = worth_preloading(options);
    const bool may_spill =
        std::ranges::any_of(results, [&](BufferId id) { return may_spill_[id]; });
    bool may_fit = false;
    for (size_t index = 0; const PlanState& state : frontiers_[options.first()].states()) {
      Entry entry{index++, state.map, {options.first(), options.end()}, state.score, state.idle};
      Entry spilling = entry;
      const size_t kept = bring_on_chip(entry, results);
      may_fit |= run_group(entry, options);
      if (kept > 0 && (may_spill || !may_fit)) may_fit |= run_group(spilling, options);
      entry.group.preloads = bring_on_chip(entry, reread);
      if (entry.group.preloads == 0) continue;
      pay_for_preloads(entry);
      may_fit |= run_group(entry, options);
    }
    return may_fit;
  }

  /// What the group reads most of, and a later one reads again.
  [[nodiscard]] std::vector<BufferId> worth_preloading(const GroupOptions& options) const {
    std::vector<BufferId> found;
    for (size_t i = 0; const BufferId id : options.buffers()) {
      const BufferUse& use = context_.uses[id];
      if (options.bytes_touched(i++) * 2 > module_.buffers[id].bytes && context_.may_be_kept(id) &&
          use.reads_from(options.end()) > 0 &&
          (use.writers.empty() || use.writers.back() < options.first())) {
        found.push_back(id);
      }
    }
    return found;
  }

  /// Returns how many have found room.
  size_t bring_on_chip(Entry& entry, std::span<const BufferId> buffers) const {
    const size_t before = entry.group.arrivals.size();
    for (const BufferId id : buffers) {
      if (entry.map.holds(id) || entry.map.residents().size() == kMostResidents) continue;
      const int64_t bytes = round_up(module_.buffers[id].bytes, settings_.scratchpad.alignment);
      // Workspaces begin in the first bank, so buffers take the last ones.
      const int64_t offset = -(colours_[id].value_or(0) + 1) * bank_step(settings_);
      const auto placed = entry.map.place(id, bytes, context_.uses[id].end,
                                          phase_for(colours_[id] ? bytes : 0, offset));
      if (placed) entry.group.arrivals.push_back(*placed);
    }
    return entry.group.arrivals.size() - before;
  }

  /// Something small would lose more room than it gains in time.
  [[nodiscard]] ScratchpadMap::Phase phase_for(int64_t bytes, int64_t offset) const {
    if (bytes < 2 * bank_round(settings_)) return {settings_.scratchpad.alignment};
    return {bank_round(settings_), offset};
  }

  [[nodiscard]] Cycles time_to_load(BufferId id) const {
    return context_.route_of(id, false).time_for(module_.buffers[id].bytes);
  }

  void pay_for_preloads(Entry& entry) const {
    Cycles latency;
    for (const auto& one : std::span(entry.group.arrivals).last(entry.group.preloads)) {
      entry.score += time_to_load(one.buffer) + context_.price.toll(time_to_load(one.buffer));
      latency = context_.route_of(one.buffer, false).latency;
    }
    entry.score += latency;
    entry.idle = {};
  }

  /// Adds the states after the group. Returns false if it is known not to fit.
  bool run_group(Entry& entry, GroupOptions& options) {
    PlannedGroup& group = entry.group;
    group.resident.clear();
    std::ranges::copy_if(options.buffers(), std::back_inserter(group.resident),
                         [&](BufferId id) { return entry.map.holds(id); });
    const int64_t free = group.free_bytes = entry.map.largest_free();
    const int64_t clear = entry.map.largest_clear();
    const Cycles lowest = options.lowest_score(group.resident);
    if (frontiers_[group.end].beats(after(entry, 0, lowest, kNever))) return true;
    // Returns the option's score.
    const auto add = [&](const GroupOption& option) {
      CostEstimate estimate = option.estimate;
      if (option.bytes <= clear)
        estimate.cycles = estimate.cycles - std::min(entry.idle, estimate.prefetchable);
      PlanState state = after(entry, option.bytes, estimate.score({}), estimate.idle);
      if (!frontiers_[group.end].beats(state)) {
        group.workspace = state.last.workspace;
        state.last = group;
        state.last.option = {option.bytes, estimate, option.plan};
        for (const auto& one : entry.map.residents()) state.last.resident_bytes += one.range.size();
        frontiers_[group.end].add(std::move(state));
      }
      return estimate.score({});
    };
    std::optional<GroupOption> best;
    if (entry.idle > Cycles() && clear * 8 > free)
      best = options.best(group.resident, {clear, /*prefetched=*/true});
    if (!best || clearly_less(scaled(lowest, 1.003), add(*best))) {
      best = options.best(group.resident, {free});
      if (!best) return false;
      add(*best);
    }
    // A smaller workspace leaves the next group room to prefetch into.
    const Cycles at_best = std::max(scaled(best->estimate.score(entry.idle), 0.99), lowest);
    if (best->bytes > free / 2 && !frontiers_[group.end].beats(after(entry, 0, at_best, kNever))) {
      if (const auto smaller = options.best(group.resident, {free / 2, entry.idle > Cycles()}))
        add(*smaller);
    }
    return true;
  }

  [[nodiscard]] PlanState after(const Entry& entry, int64_t workspace, Cycles score,
                                Cycles idle) const {
    const size_t end = entry.group.end;
    PlanState state{entry.map, entry.score + score, {}, idle, entry.previous};
    state.last.workspace = state.map.run_group(workspace, end, phase_for(workspace, 0));
    Cycles to_gain;
    for (const auto& one : state.map.residents()) {
      const Cycles reads = time_to_load(one.buffer) * context_.uses[one.buffer].reads_from(end);
      to_gain += reads + context_.price.toll(reads);
    }
    state.hope = state.score - to_gain - std::min(idle, time_to_prefetch(end, state.map));
    return state;
  }

  /// Of as many of the kernel's constants as have room.
  [[nodiscard]] Cycles time_to_prefetch(size_t kernel, const ScratchpadMap& map) const {
    if (kernel == module_.kernels.size()) return {};
    int64_t room = map.largest_clear();
    Cycles cycles;
    for (const KernelOperand& input : module_.kernels[kernel].nest.inputs) {
      if (input.view.storage != Storage::constant) continue;
      const int64_t bytes = std::min(input.view.relative().bytes(), room);
      cycles += context_.route_of(input.view.buffer, false).time_for(bytes);
      room -= bytes;
    }
    return cycles;
  }

  const ScheduleContext& context_;
  const KernelModule& module_;
  const Settings& settings_;
  Failures& failures_;
  int64_t capacity_;
  std::vector<std::optional<int64_t>> colours_;
  std::vector<bool> may_spill_;
  std::vector<bool> narrow_;
  std::vector<std::vector<BufferId>> born_at_;  // by kernel
  std::vector<Frontier> frontiers_;             // before each kernel, and after the last
  // Both by the number of cores at work.
  std::map<size_t, SharedMemory> shared_;
  std::map<size_t, Answers> answers_;
  std::optional<KernelOrigin> refused_;
};

}  // namespace

std::vector<PlannedGroup> plan_groups(const ScheduleContext& context, bool fuse,
                                      Failures& failures) {
  Failures misfits;
  std::vector<PlannedGroup> groups = Planner(context, /*spills_anything=*/false, misfits).run(fuse);
  if (misfits.empty()) return groups;
  return Planner(context, /*spills_anything=*/true, failures).run(fuse);
}

}  // namespace tilesim
