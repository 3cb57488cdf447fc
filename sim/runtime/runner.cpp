#include "sim/runtime/runner.h"

#include "sim/observe/report/cycle_attribution.h"
#include "sim/observe/sanitizer/sanitizer.h"
#include "sim/runtime/simulate.h"

namespace tilesim {

std::vector<Bytes> Runner::first_run(RunResult& result) {
  const ByteSpan memory = memory_.emplace(program_, batch_.inputs_of(0)).bytes();
  RunOptions options = request_.options;
  CycleAttribution attribution(program_, machine_);
  options.listeners.push_back(&attribution);
  std::optional<TensorRecorder> recorder;
  if (request_.dump) {
    options.listeners.push_back(&recorder.emplace(program_, memory, options.scratchpad_fill));
  }
  for (Inspector* inspector : request_.inspectors) {
    options.listeners.push_back(inspector);
    inspector->before_run(memory);
  }
  std::exception_ptr fault;
  try {
    simulate_with(options, "");
  } catch (const Fault&) {
    fault = std::current_exception();
  }
  for (Inspector* inspector : request_.inspectors) inspector->after_run(memory);
  if (fault) std::rethrow_exception(fault);
  result.report = attribution.report();
  if (recorder) result.dump = recorder->tensors();
  return outputs();
}

std::vector<Bytes> Runner::later_run(int64_t run, std::vector<Listener*> listeners) {
  if (overwritten_) memory_->restore(program_, *overwritten_);
  memory_->put_inputs(program_, batch_.inputs_of(run));
  RunOptions options = request_.options;
  options.listeners = std::move(listeners);
  simulate_with(options, fmt::format("in {}, ", batch_.title_of(run)));
  return outputs();
}

void Runner::on_write(const DynamicInstruction& /*inst*/, const Tile& tile, ByteView /*elements*/) {
  if (tile.space != Space::memory) return;
  const AddressRange range = tile.extent();
  const AddressRange before = overwritten_.value_or(range);
  overwritten_ = {std::min(before.begin, range.begin), std::max(before.end, range.end)};
}

void Runner::simulate_with(RunOptions options, std::string_view which) {
  options.decoded = &decoded_;
  options.listeners.push_back(this);
  std::optional<Sanitizer> sanitizer;
  std::optional<Fault> fault;
  try {
    if (request_.sanitize) {
      options.listeners.push_back(&sanitizer.emplace(program_, machine_, options));
    }
    simulate(program_, machine_, *memory_, options);
  } catch (const Fault& thrown) {
    fault = thrown;
  } catch (const std::bad_alloc&) {
    if (!request_.sanitize) throw;
    sanitizer.reset();
    throw InputError(
        "the sanitizer needs more memory than the host has; --no-sanitize runs without it");
  }
  if (sanitizer) fault = sanitizer->verdict(std::move(fault));
  if (fault) throw Fault(fault->kind(), "{}{}", which, fault->what());
}

std::vector<Bytes> Runner::outputs() const {
  std::vector<Bytes> all;
  if (!request_.options.values) return all;
  for (const TensorDecl* output : program_.tensors_with(TensorRole::output)) {
    all.push_back(memory_->read(*output).data);
  }
  return all;
}

}  // namespace tilesim
