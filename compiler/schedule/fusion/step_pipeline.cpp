#include "compiler/schedule/fusion/step_pipeline.h"

namespace tilesim {
namespace {

/// For each member, what is not played: its first parameter loads, and waits for other members.
constexpr Cycles kUnplayed{16};
constexpr int64_t kPlayedBlock = 3;
/// Besides one for each stage.
constexpr int64_t kPlayedSteps = 4;

size_t number_of(ByLoop<bool> follows) {
  return (follows[kOuter] ? 2 : 0) + (follows[kInner] ? 1 : 0);
}

}  // namespace

StepPipeline::StepPipeline(const ScheduleContext& context, size_t first, const Fusion& fusion,
                           const FusionWork& work)
    : context_(context), first_(first), fusion_(fusion), work_(work), timeline_(context.settings) {}

StepPipeline::Length StepPipeline::length_of(const StepTask& task) const {
  const GroupLoop& inner = fusion_.loops[kInner];
  if (task.kind == StepTask::Kind::body) {
    const ByLoop<std::optional<LoopProgress>>& progress = fusion_.members[task.member].progress;
    Length length{work_.of_member(task.member).cycles, followed(progress)};
    length.is_late = fusion_.members[task.member].is_late;
    if (const std::optional<LoopProgress>& along = progress[kInner]) {
      length.rate = inner.per_step(along->reach);
      length.lead = along->lead;
      length.extent = context_.nest(first_ + task.member).extents[along->loop];
    }
    return length;
  }
  const size_t index = stripe_of(task);
  const Stripe& stripe = fusion_.stripes[index];
  Length length{task.kind == StepTask::Kind::move ? work_.of_stripe(index).moves
                                                  : work_.of_stripe(index).traffic,
                followed(stripe.cuts)};
  if (task.kind == StepTask::Kind::store) {
    const GroupMember& writer = fusion_.members[task.member];
    length.is_late = writer.is_late || (writer.progress[kInner] && !stripe.cuts[kInner]);
    const auto stripe_index = [&](OperandId id) { return fusion_.stripe_index(id); };
    length.all.count /= std::ranges::count(fusion_.stores, index, stripe_index);
  }
  if (const std::optional<Cut>& cut = stripe.cuts[kInner];
      cut && task.kind != StepTask::Kind::move) {
    length = {length.all, length.follows, inner.per_step(cut->reach), cut->high, cut->span};
    if (!stripe.cuts[kOuter]) length.all = scaled(length.all, ratio(played_.block, fusion_.block));
  }
  return length;
}

Cycles StepPipeline::duration_in(const Length& length, int64_t inner_step) const {
  const GroupLoop& inner = fusion_.loops[kInner];
  if (length.rate == 0 || inner.count > played_.loops[kInner].count) {
    return Cycles(ceil_div(length.all.count, fusion_.times(length.follows)));
  }
  // With few steps it matters that the first and the last may be short.
  const auto done = [&](int64_t steps) {
    return steps == 0 ? 0
                      : std::clamp<int64_t>(length.lead + (inner.first + steps) * length.rate, 0,
                                            length.extent);
  };
  return scaled(length.all, ratio(done(inner_step + 1) - done(inner_step),
                                  length.extent * fusion_.times({length.follows[kOuter], false})));
}

void StepPipeline::prepare(std::span<const StepTask> tasks) {
  const auto [outer, inner] = fusion_.loops;
  played_.block = std::min(fusion_.block, kPlayedBlock);
  played_.loops[kOuter].count = std::min(outer.count, 2 * played_.block);
  played_.loops[kInner].count = std::min(inner.count, kPlayedSteps + fusion_.members.back().stage);
  turns_.resize(played_.steps());
  for (int64_t step = 0; Turns & turns : turns_) {
    for (const ByLoop<bool> follows :
         {ByLoop<bool>{false, false}, {false, true}, {true, false}, {true, true}}) {
      turns.due.at(number_of(follows)) = played_.is_due(step, follows);
      turns.turn.at(number_of(follows)) = played_.turn_at(step, follows);
    }
    turns.inner = played_.step_at(step++)[kInner];
  }

  lengths_.clear();
  for (const StepTask& task : tasks) lengths_.push_back(length_of(task));

  first_slot_.assign(1, 0);
  for (const Stripe& stripe : fusion_.stripes) {
    const int64_t lag = fusion_.members[stripe.last].stage - fusion_.members[stripe.first].stage;
    const bool in_blocks = fusion_.block > 1 && !stripe.cuts[kInner];
    first_slot_.push_back(first_slot_.back() + (in_blocks         ? played_.block
                                                : stripe.resident ? lag + 1
                                                                  : stripe.slots.count));
  }
}

StepPipeline::SlotTimes& StepPipeline::slot(size_t stripe, int64_t step) {
  const auto count = static_cast<uint32_t>(first_slot_[stripe + 1] - first_slot_[stripe]);
  if (count == 1) return slots_[first_slot_[stripe]];
  const int64_t turn = turns_[step].turn.at(number_of(followed(fusion_.stripes[stripe].cuts)));
  return slots_[first_slot_[stripe] + static_cast<uint32_t>(turn) % count];
}

TaskTimeline::Task StepPipeline::task_on(Unit unit, Cycles ready, Cycles duration,
                                         int64_t instructions) const {
  const int64_t entries = instructions + 2;  // with a wait and a signal
  const Cycles fetch(ceil_div(context_.issue.arithmetic.count * instructions + 1, entries));
  return {unit, ready, duration, entries, fetch};
}

void StepPipeline::play_body(size_t member, int64_t step, Cycles duration) {
  const GroupMember& own = fusion_.members[member];
  const size_t inputs = context_.nest(first_ + member).inputs.size();
  Cycles ready;
  for (size_t i = 0; const auto [index, low] : own.operands) {
    const Stripe& stripe = fusion_.stripes[index];
    const SlotTimes& times = slot(index, step);
    ready = std::max(ready, i++ < inputs || stripe.resident ? times.filled : times.freed);
    if (stripe.cuts[kInner] && low < stripe.cuts[kInner]->high)
      ready = std::max(ready, times.moved);
  }
  timeline_.hold_sequencer_until(timeline_.sequencer() + work_.reloads(member));
  const Cycles end =
      timeline_.compute(task_on(own.unit, ready, duration, work_.instructions(member)));
  for (size_t i = 0; const auto [index, low] : own.operands) {
    SlotTimes& times = slot(index, step);
    if (i++ >= inputs) times.filled = end;
    times.freed = std::max(times.freed, end);
  }
  step_ends_[step] = std::max(step_ends_[step], end);
}

void StepPipeline::play_other(const StepTask& task, int64_t step, Cycles duration) {
  const size_t index = stripe_of(task);
  const Route& route = work_.route(fusion_.stripes[index]);
  SlotTimes& times = slot(index, step);
  if (task.kind == StepTask::Kind::load) {
    times.filled = timeline_.transfer(task_on(Unit::load, times.freed, duration), route);
  } else if (task.kind == StepTask::Kind::store) {
    times.freed = std::max(times.freed,
                           timeline_.transfer(task_on(Unit::store, times.filled, duration), route));
  } else if (!turns_[step].due.at(number_of({true, false}))) {  // a sweep begins without a halo
    SlotTimes& before = slot(index, step - 1);
    times.moved =
        timeline_.compute(task_on(Unit::vector, std::max(before.filled, times.freed), duration));
    before.freed = std::max(before.freed, times.moved);
  }
}

Cycles StepPipeline::play(std::span<const StepTask> tasks, Cycles least_period) {
  timeline_.clear();
  slots_.assign(first_slot_.back(), {});
  const int64_t steps = played_.steps();
  step_ends_.assign(steps, {});
  for (int64_t round = -1; round < steps + fusion_.members.back().stage; ++round) {
    for (size_t i = 0; const StepTask& task : tasks) {
      const Length& length = lengths_[i++];
      const int64_t step = round - task.stage;
      if (step < 0 || step >= steps) continue;
      const bool is_last = turns_[step].inner == played_.loops[kInner].count - 1;
      if (length.is_late ? !is_last : !turns_[step].due.at(number_of(length.follows))) continue;
      const Cycles duration = duration_in(length, turns_[step].inner);
      if (duration == Cycles()) continue;
      if (task.kind == StepTask::Kind::body) {
        play_body(task.member, step, duration);
      } else {
        play_other(task, step, duration);
      }
    }
  }

  const int64_t block = played_.block;
  const int64_t inner = played_.loops[kInner].count;
  const int64_t outer = played_.loops[kOuter].count;
  Cycles period = least_period;
  if (inner >= kPlayedSteps) {
    const Cycles last_but_one = step_ends_[(kPlayedSteps - 1) * block - 1];
    period = std::max(period,
                      Cycles((step_ends_[kPlayedSteps * block - 1] - last_but_one).count / block));
  }
  // What a step of the outer loop takes in the second sweep.
  Cycles outer_step = period * inner;
  if (outer > block) {
    const Cycles second = step_ends_.back() - step_ends_[block * inner - 1];
    outer_step = std::max(outer_step, Cycles(second.count / (outer - block)));
  }
  const int64_t all_outer = fusion_.loops[kOuter].count;
  return timeline_.end() + outer_step * (all_outer - outer) +
         period * (all_outer * (fusion_.loops[kInner].count - inner));
}

CostEstimate StepPipeline::estimate() {
  std::vector<StepTask>& tasks =
      tasks_.at((fusion_.members.back().stage > 0 ? 2 : 0) + fusion_.depth - 1);
  if (tasks.empty()) tasks = tasks_of(fusion_);
  prepare(tasks);
  CostEstimate estimate = work_.least();
  const Cycles least_period(work_.busiest().count / fusion_.steps());
  estimate.cycles = std::max(play(tasks, least_period), estimate.cycles);
  estimate.cycles += kUnplayed * std::ssize(fusion_.members);
  estimate.idle = timeline_.idle_memory(context_.route(Access::constant));
  return estimate;
}

}  // namespace tilesim
