#pragma once

#include <deque>
#include <map>

#include "models/interfaces/events.h"

namespace tilesim {

/// For each queue, the number of the latest instruction that has ended on any machine, whatever its
/// timing. Instructions of one queue end in order, so that stands for all before it too.
class Horizon {
 public:
  [[nodiscard]] bool covers(UnitId unit, int64_t number) const {
    return number <= (place_of(unit) < latest_.size() ? latest_[place_of(unit)] : -1);
  }
  void include(UnitId unit, int64_t number);
  void include(const Horizon& other);

 private:
  static size_t place_of(UnitId unit) { return unit.core * kMaxUnits + index_of(unit.unit); }

  std::vector<int64_t> latest_;
};

/// Works out which instructions the program orders, from the order of issue alone. The rules are
/// those of `docs/kernels/machine.md`: a queue runs in order, the n-th `wait` on a counter follows
/// its n-th `signal`, an instruction follows all that the sequencer had waited for when it issued
/// it, and the sequencer waits for the loads of a parameter register that it reads. A full queue
/// orders nothing, since queues may have any depth.
class HappensBefore {
 public:
  explicit HappensBefore(size_t cores) : cores_(cores) {}

  void issue(const DynamicInstruction& inst);

  /// What precedes a tile instruction or a parameter load that is starting. It is given only once.
  Horizon take(const DynamicInstruction& inst);

 private:
  struct Queued {
    int64_t number;
    bool signals;
    bool waits;
    SyncCounter counter;
    Horizon at_issue;
  };

  struct Queue {
    Horizon horizon;
    /// From the first `wait` whose `signal` is not known yet.
    std::deque<Queued> held;
  };

  struct Core {
    PerUnit<Queue> queues;
    std::array<Horizon, kParamRegisterCount> parameter_loads;
    std::map<int64_t, Horizon> not_started;
  };

  /// Goes on with a queue as far as it can, and then with those that it has signalled.
  void advance(UnitId first);

  std::vector<Core> cores_;
  std::map<SyncCounter, std::deque<Horizon>> signals_;
};

}  // namespace tilesim
