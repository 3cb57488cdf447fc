#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <map>

#include "isa/program/program.h"
#include "models/run_options.h"
#include "models/unit_threads.h"

namespace tilesim {

/// What the units share during one run: the queues, the counters behind `signal` and `wait`,
/// and how the run ended. The functions that wait are for the units' own threads.
class Control {
 public:
  Control(const Program& code, const Settings& machine, RunOptions how, Clock time,
          UnitThreads& threads)
      : program(code), settings(machine), options(std::move(how)), clock(time), threads_(threads) {}

  const Program& program;
  const Settings settings;
  const RunOptions options;
  const Clock clock;

  /// Makes `body` the thread of a unit. Whatever it throws ends the run.
  void spawn(Unit unit, std::function<void()> body);
  /// The job that the unit has in hand, which a fault is reported against.
  Job& job(Unit unit) { return units_.at(index_of(unit)).job; }

  template <class... Parameters, class... Arguments>
  void tell(void (Listener::*event)(Parameters...), const Arguments&... arguments) const {
    for (Listener* listener : options.listeners) (listener->*event)(arguments...);
  }

  /// Faults if the cycle is past the limit.
  void sleep_until(Cycles moment);
  /// Waits for another unit to make `ready` true, and faults if none can. The other unit must
  /// call `wake`.
  void block(Unit unit, const std::function<bool()>& ready);
  void wake(Unit unit) {
    UnitState& state = units_.at(index_of(unit));
    if (state.blocked_on != nullptr && (*state.blocked_on)()) state.wakeup.notify();
  }

  /// Waits for room in the queue of the job's unit.
  void push(Job& job);
  /// Waits for the unit's next job, and puts it in its hand.
  Job& pop(Unit unit);
  /// Records that the job's `end` is known.
  void retire(const Job& job);
  /// Waits until every job has ended.
  void drain();

  /// Carries out a `signal` or a `wait` that has come to the front of its queue.
  void order(Job& job);

  [[nodiscard]] Cycles elapsed() const { return (finished_ ? end_ : clock.now()) - start_; }
  [[nodiscard]] Cycles deadline() const { return deadline_; }
  void finish(std::exception_ptr failure = nullptr);
  [[nodiscard]] bool finished() const { return finished_; }
  /// What the memory port sleeps on. The end of the run fires it too.
  sc_core::sc_event& port_wakeup() { return port_wakeup_; }
  [[nodiscard]] std::exception_ptr failure() const { return failure_; }
  /// The position of the instruction that a fault is reported against, or 0.
  [[nodiscard]] int64_t fault_word() const { return fault_word_; }

 private:
  struct UnitState {
    Job job;
    std::deque<Job> queue;
    int64_t unfinished = 0;
    Cycles last_end;
    const std::function<bool()>* blocked_on = nullptr;
    sc_core::sc_event wakeup;
  };

  /// The cycles at which the signals that nobody has waited for yet take effect.
  std::deque<Cycles>& signals(const Instruction& instruction);
  [[nodiscard]] bool nobody_can_move() const;
  [[nodiscard]] Fault deadlock() const;
  void fail(const Fault& fault, Unit unit);
  void leave_if_finished() const;

  UnitThreads& threads_;
  std::array<UnitState, kUnitCount> units_;
  std::map<std::tuple<Unit, Unit, int64_t>, std::deque<Cycles>> signals_;
  Cycles start_ = clock.now();
  Cycles deadline_ = start_ + options.max_cycles;
  Cycles end_;
  bool finished_ = false;
  std::exception_ptr failure_;
  int64_t fault_word_ = 0;
  sc_core::sc_event port_wakeup_;
};

}  // namespace tilesim
