#include "models/units/tile_unit.h"

#include "isa/encoding/table.h"
#include "isa/semantics/plans/plan.h"

namespace tilesim {
namespace {

const InstructionSemantics& semantics_of(const DynamicInstruction& inst) {
  return *definition_of(inst.decoded.opcode).semantics;
}

}  // namespace

const Footprint& TileUnit::operands(const DynamicInstruction& inst) {
  operands_ = semantics_of(inst).footprint(inst.decoded);
  scratchpad->check(operands_);
  return operands_;
}

Cost TileUnit::nominal_cost(const DynamicInstruction& inst) const {
  return semantics_of(inst).cost(inst.decoded, settings_);
}

void TileUnit::compute(DynamicInstruction& inst, const Cost& cost) {
  inst.cost = cost;
  inst.work_start = inst.start + cost.startup;
  inst.end = inst.start + cost.total();
  publish(&Listener::on_start, inst);
  if (inst.end > status->deadline()) return;  // nobody will see the result

  const Tile& destination = operands_.write;
  Bytes buffer;
  if (options().values) {
    buffer = scratchpad->allocate(destination.bytes());
    const ByteSpan result(buffer.data(), destination.bytes());
    tilesim::compute(semantics_of(inst),
                     {inst.decoded, inst.params, scratchpad->read(), result, options().kernels});
    publish(&Listener::on_write, inst, destination, result);
  }
  scratchpad->write(inst, destination, std::move(buffer));
}

}  // namespace tilesim
