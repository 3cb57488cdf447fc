#pragma once

#include <functional>

#include "isa/instructions/instruction.h"
#include "models/clock.h"

namespace tilesim {

/// A thread for each unit, which serves one run after another. They are made during elaboration,
/// since SystemC never frees one that is made later and does not end.
class UnitThreads {
 public:
  UnitThreads() {
    for (size_t i = 0; i < threads_.size(); ++i) {
      Thread& thread = threads_.at(i);
      const std::string name(kUnitNames.at(i));
      thread.process = sc_core::sc_spawn([&thread] { thread.serve(); }, name.c_str());
    }
  }

  void start(Unit unit, std::function<void()> body) {
    Thread& thread = threads_.at(index_of(unit));
    thread.body = std::move(body);
    thread.at_work = true;
    thread.started.notify();
  }

  /// Unwinds those that are still at work, wherever they wait.
  void stop() {
    for (Thread& thread : threads_) {
      if (std::exchange(thread.at_work, false)) thread.process.reset();
    }
  }

 private:
  struct Thread {
    sc_core::sc_process_handle process;
    std::function<void()> body;
    bool at_work = false;
    sc_core::sc_event started;

    [[noreturn]] void serve() {
      while (true) {
        if (!at_work) sc_core::wait(started);
        body();
        at_work = false;
      }
    }
  };

  std::array<Thread, kUnitCount> threads_;
};

}  // namespace tilesim
