#include "models/top/run_controller.h"

#include "isa/assembly/disassembler.h"

namespace tilesim {

size_t RunController::add_core(const UnitTable& units) {
  cores_.emplace_back(units);
  return cores_.size() - 1;
}

void RunController::begin(const CoreRun& run) {
  program_ = run.program;
  cores_running_ = program_->cores;
  active_ = 0;
  for (size_t core = 0; core < cores_running_; ++core) {
    for (Thread& thread : cores_.at(core).threads) thread.reason = {};
    active_ += cores_[core].threads.size();
  }
  start_ = now();
  deadline_ = start_ + run.options->max_cycles;
  ended_ = false;
  failure_ = nullptr;
  fault_word_ = 0;
}

void RunController::finish(std::exception_ptr failure) {
  if (std::exchange(ended_, true)) return;
  failure_ = std::move(failure);
  end_ = now();
  ended_event_.notify(sc_core::SC_ZERO_TIME);
}

void RunController::sleep_until(Cycles moment) {
  const sc_core::sc_time delay = clock_.until(std::min(moment, deadline_));
  if (delay != sc_core::SC_ZERO_TIME) sc_core::wait(delay);
  if (ended_) throw RunEnded();
  if (moment > deadline_) {
    throw Fault(Fault::Kind::limit, "the run has not ended within the cycle limit of {}",
                (deadline_ - start_).count);
  }
}

void RunController::block(UnitId unit, const WaitReason& reason) {
  Thread& thread = thread_of(unit);
  thread.reason = reason;
  end_activity();
  if (!ended_) sc_core::wait(thread.wakeup);
  if (ended_) throw RunEnded();
}

void RunController::wake(UnitId unit) {
  Thread& thread = thread_of(unit);
  thread.reason = {};
  begin_activity();
  thread.wakeup.notify();
}

void RunController::end_activity() {
  if (--active_ == 0 && !ended_) report_deadlock();
}

void RunController::halt() {
  if (--cores_running_ == 0) finish();
  end_activity();  // that of the core's sequencer
}

void RunController::fail(const DynamicInstruction& inst, std::exception_ptr error) {
  if (ended_) return;
  try {
    std::rethrow_exception(std::move(error));
  } catch (const Fault& fault) {
    fault_word_ = inst.word;
    const std::string core = program_->cores > 1 ? fmt::format("on core {} ", inst.core) : "";
    report(fault.kind(), fmt::format("{}\n  {}at {}", fault.what(), core, place_of(inst)),
           inst.word);
  } catch (...) {
    finish(std::current_exception());
  }
}

std::string RunController::name_of(UnitId unit) const {
  const std::string_view name = cores_[unit.core].units[unit.unit].name;
  return program_->cores > 1 ? fmt::format("{} of core {}", name, unit.core) : std::string(name);
}

std::string RunController::place_of(const DynamicInstruction& inst) const {
  return describe_instruction(*program_, inst.word);
}

void RunController::report_deadlock() {
  std::string waits;
  const DynamicInstruction* first_wait = nullptr;  // the others may only wait for this one
  for (size_t core = 0; core < program_->cores; ++core) {
    for (const UnitInfo& row : cores_[core].units) {
      const UnitId unit{core, row.unit};
      const auto& [inst, what, other] = thread_of(unit).reason;
      if (inst == nullptr) continue;
      if (waits.empty()) fault_word_ = inst->word;
      if (inst->decoded.waits() && (first_wait == nullptr || inst->number < first_wait->number))
        first_wait = inst;
      waits += fmt::format("\n  {} waits for {} at {}", name_of(unit),
                           fmt::format(fmt::runtime(what), name_of(other)), place_of(*inst));
    }
  }
  report(Fault::Kind::deadlock, "no unit can go on" + waits,
         first_wait != nullptr ? first_wait->word : fault_word_);
}

void RunController::report(Fault::Kind kind, std::string_view text, int64_t word) {
  finish(fault_in(elapsed(), kind, text, word));
}

}  // namespace tilesim
