#pragma once

#include "models/core/sync_unit.h"
#include "models/memory/bus_interface.h"
#include "models/top/core.h"
#include "models/top/run_controller.h"

namespace tilesim {

/// Cores with their scratchpads, and what they share: the counters, the interconnect and the fate
/// of a run. They all see one external memory at the same addresses. That memory is behind the
/// socket, since it may be a platform's.
class System : public sc_core::sc_module {
 public:
  tlm::tlm_initiator_socket<> memory{"memory"};

  /// With `settings.cores` cores of this design.
  System(const sc_core::sc_module_name& name, const Settings& settings, CoreDesign design,
         Clock clock, Transport transport);

  /// Runs a program from reset on as many cores as it takes, with its memory at `base`, and returns
  /// when the run has ended. The calling thread is the one that uses the bus, and nothing stops it,
  /// so no target is cut off in the middle of an access.
  void run(const Program& program, const RunOptions& options, uint64_t base = 0);
  /// Unwinds the units' threads. It comes before the last run's program goes, if the simulation
  /// goes on.
  void stop();

  /// Tells how the run has gone, and can end it.
  RunController& controller() { return controller_; }
  /// For accesses between runs.
  Initiator& initiator() { return bus_.initiator(); }

 private:
  CoreDesign design_;
  RunController controller_;
  SyncUnit sync_;
  BusInterface bus_;
  std::vector<std::unique_ptr<Core>> cores_;
};

}  // namespace tilesim
