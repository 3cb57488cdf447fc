#pragma once

// What the machine tells those who watch it. No SystemC is needed to listen.

#include "isa/semantics/semantics.h"
#include "isa/timing/route.h"
#include "models/interfaces/unit_table.h"

namespace tilesim {

namespace ethosu {
struct Operation;
}

/// One of the counters that order one unit after another.
struct SyncCounter {
  UnitId from;
  UnitId to;
  int64_t flag = 0;

  friend auto operator<=>(const SyncCounter&, const SyncCounter&) = default;
};

/// One execution of one instruction. Members are filled in as it goes through the machine.
struct DynamicInstruction {
  int64_t number = 0;  // in its core's order of issue, from 0
  int64_t word = 0;    // its position in the code
  size_t owner = 0;    // its operator
  size_t core = 0;
  /// The row of the core's table that executes it, and the role in that row.
  Unit unit = Unit::sequencer;
  UnitRole role = UnitRole::sequencer;
  Instruction decoded;  // with the base registers added in
  ParamBytes params{};
  /// On an Ethos-U this takes the place of those two, and `word` counts from its stream's start.
  const ethosu::Operation* operation = nullptr;

  Cycles fetched;
  Cycles issued;
  Cycles start;
  Cycles work_start;  // after the unit's pipeline has filled
  Cycles end;
  /// Only for a unit that computes.
  Cost cost;
  /// Bytes moved to or from external memory.
  int64_t traffic = 0;

  [[nodiscard]] UnitId unit_id() const { return {core, unit}; }
  /// For an instruction that signals or waits.
  [[nodiscard]] SyncCounter counter() const {
    const size_t other = decoded.names_core() ? decoded.core : core;
    return {{decoded.signals() ? core : other, decoded.from},
            {decoded.signals() ? other : core, decoded.to},
            decoded.flag};
  }
  /// For one that waits.
  [[nodiscard]] Stall wait_cause() const {
    return counter().from.core == core ? waiting_for(decoded.from) : Stall::other_core;
  }
};

/// Hears a run, on all its cores, and cannot change it. The bytes that an instruction reads are
/// those of its `Footprint`.
///
/// An Ethos-U's operation goes through several units at once, block by block. It is fetched and
/// issued as an instruction of the sequencer. Each unit then starts and ends it once for every
/// stretch of unbroken work, and it retires when the last has done. Nothing hears `on_write`.
class Listener {
 public:
  virtual ~Listener() = default;

  /// Comes first, with the table that the other events name their units from.
  virtual void on_begin(const UnitTable& /*units*/) {}
  /// The sequencer turns to the instruction, in the cycle `fetched`.
  virtual void on_fetch(const DynamicInstruction& /*inst*/) {}
  /// It leaves the sequencer, in the cycle `issued`.
  virtual void on_issue(const DynamicInstruction& /*inst*/) {}
  /// Its unit begins a tile instruction or a parameter load, in the cycle `start`.
  virtual void on_start(const DynamicInstruction& /*inst*/) {}
  /// The end of an instruction that went to a queue has become known, which is never later than
  /// `end`. Those of one queue come in order.
  virtual void on_end(const DynamicInstruction& /*inst*/) {}
  /// Just before `on_end`: the elements, in dense order, that land in `tile` at the end. An indexed
  /// store has one for each entry.
  virtual void on_write(const DynamicInstruction& /*inst*/, const Tile& /*tile*/,
                        ByteView /*elements*/) {}
  /// The instruction has been held up in `unit` from `since` until the present cycle.
  virtual void on_stall(const DynamicInstruction& /*inst*/, Unit /*unit*/, Stall /*cause*/,
                        Cycles /*since*/, Cycles /*now*/) {}
  /// Only on an Ethos-U, where one stretch may use several routes: some of the bytes that it moves.
  virtual void on_traffic(const DynamicInstruction& /*inst*/, const Route& /*route*/,
                          int64_t /*bytes*/, bool /*is_write*/) {}
  /// Only for an Ethos-U's kernels and transfers, in the cycle `end`. Each kind retires in order.
  virtual void on_retire(const DynamicInstruction& /*inst*/) {}
};

}  // namespace tilesim
