#include "models/units/parameter_loader.h"

#include "isa/program/checks.h"

namespace tilesim {
namespace {

bool is_near(const Instruction& load) { return load.opcode == Opcode::pload_near; }

}  // namespace

void ParameterLoader::check_reach(const Instruction& load) const {
  if (is_near(load)) check_fit(load, settings_);
}

Address ParameterLoader::reserve(const Instruction& load, uint32_t base) {
  ++slot(load.params).pending;
  return Address(is_near(load) ? static_cast<uint32_t>(base + load.imm) : base);
}

const ParamBytes& ParameterLoader::read(const DynamicInstruction& reader,
                                        const BlockLayout& layout) {
  const ParamRegister name = reader.decoded.params;
  Slot& wanted = slot(name);
  if (wanted.pending > 0) {
    wanted.awaited = true;
    status->block(sequencer(), {&reader, "a block from {}", id()});
  }
  status->sleep_until(wanted.ready);
  if (const size_t needed = bytes_of(layout.defaults).size();
      std::cmp_less(wanted.loaded, needed)) {
    throw Fault(Fault::Kind::bad_operand, "p{} has been loaded with {} bytes; the {} block has {}",
                static_cast<int>(name), wanted.loaded, layout.name, needed);
  }
  return wanted.bytes;
}

Cycles ParameterLoader::execute(DynamicInstruction& inst) {
  const Instruction& load = inst.decoded;
  inst.work_start = inst.start + Cycles(1);
  publish(&Listener::on_start, inst);

  Slot& target = slot(load.params);
  inst.traffic = target.loaded = load.bytes;
  const Transfer block{
      .tile = Tile::dense(Space::memory, load.src.offset, DataType::uint8, {load.bytes}),
      .elements = std::span(target.bytes).first(load.bytes),
      .values = options().values,
      .first_request = inst.work_start};
  inst.end = memory->transfer(block, *this).value_or(kUnknown);
  if (inst.end > status->deadline()) {  // it never retires, and a later reader meets the limit too
    target.ready = inst.end;
    --target.pending;
  }
  return status->now();
}

void ParameterLoader::write_back(const DynamicInstruction& inst) {
  Slot& target = slot(inst.decoded.params);
  target.ready = inst.end;
  if (--target.pending == 0 && std::exchange(target.awaited, false)) status->wake(sequencer());
}

}  // namespace tilesim
