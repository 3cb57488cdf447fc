#include "models/interfaces/unit_module.h"

namespace tilesim {

UnitModule::UnitModule(const sc_core::sc_module_name& name, UnitId id)
    : sc_module(name), id_(id), thread_(sc_core::sc_spawn([this] { serve_runs(); }, "thread")) {}

void UnitModule::start(const CoreRun& run) {
  run_ = run;
  current_ = {.core = id_.core};
  reset();
  running_ = true;
  started_.notify();
}

void UnitModule::stop() {
  if (std::exchange(running_, false)) thread_.reset();
}

void UnitModule::publish_stall(Stall cause, Cycles since) const {
  const Cycles now = status->now();
  if (now > since) publish(&Listener::on_stall, current_, id_.unit, cause, since, now);
}

void UnitModule::serve_runs() {
  while (true) {
    if (!running_) sc_core::wait(started_);
    try {
      run();
    } catch (const sc_core::sc_unwind_exception&) {
      throw;
    } catch (...) {  // SystemC would keep only its text. After `RunEnded` this does nothing.
      status->fail(current_, std::current_exception());
    }
    running_ = false;
  }
}

}  // namespace tilesim
