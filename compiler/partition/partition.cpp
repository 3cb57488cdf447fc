// A shortest path through the kernels. A step is one kernel on one core, a split stage, or a
// pipeline of stages. The estimates are rough, since no core has been scheduled yet.

#include "compiler/partition/partition.h"

#include <numeric>
#include <ranges>

#include "compiler/partition/division.h"
#include "isa/base/interrupt.h"
#include "isa/timing/transfer_cost.h"

namespace tilesim {
namespace {

/// It keeps the time to compile linear in the size of the model.
constexpr size_t kLongestStage = 96;
/// The tasks of each stage of a pipeline.
constexpr int64_t kPipelineTasks = 8;
/// The operators that the last stage of a pipeline may have. The others are cut to match it.
constexpr int kLongestLastStage = 3;

Cycles sum_of(std::span<const Cycles> all) {
  return std::accumulate(all.begin(), all.end(), Cycles());
}

class Partitioner {
 public:
  Partitioner(const KernelModule& module, const Settings& machine, bool fuse)
      : machine_(machine),
        memory_(as_one_core_sees(machine)),
        context_(module, memory_),
        fuse_(fuse),
        hand_over_(context_.route(Access::write).latency + machine.interconnect.signal_latency +
                   context_.route(Access::read).latency * 2 + Cycles(kDrainAndFill)),
        best_(module.kernels.size() + 1),
        alone_before_(1) {
    best_[0][kAlone].cycles = best_[0][kDivided].cycles = {};
  }

  Partition run() && {
    for (size_t end = 1; end < best_.size(); ++end) {
      leave_if_interrupted();
      alone_before_.push_back(alone_before_.back() + time_alone(end - 1));
      offer(
          end - 1, end, alone_before_[end] - alone_before_[end - 1],
          [] { return std::vector<Stage>(); }, kAlone);
      for (const Dims& band : context_.nest(end - 1).parallel) {
        for (const size_t loop : band) try_splits(end, loop);
      }
      if (begins_operator(context_.module, end)) try_pipelines(end);
    }
    Partition partition{path(), std::move(context_.split)};
    partition.estimate = std::ranges::min(best_.back(), {}, &Step::cycles).cycles;
    partition.on_one_core = alone_before_.back();
    for (const Stage& stage : partition.stages) {
      partition.cores = std::max(partition.cores, stage.tasks.back().core + 1);
    }
    return partition;
  }

 private:
  /// The cycles around a hand-over in which a core's units wait for each other, about.
  static constexpr int64_t kDrainAndFill = 150;
  /// The bytes that a core loads before it can begin and stores after it has ended, about.
  static constexpr int64_t kEdgeBytes = 8 << 10;

  enum Ending : uint8_t { kAlone, kDivided };
  struct Step {
    Cycles cycles = kNever;  // from the start of the model
    size_t first = 0;
    Ending before = kAlone;
    /// Empty for a kernel alone.
    std::vector<Stage> stages;
  };

  [[nodiscard]] Cycles time_to_move(int64_t constants, int64_t others) const {
    const Route& constant = context_.route(Access::constant);
    const Route& read = context_.route(Access::read);
    return constant.path == read.path
               ? read.time_for(constants + others)
               : std::max(constant.time_for(constants), read.time_for(others));
  }

  /// A cache serves what several cores read.
  [[nodiscard]] Cycles time_to_move(const Division::Work& work) const {
    if (!machine_.cache.size) return time_to_move(work.constant_bytes, work.other_bytes);
    return std::max(
        time_to_move(work.distinct_constants, work.distinct_others),
        machine_.cache.bytes_per_cycle.time_for(work.constant_bytes + work.other_bytes));
  }

  /// Results stay on chip, or are fused, where the machine lets them.
  [[nodiscard]] Cycles time_alone(size_t kernel) const {
    const LoopNest& nest = context_.nest(kernel);
    std::array<int64_t, 2> bytes{};
    for (size_t i = 0; i < nest.operands(); ++i) {
      const BufferView& view = nest.operand(i).view;
      if (context_.may_live_on_chip(view.buffer)) continue;
      bytes.at(view.storage == Storage::constant ? 0 : 1) +=
          nest.operand(i).bytes_moved(nest.extents);
    }
    const Route& read = context_.route(Access::read);
    const Tile all = Tile::dense(Space::memory, {}, DataType::uint8, {bytes[0] + bytes[1]});
    return std::max({context_.compute(kernel, nest.extents), time_to_move(bytes[0], bytes[1]),
                     all.elements() > 0 ? transfer_occupancy(all, read, memory_) : Cycles()});
  }

  /// What crosses between one core and several goes through memory.
  [[nodiscard]] Cycles time_to_cross(size_t point) const {
    if (point == 0) return {};
    const LoopNest& nest = context_.nest(point - 1);
    const bool is_kept = context_.may_live_on_chip(nest.outputs[0].view.buffer);
    return is_kept ? time_to_move(0, nest.outputs[0].bytes_moved(nest.extents)) + hand_over_
                   : Cycles();
  }

  template <class Stages>
  void offer(size_t first, size_t end, Cycles cycles, const Stages& stages, Ending ending) {
    for (const Ending before : {kAlone, kDivided}) {
      const Cycles total = best_[first][before].cycles + cycles +
                           (before == ending ? Cycles() : time_to_cross(first));
      if (total < best_[end][ending].cycles) best_[end][ending] = {total, first, before, stages()};
    }
  }

  [[nodiscard]] bool is_within_operator(const Division& division) const {
    const std::vector<Kernel>& kernels = context_.module.kernels;
    return kernels[division.first()].origin.owner == kernels[division.end() - 1].origin.owner;
  }

  /// Takes in further kernels until it is a possible stage again.
  [[nodiscard]] bool grow(Division& division) const {
    while (division.end() - division.first() < kLongestStage && division.extend()) {
      if (is_within_operator(division)) return true;
      if (!fuse_ || !begins_operator(context_.module, division.end())) return false;
      if (begins_operator(context_.module, division.first())) return true;
    }
    return false;
  }

  [[nodiscard]] Cycles time_split(const Division& division) const {
    const Division::Work& work = division.work();
    const Cycles edges = time_to_move(
        0, std::min(work.other_bytes, kEdgeBytes * static_cast<int64_t>(division.tasks())));
    return std::max({std::ranges::max(work.compute) + edges, std::ranges::max(work.transfers),
                     time_to_move(work)}) +
           hand_over_;
  }

  void try_splits(size_t end, size_t loop) {
    size_t tasks = 0;
    for (int64_t cores = machine_.cores; cores > 1; cores = ceil_div(cores, 2)) {
      std::optional<Division> division = Division::along(context_, end, loop, cores);
      if (!division || std::exchange(tasks, division->tasks()) == division->tasks()) continue;
      const auto stages = [&] {
        Stage stage = division->stage(Stage::Kind::split);
        for (size_t core = 0; CoreTask & task : stage.tasks) task.core = core++;
        return std::vector{std::move(stage)};
      };
      for (bool more = true; more;) {
        const size_t first = division->first();
        offer(first, end, time_split(*division), stages, kDivided);
        const Cycles compute = std::ranges::max(division->work().compute);
        // Once each core does nearly all the work, more of it cannot help.
        more =
            (end - first < 8 || compute < scaled(alone_before_[end] - alone_before_[first], 0.9)) &&
            grow(*division);
      }
    }
  }

  /// The one operator before `end`, along a loop that goes through its result in order.
  [[nodiscard]] std::optional<Division> streaming(size_t end) const {
    const LoopNest& nest = context_.nest(end - 1);
    for (const size_t loop : nest.parallel[0]) {
      std::optional<Division> division = Division::along(context_, end, loop, kPipelineTasks);
      if (!division || !division->streams(nest.outputs[0].view.buffer)) continue;
      while (!begins_operator(context_.module, division->first())) {
        if (!division->extend()) return std::nullopt;
      }
      return division;
    }
    return std::nullopt;
  }

  /// Takes in the operator before. Returns false, and changes nothing, if it cannot or would then
  /// compute for longer than `most`.
  bool add_operator(Division& division, Cycles most) const {
    Division longer = division;
    if (!grow(longer) || sum_of(longer.work().compute) > most) return false;
    division = std::move(longer);
    return true;
  }

  /// Whether the later stages read the new one's result, and as it comes.
  [[nodiscard]] bool feeds(const Division& producer, std::span<const Division> later) const {
    const LoopNest& nest = context_.nest(producer.end() - 1);
    const BufferId buffer = nest.outputs[0].view.buffer;
    const BufferUse& use = context_.uses[buffer];
    return nest.outputs.size() == 1 && use.writers.size() == 1 &&
           use.reads_from(producer.end()) > use.reads_from(later[0].end()) &&
           std::ranges::all_of(later, [&](const Division& one) { return one.streams(buffer); });
  }

  [[nodiscard]] Cycles time_pipelined(std::span<const Division> stages) const {
    Cycles slowest;
    Cycles filling;
    int64_t constants = 0;
    int64_t others = 0;
    for (const Division& stage : stages) {
      const Division::Work& work = stage.work();
      const auto tasks = static_cast<int64_t>(stage.tasks());
      const bool stay = work.distinct_constants <= machine_.scratchpad.size / 2;
      constants += stay ? work.distinct_constants : work.constant_bytes;
      others += work.other_bytes;
      const Cycles each = Cycles(sum_of(work.compute).count / tasks) + Cycles(kDrainAndFill);
      slowest = std::max(slowest, each * tasks);
      // A halo makes a task wait for the next one of the stage before.
      filling += scaled(each, 1.5) + time_to_move(0, work.other_bytes / tasks) + hand_over_;
    }
    return std::max(slowest + time_to_move(constants, 0), time_to_move(constants, others)) +
           filling;
  }

  void try_pipelines(size_t end) {
    std::optional<Division> last = streaming(end);
    for (int operators = 1; last && operators <= kLongestLastStage; ++operators) {
      if (operators > 1 && !add_operator(*last, kNever)) return;
      const Cycles pace = scaled(sum_of(last->work().compute), 1.2);
      std::vector<Division> pipeline = {*last};  // from the last stage back
      const auto stages = [&] {
        std::vector<Stage> all;
        for (const Division& one : std::views::reverse(pipeline)) {
          const size_t core = all.size();
          for (CoreTask& task : all.emplace_back(one.stage(Stage::Kind::pipelined)).tasks)
            task.core = core;
        }
        return all;
      };
      while (std::ssize(pipeline) < machine_.cores && pipeline.back().first() > 0) {
        std::optional<Division> next = streaming(pipeline.back().first());
        if (!next || !feeds(*next, pipeline)) break;
        while (add_operator(*next, pace)) continue;
        pipeline.push_back(std::move(*next));
        offer(pipeline.back().first(), end, time_pipelined(pipeline), stages, kDivided);
      }
    }
  }

  /// Kernels that run alone one after another form one stage.
  void add_alone(std::vector<Stage>& stages, size_t first, size_t end) const {
    size_t whole_first = first;
    size_t whole_end = end;
    while (whole_first < end && !begins_operator(context_.module, whole_first)) ++whole_first;
    while (whole_end > whole_first && !begins_operator(context_.module, whole_end)) --whole_end;
    for (const auto& [from, to] :
         {std::pair(whole_end, end), {whole_first, whole_end}, {first, whole_first}}) {
      if (from < to)
        stages.push_back({from, to, Stage::Kind::alone, {{0, {to - from, std::nullopt}}}});
    }
  }

  std::vector<Stage> path() {
    std::vector<Stage> stages;  // from the last back
    size_t end = best_.size() - 1;
    Ending ending = best_[end][kDivided].cycles < best_[end][kAlone].cycles ? kDivided : kAlone;
    for (size_t alone_end = end; end > 0;) {
      Step& step = best_[end][ending];
      std::ranges::move(std::views::reverse(step.stages), std::back_inserter(stages));
      if (ending == kDivided) alone_end = step.first;
      if (ending == kAlone && (step.before == kDivided || step.first == 0))
        add_alone(stages, step.first, alone_end);
      end = step.first;
      ending = step.before;
    }
    std::ranges::reverse(stages);
    return stages;
  }

  const Settings& machine_;
  Settings memory_;
  ScheduleContext context_;
  bool fuse_;
  /// From the end of one core's arithmetic until another's can begin on the result.
  Cycles hand_over_;
  std::vector<std::array<Step, 2>> best_;  // by the point between two kernels, and its `Ending`
  std::vector<Cycles> alone_before_;       // the time of all kernels before that point on one core
};

}  // namespace

Partition partition_kernels(const KernelModule& module, const Settings& machine, bool fuse) {
  return Partitioner(module, machine, fuse).run();
}

}  // namespace tilesim
