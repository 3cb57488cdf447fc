#include "sim/host/run.h"

#include "sim/host/simulate.h"
#include "sim/report/ledger.h"

namespace tilesim {
namespace {

void observe_run(const Program& program, const Settings& machine, MemoryImage& memory,
                 const RunRequest& request, RunResult& result) {
  RunOptions options = request.options;
  Ledger ledger(program, machine);
  options.listeners.push_back(&ledger);
  std::optional<TensorRecorder> recorder;
  if (request.dump) {
    options.listeners.push_back(
        &recorder.emplace(program, memory.bytes(), options.scratchpad_fill));
  }
  simulate(program, machine, memory, options);
  result.report = ledger.report();
  if (recorder) result.dump = recorder->tensors();
}

}  // namespace

RunResult run_batch(const Program& program, const Settings& machine, const Batch& batch,
                    const RunRequest& request) {
  const std::vector<const TensorDecl*> outputs = program.tensors_with(TensorRole::output);
  RunResult result;
  for (const TensorDecl* output : outputs) {
    result.outputs.push_back({output->type.element, batch.joined_shape(output->type.shape)});
  }
  for (int64_t run = 0; run < batch.runs(); ++run) {
    if (request.on_run) request.on_run(run);
    MemoryImage memory(program, batch.inputs_of(run));
    if (run == 0) {
      observe_run(program, machine, memory, request, result);
    } else {
      simulate(program, machine, memory, request.options);
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Bytes values = memory.read(*outputs[i]).data;
      result.outputs[i].data.insert(result.outputs[i].data.end(), values.begin(), values.end());
    }
  }
  result.report.runs = batch.runs();
  return result;
}

}  // namespace tilesim
