#pragma once

#include <deque>

#include "sim/observe/debug/inspector.h"

namespace tilesim {

/// Inspectors that know only one core, with one for each core of a run.
template <class One>
class PerCore : public Inspector {
 public:
  /// For the next core.
  template <class... Arguments>
  void add(Arguments&&... arguments) {
    all_.emplace_back(std::forward<Arguments>(arguments)...);
  }
  [[nodiscard]] const std::deque<One>& all() const { return all_; }

  void before_run(ByteView memory) override {
    for (Inspector& one : all_) one.before_run(memory);
  }
  void after_run(ByteView memory) override {
    for (Inspector& one : all_) one.after_run(memory);
  }
  void on_begin(const UnitTable& units) override {
    for (Inspector& one : all_) one.on_begin(units);
  }
  void on_fetch(const DynamicInstruction& inst) override { of(inst).on_fetch(inst); }
  void on_issue(const DynamicInstruction& inst) override { of(inst).on_issue(inst); }
  void on_start(const DynamicInstruction& inst) override { of(inst).on_start(inst); }
  void on_end(const DynamicInstruction& inst) override { of(inst).on_end(inst); }
  void on_retire(const DynamicInstruction& inst) override { of(inst).on_retire(inst); }
  void on_write(const DynamicInstruction& inst, const Tile& tile, ByteView elements) override {
    of(inst).on_write(inst, tile, elements);
  }
  void on_stall(const DynamicInstruction& inst, Unit unit, Stall cause, Cycles since,
                Cycles now) override {
    of(inst).on_stall(inst, unit, cause, since, now);
  }
  void on_traffic(const DynamicInstruction& inst, const Route& route, int64_t bytes,
                  bool is_write) override {
    of(inst).on_traffic(inst, route, bytes, is_write);
  }

 private:
  Inspector& of(const DynamicInstruction& inst) { return all_[inst.core]; }

  std::deque<One> all_;
};

}  // namespace tilesim
