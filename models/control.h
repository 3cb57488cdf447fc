#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <map>

#include "isa/program/program.h"
#include "models/clock.h"
#include "models/run_options.h"

namespace tilesim {

/// What the units of one accelerator share: the queues, the counters behind `signal` and `wait`,
/// and how the run ended. The functions that wait are for the units' own threads.
class Control {
 public:
  Control(const Program& code, const Settings& machine, RunOptions how, Clock time)
      : program(code), settings(machine), options(std::move(how)), clock(time) {}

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
  void wake(Unit unit) { units_.at(index_of(unit)).wakeup.notify(); }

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

  void begin() { deadline_ = clock.now() + options.max_cycles; }
  [[nodiscard]] Cycles deadline() const { return deadline_; }
  void finish(std::exception_ptr failure = nullptr);
  [[nodiscard]] bool finished() const { return finished_; }
  [[nodiscard]] const sc_core::sc_event& done() const { return done_; }
  [[nodiscard]] std::exception_ptr failure() const { return failure_; }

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
  [[nodiscard]] Fault located(const Fault& fault, Unit unit) const;
  void leave_if_finished() const;

  std::array<UnitState, kUnitCount> units_;
  std::map<std::tuple<Unit, Unit, int64_t>, std::deque<Cycles>> signals_;
  Cycles deadline_ = kNever;
  bool finished_ = false;
  std::exception_ptr failure_;
  sc_core::sc_event done_;
};

}  // namespace tilesim
