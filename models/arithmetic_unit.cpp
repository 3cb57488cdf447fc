#include "models/arithmetic_unit.h"

namespace tilesim {

Cycles ArithmeticUnit::perform(Job& job) {
  const Behaviour& behaviour = *row_of(job.instruction.opcode).behaviour;
  const Footprint footprint = behaviour.footprint(job.instruction);
  check_footprint(footprint, control_.settings.scratchpad.size);

  const Cost cost = behaviour.cost(job.instruction, control_.settings);
  job.work_start = job.start + cost.startup;
  job.end = job.start + cost.total();
  job.macs = cost.macs;
  job.lanes_used = cost.lanes_used;
  control_.tell(&Listener::on_start, job);
  if (job.end > control_.deadline()) return job.end;  // nobody will see the result

  Bytes result(footprint.write.bytes());
  behaviour.execute(
      {job.instruction, job.params, scratchpad_.contents(), result, control_.options.kernels});
  control_.tell(&Listener::on_write, job, footprint.write, result);
  scratchpad_.write(job, footprint.write, std::move(result));
  return job.end;
}

}  // namespace tilesim
