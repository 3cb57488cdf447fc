#include "models/arithmetic_unit.h"

#include "isa/encoding/table.h"

namespace tilesim {

Cycles ArithmeticUnit::perform(Job& job) {
  const InstructionSemantics& semantics = *definition_of(job.instruction.opcode).semantics;
  footprint_ = semantics.footprint(job.instruction);
  check_footprint(footprint_, control_.settings.scratchpad.size);
  job.cost = cost_of(job);
  job.start = earliest_start(job, job.cost);
  control_.sleep_until(job.start);
  job.work_start = job.start + job.cost.startup;
  job.end = job.start + job.cost.total();
  control_.tell(&Listener::on_start, job);
  if (job.end > control_.deadline()) return job.end;  // nobody will see the result

  if (control_.options.values) {
    Bytes room = scratchpad_.room_for(footprint_.write.bytes());
    const ByteSpan result(room.data(), footprint_.write.bytes());
    semantics.execute(
        {job.instruction, job.params, scratchpad_.contents(), result, control_.options.kernels});
    control_.tell(&Listener::on_write, job, footprint_.write, result);
    scratchpad_.write(job, footprint_.write, std::move(room));
  }
  scratchpad_.line_buffers().drop(footprint_.write);
  under_way_.push_back({footprint_.write.extent(), job.end});
  return job.end - job.cost.overlap;
}

Cost ArithmeticUnit::cost_of(const Job& job) {
  const Instruction& instruction = job.instruction;
  const Settings& settings = control_.settings;
  if (job.unit == Unit::vector && settings.vector.line_buffers) {
    LineBuffers& buffers = scratchpad_.line_buffers();
    if (under_way_.empty() || under_way_.back().lands < job.start) buffers.pause();
    if (instruction.opcode == Opcode::vreduce || instruction.opcode == Opcode::vmean) {
      return reduction_cost(instruction, footprint_, settings, &buffers);
    }
    buffers.clear();
  }
  return definition_of(instruction.opcode).semantics->cost(instruction, settings);
}

Cycles ArithmeticUnit::earliest_start(const Job& job, const Cost& cost) {
  while (!under_way_.empty() && under_way_.front().lands <= job.start) under_way_.pop_front();
  Cycles start = job.start;
  for (const Result& result : under_way_) {
    const bool needed = std::ranges::any_of(
        footprint_.reads, [&](const Tile& tile) { return tile.extent().overlaps(result.range); });
    start = std::max(start, needed ? result.lands : result.lands - cost.startup);
  }
  return start;
}

}  // namespace tilesim
