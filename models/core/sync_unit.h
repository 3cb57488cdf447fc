#pragma once

#include <deque>
#include <map>

#include "models/interfaces/status.h"
#include "models/interfaces/sync.h"

namespace tilesim {

/// The counters behind `signal` and `wait`, for all the cores of a system. The n-th `acquire` of a
/// counter returns in the cycle of its n-th `signal`, or at once if that has passed.
///
/// A counter has no upper limit, and a signal takes time only on its way to another core.
class SyncUnit : public sc_core::sc_module, public SyncInterface {
 public:
  sc_core::sc_port<StatusInterface> status{"status"};

  explicit SyncUnit(const sc_core::sc_module_name& name, Cycles between_cores = {})
      : sc_module(name), between_cores_(between_cores) {}

  void reset() { counters_.clear(); }

  void signal(const SyncCounter& counter, Cycles at) override;
  void acquire(const SyncCounter& counter, const DynamicInstruction& inst) override;

 private:
  struct State {
    /// The cycles at which the signals that nobody has taken yet take effect.
    std::deque<Cycles> signals;
    bool awaited = false;
  };

  Cycles between_cores_;
  std::map<SyncCounter, State> counters_;
};

}  // namespace tilesim
