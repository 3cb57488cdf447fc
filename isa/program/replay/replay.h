#pragma once

#include "isa/program/memory_image.h"
#include "isa/program/replay/data_flow.h"
#include "isa/semantics/plans/plan.h"

namespace tilesim {

/// Carries out a recording again on whatever inputs the memory holds, without time. The first run
/// makes a plan for each step, and the others leave out the steps that only fetched weights.
class Replay {
 public:
  /// The program and the memory must outlive it.
  Replay(Recording recording, const Program& program, const Settings& machine, MemoryImage& memory,
         const simd::KernelSet* kernels, uint8_t scratchpad_fill);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  /// Returns false or throws a Fault, with the memory spoilt, if these inputs must be simulated.
  bool run();

  /// Covers all that a run may write.
  [[nodiscard]] std::optional<AddressRange> overwritten() const { return flow_.stored_memory(); }

 private:
  using Operation = Recording::Operation;

  struct Action {
    Plan plan;
    ByteView source;
    uint8_t* destination = nullptr;

    [[nodiscard]] bool run() const { return plan(source, destination); }
  };

  bool plan_and_run();
  /// Empty if the operation has no plan.
  Action planned(const Operation& operation);
  Action unplanned(const Operation& operation);
  Action through_buffer(Plan plan, const Tile& write, ByteSpan scratchpad);
  Action transfer(const Operation& operation);

  Recording recording_;
  MemoryImage& memory_;
  const simd::KernelSet* kernels_;
  uint8_t fill_;
  DataFlow flow_;
  std::vector<Bytes> scratchpads_;
  Bytes buffer_;
  PanelPool panels_;
  std::vector<Action> actions_;
  /// Positions in `actions_`, once there is one for each step.
  std::optional<std::vector<uint32_t>> order_;
};

}  // namespace tilesim
