#pragma once

#include "models/control.h"

namespace tilesim {

/// A unit that executes instructions, on a thread of its own which serves one run after another.
class UnitModule : public sc_core::sc_module {
 public:
  /// Begins a run, from reset.
  void start() {
    clear();
    at_work_ = true;
    started_.notify();
  }
  /// Unwinds the thread, wherever it waits.
  void stop() {
    if (std::exchange(at_work_, false)) thread_.reset();
  }

 protected:
  UnitModule(const sc_core::sc_module_name& name, Unit unit, Control& control)
      : sc_module(name),
        unit_(unit),
        control_(control),
        thread_(sc_core::sc_spawn([this] { serve_runs(); }, "thread")) {}

  /// Forgets all that the last run has left.
  virtual void clear() = 0;
  /// Whatever it throws ends the run.
  virtual void run() = 0;

  const Unit unit_;
  Control& control_;

 private:
  [[noreturn]] void serve_runs() {
    while (true) {
      if (!at_work_) sc_core::wait(started_);
      control_.guard(unit_, [this] { run(); });
      at_work_ = false;
    }
  }

  sc_core::sc_process_handle thread_;
  bool at_work_ = false;
  sc_core::sc_event started_;
};

}  // namespace tilesim
