#pragma once

// What the machine tells those who watch it. No SystemC is needed to listen.

#include "isa/semantics/semantics.h"
#include "models/interfaces/unit_table.h"

namespace tilesim {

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

  Cycles fetched;
  Cycles issued;
  Cycles start;
  Cycles work_start;  // after the unit's pipeline has filled
  Cycles end;
  /// Only for a unit that computes.
  Cost cost;
  /// Bytes moved to or from external memory.
  int64_t traffic = 0;
};

/// Hears the run of one core, and cannot change it. The bytes that an instruction reads are those
/// of its `Footprint`.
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
  /// Just before `on_end`: the elements, in dense order, that land in `tile` at the end.
  virtual void on_write(const DynamicInstruction& /*inst*/, const Tile& /*tile*/,
                        ByteView /*elements*/) {}
  /// The instruction has been held up in `unit` from `since` until the present cycle.
  virtual void on_stall(const DynamicInstruction& /*inst*/, Unit /*unit*/, Stall /*cause*/,
                        Cycles /*since*/, Cycles /*now*/) {}
};

}  // namespace tilesim
