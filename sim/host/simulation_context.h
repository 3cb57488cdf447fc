#pragma once

#include "models/clock.h"

namespace tilesim {

/// A SystemC kernel of its own for as long as it lives, so that one process can simulate many
/// times. IEEE 1666 allows one elaboration; this relies on the reference implementation. Modules
/// must be destroyed before it, and only one thread may simulate at a time.
class SimulationContext {
 public:
  SimulationContext() {
    sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = new sc_core::sc_simcontext;
  }
  SimulationContext(const SimulationContext&) = delete;
  SimulationContext& operator=(const SimulationContext&) = delete;
  ~SimulationContext() {
    delete sc_core::sc_curr_simcontext;
    sc_core::sc_curr_simcontext = outer_;
    sc_core::sc_default_global_context = outer_default_;
  }

 private:
  sc_core::sc_simcontext* outer_ = sc_core::sc_curr_simcontext;
  sc_core::sc_simcontext* outer_default_ = sc_core::sc_default_global_context;
};

}  // namespace tilesim
