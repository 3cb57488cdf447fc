#pragma once

#include <deque>

#include "models/units/tile_unit.h"

namespace tilesim {

/// An array of `matrix.rows` by `matrix.cols` cells, which works on the elements of one instruction
/// at a time. With `matrix.pipelined` it fills for the next instruction meanwhile, unless that
/// reads a result which is still in flight.
///
/// The cells are not modelled one by one: `isa/timing/matrix_cost.h` counts the passes. Its
/// operands have ports of their own, so it meets no bank conflicts. There is no forwarding of
/// results.
class MatrixUnit : public TileUnit {
 public:
  MatrixUnit(const sc_core::sc_module_name& name, UnitId id, const Settings& settings)
      : TileUnit(name, id, settings) {}

 private:
  struct Result {
    AddressRange range;
    Cycles lands;
  };

  void reset() override { in_flight_.clear(); }
  Cycles execute(DynamicInstruction& inst) override;

  Cycles earliest_start(Cycles now, const Footprint& tiles, Cycles fill);

  std::deque<Result> in_flight_;
};

}  // namespace tilesim
