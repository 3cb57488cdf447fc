#include "models/units/vector_unit.h"

namespace tilesim {

void VectorUnit::end_of_elaboration() {
  TileUnit::end_of_elaboration();
  if (!settings().vector.line_buffers) return;
  line_buffers_.emplace(settings().scratchpad.alignment);
  scratchpad->add_snooper(*this);
}

void VectorUnit::reset() {
  if (line_buffers_) line_buffers_->clear();
  lanes_free_ = {};
}

Cycles VectorUnit::execute(DynamicInstruction& inst) {
  const Footprint& tiles = operands(inst);
  compute(inst, line_buffers_ ? buffered_cost(inst, tiles) : nominal_cost(inst));
  return lanes_free_ = inst.end;
}

Cost VectorUnit::buffered_cost(const DynamicInstruction& inst, const Footprint& tiles) {
  if (lanes_free_ < inst.start) line_buffers_->pause();
  if (inst.decoded.opcode == Opcode::vreduce || inst.decoded.opcode == Opcode::vmean) {
    return reduction_cost(inst.decoded, tiles, settings(), &*line_buffers_);
  }
  line_buffers_->clear();
  return nominal_cost(inst);
}

}  // namespace tilesim
