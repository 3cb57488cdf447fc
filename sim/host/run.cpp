#include "sim/host/run.h"

#include "sim/host/simulate.h"
#include "sim/report/ledger.h"
#include "sim/sanitize/sanitizer.h"

namespace tilesim {
namespace {

/// Findings come before a fault, since they are likely to be its cause.
void run_once(const Program& program, const Settings& machine, MemoryImage& memory,
              RunOptions options, bool sanitize, std::string_view which = "") {
  if (!sanitize) return simulate(program, machine, memory, options);
  Sanitizer sanitizer(program, machine, options.scratchpad_fill);
  options.listeners.push_back(&sanitizer);
  const Findings& findings = sanitizer.findings();
  try {
    simulate(program, machine, memory, options);
  } catch (const Fault& fault) {
    if (findings.empty()) throw;
    throw Fault(fault.kind(), "{}{}\n\nthen the run faulted: {}", which, findings.text(),
                fault.what());
  }
  sanitizer.check_outputs();
  if (!findings.empty()) throw Fault(Fault::Kind::finding, "{}{}", which, findings.text());
}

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
  for (Inspector* inspector : request.inspectors) {
    options.listeners.push_back(inspector);
    inspector->before_run(memory.bytes());
  }
  std::exception_ptr fault;
  try {
    run_once(program, machine, memory, options, request.sanitize);
  } catch (const Fault&) {
    fault = std::current_exception();
  }
  for (Inspector* inspector : request.inspectors) inspector->after_run(memory.bytes());
  if (fault) std::rethrow_exception(fault);
  result.report = ledger.report();
  if (recorder) result.dump = recorder->tensors();
}

}  // namespace

RunResult run_batch(const Program& program, const Settings& machine, const Batch& batch,
                    const RunRequest& request) {
  // Without values there are no outputs, and every run is like the first.
  const bool values = request.options.values;
  const auto outputs =
      values ? program.tensors_with(TensorRole::output) : std::vector<const TensorDecl*>();
  RunResult result;
  for (const TensorDecl* output : outputs) {
    result.outputs.push_back({output->type.element, batch.joined_shape(output->type.shape)});
  }
  for (int64_t run = 0; run < (values ? batch.runs() : 1); ++run) {
    if (request.on_run) request.on_run(run);
    MemoryImage memory(program, batch.inputs_of(run));
    if (run == 0) {
      observe_run(program, machine, memory, request, result);
    } else {
      run_once(program, machine, memory, request.options, request.sanitize,
               fmt::format("in run {} of {}, ", run + 1, batch.runs()));
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Bytes bytes = memory.read(*outputs[i]).data;
      result.outputs[i].data.insert(result.outputs[i].data.end(), bytes.begin(), bytes.end());
    }
  }
  result.report.runs = batch.runs();
  return result;
}

}  // namespace tilesim
