#include "models/control.h"

#include "isa/assembly/disassembler.h"

namespace tilesim {
namespace {

/// Ends the thread of a unit that was still at work when the run ended.
struct Finished : std::exception {};

constexpr std::array<std::string_view, 7> kFaultNames = {
    "illegal instruction", "bad address", "bad operand", "overflow", "deadlock",
    "limit reached",       "bus error"};

}  // namespace

void Control::begin(const Program& code, RunOptions how) {
  program = &code;
  options = std::move(how);
  units_.fill({});
  signals_.clear();
  start_ = clock.now();
  deadline_ = start_ + options.max_cycles;
  finished_ = false;
  failure_ = nullptr;
  fault_word_ = 0;
}

void Control::guard(Unit unit, const std::function<void()>& body) {
  try {
    body();
  } catch (const Finished&) {
    return;
  } catch (const Fault& fault) {
    fail(fault, unit);
  } catch (const sc_core::sc_unwind_exception&) {
    throw;
  } catch (...) {  // SystemC would keep only its text
    finish(std::current_exception());
  }
}

void Control::fail(const Fault& fault, Unit unit) {
  if (finished_) return;
  const bool of_all_units = fault.kind() == Fault::Kind::deadlock;
  fault_word_ = job(of_all_units ? Unit::sequencer : unit).word;
  const std::string place =
      of_all_units ? "" : "\n  at " + describe_instruction(*program, fault_word_);
  finish(std::make_exception_ptr(Fault(fault.kind(), "{} in cycle {}: {}{}",
                                       kFaultNames.at(static_cast<size_t>(fault.kind())),
                                       elapsed().count, fault.what(), place)));
}

void Control::finish(std::exception_ptr failure) {
  if (std::exchange(finished_, true)) return;
  failure_ = std::move(failure);
  end_ = clock.now();
  port_wakeup_.notify(sc_core::SC_ZERO_TIME);
}

void Control::leave_if_finished() const {
  if (finished_) throw Finished();
}

void Control::sleep_until(Cycles moment) {
  const sc_core::sc_time delay = clock.until(std::min(moment, deadline_));
  if (delay != sc_core::SC_ZERO_TIME) sc_core::wait(delay);
  leave_if_finished();
  if (moment > deadline_) {
    throw Fault(Fault::Kind::limit, "the run has not ended within the cycle limit of {}",
                options.max_cycles.count);
  }
}

void Control::block(Unit unit, const std::function<bool()>& ready) {
  UnitState& state = units_.at(index_of(unit));
  while (!ready()) {
    leave_if_finished();
    state.blocked_on = &ready;
    if (nobody_can_move()) throw deadlock();
    sc_core::wait(wakeups_.at(index_of(unit)));
    state.blocked_on = nullptr;
  }
  leave_if_finished();
}

bool Control::nobody_can_move() const {
  return std::ranges::all_of(units_, [](const UnitState& unit) {
    return unit.blocked_on != nullptr && !(*unit.blocked_on)();
  });
}

Fault Control::deadlock() const {
  std::string text = "no unit can go on";
  for (size_t i = 0; i < kUnitCount; ++i) {
    const Job& held = units_.at(i).job;
    if (i != index_of(Unit::sequencer) && units_.at(i).unfinished == 0) continue;
    const std::string reason =
        held.instruction.opcode == Opcode::halt ? "the queues to empty"
        : index_of(held.unit) != i
            ? fmt::format("room in the {} queue", name_of(held.unit))
            : fmt::format("a signal from {}", name_of(held.instruction.from));
    text += fmt::format("\n  {} waits for {} at {}", kUnitNames.at(i), reason,
                        describe_instruction(*program, held.word));
  }
  return {Fault::Kind::deadlock, "{}", text};
}

void Control::push(Job& job) {
  UnitState& state = units_.at(index_of(job.unit));
  const Cycles since = clock.now();
  block(Unit::sequencer, [&] { return std::ssize(state.queue) < settings.sequencer.queue_depth; });
  job.issued = clock.now();
  if (job.issued > since) {
    tell(&Listener::on_stall, job, Unit::sequencer, Stall::queue_full, since, job.issued);
  }
  state.queue.push_back(job);
  ++state.unfinished;
  wake(job.unit);
}

Job& Control::pop(Unit unit) {
  UnitState& state = units_.at(index_of(unit));
  block(unit, [&] { return !state.queue.empty(); });
  state.job = state.queue.front();
  state.queue.pop_front();
  wake(Unit::sequencer);
  state.job.start = state.job.work_start = clock.now();
  return state.job;
}

void Control::retire(const Job& job) {
  UnitState& state = units_.at(index_of(job.unit));
  state.last_end = std::max(state.last_end, job.end);
  --state.unfinished;
  tell(&Listener::on_end, job);
  wake(Unit::sequencer);
}

void Control::drain() {
  block(Unit::sequencer, [&] {
    return std::ranges::all_of(units_, [](const UnitState& unit) { return unit.unfinished == 0; });
  });
  sleep_until(std::ranges::max_element(units_, {}, &UnitState::last_end)->last_end);
}

std::deque<Cycles>& Control::signals(const Instruction& instruction) {
  return signals_[{instruction.from, instruction.to, instruction.flag}];
}

void Control::order(Job& job) {
  const Instruction& instruction = job.instruction;
  std::deque<Cycles>& pending = signals(instruction);
  // A DMA engine gets here while earlier transfers are still under way.
  const Cycles idle_from = std::max(clock.now(), units_.at(index_of(job.unit)).last_end);
  if (instruction.opcode == Opcode::signal) {
    pending.push_back(job.end = idle_from);
    wake(instruction.to);
    return;
  }
  block(job.unit, [&] { return !pending.empty(); });
  sleep_until(pending.front());
  pending.pop_front();
  job.end = clock.now();
  if (job.end > idle_from) {
    tell(&Listener::on_stall, job, job.unit, waiting_for(instruction.from), idle_from, job.end);
  }
}

}  // namespace tilesim
