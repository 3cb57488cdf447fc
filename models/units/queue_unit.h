#pragma once

#include <list>

#include "models/interfaces/commands.h"
#include "models/interfaces/memory.h"
#include "models/interfaces/unit_module.h"

namespace tilesim {

/// A unit that takes instructions from its queue, and retires them, in order. It carries out
/// `signal` and `wait` itself, and they take no time of their own.
///
/// The unit may go on to the next instruction while the end of a transfer is still unknown. All
/// that follow such a transfer then retire behind it, so a `signal` still covers it.
class QueueUnit : public UnitModule, protected TransferListener {
 public:
  sc_core::sc_port<CommandGetInterface> commands{"commands"};

  void start(const CoreRun& run) override;

 protected:
  /// The `end` of a transfer until `on_transfer_end` gives it.
  static constexpr Cycles kUnknown{-1};

  using UnitModule::UnitModule;

  /// Begins in the cycle `start`, which it may put off. It sets `end` and publishes `on_start`, and
  /// returns the cycle from which the unit can take the next instruction.
  virtual Cycles execute(DynamicInstruction& inst) = 0;
  /// For each instruction that was executed, in order, once its end is known.
  virtual void write_back(const DynamicInstruction& /*inst*/) {}

  /// Waits until the ends of all earlier instructions are known, and returns the latest.
  Cycles await_earlier();

 private:
  [[noreturn]] void run() final;
  void on_transfer_end(Cycles end) final;
  void on_transfer_fault(const Fault& fault) final;

  Cycles synchronize();
  void retire(DynamicInstruction& inst);

  Cycles last_end_;
  /// The oldest is a transfer whose end is unknown.
  std::list<DynamicInstruction> unretired_;
  bool awaiting_earlier_ = false;
};

}  // namespace tilesim
