#pragma once

#include <deque>
#include <map>

#include "models/interfaces/events.h"

namespace tilesim {

/// For each queue, the number of the latest instruction that has ended on any machine, whatever its
/// timing. Instructions of one queue end in order, so that stands for all before it too.
class Horizon {
 public:
  Horizon() { latest_.fill(-1); }

  [[nodiscard]] bool covers(Unit unit, int64_t number) const {
    return number <= latest_[index_of(unit)];
  }
  void include(Unit unit, int64_t number);
  void include(const Horizon& other);

 private:
  PerUnit<int64_t> latest_{};
};

/// Works out which instructions the program orders, from the order of issue alone. The rules are
/// those of `docs/kernels/machine.md`: a queue runs in order, the n-th `wait` on a counter follows
/// its n-th `signal`, an instruction follows all that the sequencer had waited for when it issued
/// it, and the sequencer waits for the loads of a parameter register that it reads. A full queue
/// orders nothing, since queues may have any depth.
class HappensBefore {
 public:
  void issue(const DynamicInstruction& inst);

  /// What precedes a tile instruction or a parameter load that is starting. It is given only once.
  Horizon take(const DynamicInstruction& inst);

 private:
  using Counter = std::tuple<Unit, Unit, int64_t>;

  struct Queued {
    int64_t number;
    Opcode opcode;
    Counter counter;
    Horizon at_issue;
  };

  struct Queue {
    Horizon horizon;
    /// From the first `wait` whose `signal` is not known yet.
    std::deque<Queued> held;
  };

  /// Returns whether the queue's first instruction could go on.
  bool advance(Unit unit);

  PerUnit<Queue> queues_;
  std::map<Counter, std::deque<Horizon>> signals_;
  std::array<Horizon, kParamRegisterCount> parameter_loads_;
  std::map<int64_t, Horizon> not_started_;
};

}  // namespace tilesim
