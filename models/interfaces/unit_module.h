#pragma once

#include "isa/program/program.h"
#include "models/interfaces/run_options.h"
#include "models/interfaces/status.h"
#include "models/interfaces/sync.h"

namespace tilesim {

/// Both must last until the core is stopped.
struct CoreRun {
  const Program* program = nullptr;
  const RunOptions* options = nullptr;
};

/// A module that executes instructions, on a thread of its own which serves one run after another.
/// There is no clock signal: the thread sleeps until its instruction has had its cycles.
class UnitModule : public sc_core::sc_module {
 public:
  sc_core::sc_port<StatusInterface> status{"status"};
  sc_core::sc_port<SyncInterface> sync{"sync"};

  /// Begins a run, from reset.
  virtual void start(const CoreRun& run);
  /// Unwinds the thread, wherever it waits.
  void stop();

 protected:
  UnitModule(const sc_core::sc_module_name& name, UnitId id);

  /// Forgets all that the last run has left.
  virtual void reset() {}
  /// The thread. Whatever it throws ends the run. SystemC does not unwind a thread that is waiting
  /// when the simulation ends, so what owns memory across a wait belongs in a member.
  virtual void run() = 0;

  [[nodiscard]] UnitId id() const { return id_; }
  [[nodiscard]] const Program& program() const { return *run_.program; }
  [[nodiscard]] const RunOptions& options() const { return *run_.options; }

  template <class... Parameters, class... Arguments>
  void publish(void (Listener::*event)(Parameters...), const Arguments&... arguments) const {
    for (Listener* listener : options().listeners) (listener->*event)(arguments...);
  }
  /// The instruction in hand has been held up until now, unless `since` has yet to pass.
  void publish_stall(Stall cause, Cycles since) const;

  /// The instruction in hand, which a fault is reported against.
  DynamicInstruction current_;

 private:
  [[noreturn]] void serve_runs();

  UnitId id_;
  CoreRun run_;
  sc_core::sc_process_handle thread_;
  bool running_ = false;
  sc_core::sc_event started_;
};

}  // namespace tilesim
