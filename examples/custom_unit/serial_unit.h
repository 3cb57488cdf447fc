#pragma once

#include "models/units/tile_unit.h"

/// A vector unit with one datapath in place of the lanes. It takes an element a cycle whatever its
/// type, so it never meets a bank conflict.
class SerialUnit : public tilesim::TileUnit {
 public:
  SerialUnit(const sc_core::sc_module_name& name, tilesim::UnitId id,
             const tilesim::Settings& settings)
      : TileUnit(name, id, settings) {}

 private:
  tilesim::Cycles execute(tilesim::DynamicInstruction& inst) override {
    operands(inst);
    tilesim::Cost cost = nominal_cost(inst);
    cost.work = tilesim::Cycles(cost.elements);
    cost.bound = static_cast<double>(cost.elements);
    cost.overheads = {};
    compute(inst, cost);
    return inst.end;
  }
};
