#include "models/dma_engine.h"

namespace tilesim {

Cycles DmaEngine::perform(Job& job) {
  const bool indexed = job.instruction.opcode == Opcode::load_indexed;
  if (indexed) {
    job.start = std::max(job.start, last_end_);
    control_.sleep_until(job.start);
  }
  const InstructionSemantics& semantics = *definition_of(job.instruction.opcode).semantics;
  footprint_ = semantics.footprint(job.instruction);
  check_footprint(footprint_, control_.settings.scratchpad.size);
  const Tile& source = footprint_.reads.front();
  const Tile& destination = footprint_.write;

  const Cost on_chip = semantics.cost(job.instruction, control_.settings);
  const Cycles on_chip_end = job.start + on_chip.total();
  job.work_start = job.start + on_chip.startup;
  job.end = on_chip_end;  // at the earliest
  control_.tell(&Listener::on_start, job);
  if (job.end > control_.deadline()) return job.end;  // nobody will see the result

  const bool values = control_.options.values;
  const bool stores = destination.space == Space::memory;
  if (std::ssize(room_) < destination.bytes()) {
    room_ =
        stores ? port_.room_for(destination.bytes()) : scratchpad_.room_for(destination.bytes());
  }
  const ByteSpan elements(room_.data(), destination.bytes());
  if (stores) {
    if (values) gather(source, scratchpad_.contents(), elements);
    port_.write(job, destination, elements, on_chip_end);
  } else if (indexed) {
    const Tile& indices = footprint_.reads.back();
    entries_ = values
                   ? select_entries(source, indices, scratchpad_.contents())
                   : TableEntries{source.slice(0, 0, 1), std::vector<int64_t>(indices.elements())};
    port_.read(job, entries_, elements, on_chip_end);
  } else {
    port_.read(job, source, elements, on_chip_end);
  }
  last_end_ = job.end;
  if (values) control_.tell(&Listener::on_write, job, destination, elements);
  if (stores) {
    port_.commit(job, destination, room_);
  } else {
    scratchpad_.line_buffers().drop(destination);
    if (values) scratchpad_.write(job, destination, std::exchange(room_, {}));
  }
  return std::max(control_.clock.now() + Cycles(1), on_chip_end);
}

}  // namespace tilesim
