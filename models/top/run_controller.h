#pragma once

#include "models/interfaces/unit_module.h"

namespace tilesim {

/// Decides when and how a run of the whole system ends: with the last core's halt, with the first
/// fault, at the cycle limit, or in a deadlock. It sees a deadlock in the cycle in which the last
/// unit of any core blocks, with nothing under way that could wake one.
///
/// This is no hardware: a real machine would hang, or need a watchdog.
class RunController : public sc_core::sc_module, public StatusInterface {
 public:
  RunController(const sc_core::sc_module_name& name, Clock clock)
      : sc_module(name), clock_(clock) {}

  /// During elaboration: returns the core's number. The table must outlive the controller.
  size_t add_core(const UnitTable& units);

  /// On as many cores as the program takes.
  void begin(const CoreRun& run);
  /// Ends the run from outside, unless it has ended.
  void finish(std::exception_ptr failure = nullptr);

  [[nodiscard]] Cycles elapsed() const { return (ended_ ? end_ : now()) - start_; }
  [[nodiscard]] bool halted() const { return cores_running_ == 0; }
  [[nodiscard]] std::exception_ptr failure() const { return failure_; }
  /// The position of the instruction that a fault is reported against, or 0.
  [[nodiscard]] int64_t fault_word() const { return fault_word_; }

  [[nodiscard]] Cycles now() const final { return clock_.now(); }
  [[nodiscard]] Cycles deadline() const final { return deadline_; }
  [[nodiscard]] bool ended() const final { return ended_; }
  [[nodiscard]] const sc_core::sc_event& default_event() const final { return ended_event_; }
  void sleep_until(Cycles moment) final;
  void block(UnitId unit, const WaitReason& reason) final;
  void wake(UnitId unit) final;
  void begin_activity() final { ++active_; }
  void end_activity() final;
  void halt() final;
  void fail(const DynamicInstruction& inst, std::exception_ptr error) final;

 private:
  struct Thread {
    sc_core::sc_event wakeup;
    WaitReason reason;
  };
  struct CoreState {
    explicit CoreState(const UnitTable& table) : units(table), threads(table.size()) {}

    const UnitTable& units;
    std::vector<Thread> threads;
  };

  Thread& thread_of(UnitId unit) { return cores_[unit.core].threads[index_of(unit.unit)]; }
  [[nodiscard]] std::string name_of(UnitId unit) const;
  [[nodiscard]] std::string place_of(const DynamicInstruction& inst) const;
  void report_deadlock();
  void report(Fault::Kind kind, std::string_view text, int64_t word);

  Clock clock_;
  std::vector<CoreState> cores_;

  const Program* program_ = nullptr;
  Cycles start_;
  Cycles deadline_;
  Cycles end_;
  /// The threads that are not blocked, and the activities that have begun.
  size_t active_ = 0;
  size_t cores_running_ = 0;
  bool ended_ = true;
  sc_core::sc_event ended_event_;
  std::exception_ptr failure_;
  int64_t fault_word_ = 0;
};

}  // namespace tilesim
