#pragma once

#include "isa/timing/reduction_cost.h"
#include "models/units/tile_unit.h"

namespace tilesim {

/// `vector.lanes` lanes of a byte each, which step through the rows of a tile. A step is longer if
/// its operands meet in a bank. With `vector.line_buffers`, a series of reductions takes each line
/// of the scratchpad in only once, until something overwrites it.
///
/// It finishes one instruction before it starts the next, so there is no chaining. The line buffers
/// have no limit to their size.
class VectorUnit : public TileUnit, private LineSnooper {
 public:
  VectorUnit(const sc_core::sc_module_name& name, UnitId id, const Settings& settings)
      : TileUnit(name, id, settings) {}

 private:
  void end_of_elaboration() override;
  void reset() override;
  Cycles execute(DynamicInstruction& inst) override;
  void invalidate(int64_t first, int64_t end) override { line_buffers_->drop(first, end); }

  Cost buffered_cost(const DynamicInstruction& inst, const Footprint& tiles);

  std::optional<LineBuffers> line_buffers_;
  Cycles lanes_free_;
};

}  // namespace tilesim
