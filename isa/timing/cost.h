#pragma once

#include "isa/base/units.h"

namespace tilesim {

/// Cycles in which a unit is busy with an instruction, but not with its arithmetic.
struct Overheads {
  Cycles fill_and_drain;
  Cycles weight_load;
  Cycles output_stage;
  Cycles bank_conflicts;

  Overheads& operator+=(const Overheads& other) {
    fill_and_drain += other.fill_and_drain;
    weight_load += other.weight_load;
    output_stage += other.output_stage;
    bank_conflicts += other.bank_conflicts;
    return *this;
  }
};

/// A unit spends `startup` filling its pipeline and then `work` on elements.
struct Cost {
  Cycles startup;
  Cycles work;
  /// Those within `work`.
  Overheads overheads;
  /// The cycles of work if every cell or lane were in use throughout.
  double bound = 0;
  /// How long before the end a pipelined unit can start its next instruction.
  Cycles overlap;
  int64_t macs = 0;
  /// Weights that are made from codes, with a multiplication each.
  int64_t widened = 0;
  /// How many of the vector unit's lane-cycles hold an element.
  int64_t lanes_used = 0;
  int64_t elements = 0;  // that go through the lanes
  int64_t scratchpad_bytes = 0;

  [[nodiscard]] Cycles total() const { return startup + work; }
};

}  // namespace tilesim
