#include "models/parameter_loader.h"

namespace tilesim {

const ParamBytes& ParameterLoader::read(ParamRegister name, const BlockLayout& layout) {
  const Slot& wanted = slot(name);
  control_.block(Unit::sequencer, [&] { return wanted.pending == 0; });
  control_.sleep_until(wanted.ready);
  if (const size_t needed = bytes_of(layout.defaults).size();
      std::cmp_less(wanted.loaded, needed)) {
    throw Fault(Fault::Kind::bad_operand, "p{} has been loaded with {} bytes; the {} block has {}",
                static_cast<int>(name), wanted.loaded, layout.name, needed);
  }
  return wanted.bytes;
}

Cycles ParameterLoader::perform(Job& job) {
  const Instruction& load = job.instruction;
  job.work_start = job.start + Cycles(1);
  control_.tell(&Listener::on_start, job);

  Slot& target = slot(load.params);
  target.loaded = load.bytes;
  const Tile block = Tile::dense(Space::memory, load.src.offset, DataType::uint8, {load.bytes});
  port_.read(job, block, std::span(target.bytes).first(load.bytes));
  target.ready = job.end;
  --target.pending;
  return control_.clock.now();
}

}  // namespace tilesim
