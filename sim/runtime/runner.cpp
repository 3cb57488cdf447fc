#include "sim/runtime/runner.h"

#include "isa/program/memory_image.h"
#include "isa/program/replay/replay.h"
#include "sim/observe/report/run_reporter.h"
#include "sim/observe/sanitizer/sanitizer.h"
#include "sim/observe/sanitizer/stream_sanitizer.h"
#include "sim/runtime/batch_workers.h"
#include "sim/runtime/driver.h"
#include "sim/runtime/simulate.h"

namespace tilesim {
namespace {

/// Makes the runs of one batch in this process. They share the decoded code and the memory, in
/// which only what a run has overwritten is put back. No data decides which instructions run, so
/// a program without races need be timed only once: the later runs replay the first.
class Runner : private Listener {
 public:
  Runner(const Program& program, const Settings& machine, const Batch& batch,
         const RunRequest& request)
      : program_(program), machine_(machine), batch_(batch), request_(request) {
    if (program.offload) driver_.emplace(program, machine, request.options.kernels);
  }

  /// Fills in the result's report and dump. Returns the dense bytes of each output.
  std::vector<Bytes> first_run(RunResult& result);
  std::vector<Bytes> later_run(int64_t run);

 private:
  void on_start(const DynamicInstruction& inst) override;
  void on_write(const DynamicInstruction& inst, const Tile& tile, ByteView elements) override;
  [[nodiscard]] bool may_replay() const;
  void put_inputs(int64_t run);
  /// Returns false, with the memory spoilt, if this run has to be simulated.
  bool replay();
  /// These two carry a sequence's state.
  void put_variables();
  void keep_variables();
  /// `which` goes in front of a fault's message.
  void simulate_with(RunOptions options, std::string_view which);
  void drive(const RunOptions& options, std::string_view which);
  [[nodiscard]] std::vector<Bytes> outputs() const;

  const Program& program_;
  const Settings& machine_;
  const Batch& batch_;
  const RunRequest& request_;
  DecodedCode decoded_;
  std::optional<Driver> driver_;
  std::optional<MemoryImage> memory_;
  std::optional<AddressRange> overwritten_;
  MemoryStats memories_;  // of the last run
  std::optional<Sanitizer> sanitizer_;
  std::optional<Recording> recording_;
  std::optional<Replay> replay_;
};

std::vector<Bytes> Runner::first_run(RunResult& result) {
  const bool is_watched = request_.dump || !request_.inspectors.empty();
  const bool has_bytes = request_.options.values || request_.dump || driver_;
  memory_ = has_bytes ? MemoryImage(program_, batch_.inputs_of(0), request_.workspace)
                      : MemoryImage::for_timing(program_);
  const ByteView memory = has_bytes && is_watched ? memory_->bytes() : ByteView();
  RunOptions options = request_.options;
  RunReporter reporter(program_, machine_);
  reporter.add_listeners(options.listeners);
  std::optional<TensorRecorder> recorder;
  if (request_.dump && !driver_) {
    options.listeners.push_back(&recorder.emplace(program_, memory, options.scratchpad_fill));
  }
  for (Inspector* inspector : request_.inspectors) {
    options.listeners.push_back(inspector);
    inspector->before_run(memory);
  }
  std::exception_ptr fault;
  try {
    if (driver_ && request_.sanitize.value_or(false)) sanitize_streams(program_);
    if (!driver_ && may_replay()) recording_.emplace();
    put_variables();
    simulate_with(options, "");
    keep_variables();
  } catch (const Fault&) {
    fault = std::current_exception();
  }
  for (Inspector* inspector : request_.inspectors) inspector->after_run(memory);
  if (fault) std::rethrow_exception(fault);
  result.report = reporter.report(memories_);
  if (auto& tokens = result.report.tokens) tokens->steps[0].cycles = result.report.cycles();
  if (recorder) result.dump = recorder->tensors();
  if (driver_) driver_->complete(result);
  if (recording_ && recording_->is_whole() && !(sanitizer_ && sanitizer_->has_followed_data())) {
    replay_.emplace(std::move(*recording_), program_, machine_, *memory_, options.kernels,
                    options.scratchpad_fill);
  }
  recording_.reset();
  sanitizer_.reset();
  return outputs();
}

std::vector<Bytes> Runner::later_run(int64_t run) {
  put_inputs(run);
  if (!replay()) {
    put_inputs(run);
    RunOptions options = request_.options;
    options.listeners.clear();
    simulate_with(options, fmt::format("in {}, ", batch_.title_of(run)));
  }
  keep_variables();
  return outputs();
}

bool Runner::may_replay() const {
  return request_.options.values && batch_.runs() > 1 && request_.core == &standard_core() &&
         (request_.is_compiled || request_.sanitize.value_or(false));
}

void Runner::put_inputs(int64_t run) {
  if (overwritten_) memory_->restore(program_, *overwritten_);
  memory_->put_inputs(program_, batch_.inputs_of(run));
  put_variables();
}

bool Runner::replay() {
  try {
    if (driver_ && may_replay()) {
      driver_->replay(*memory_);
      return true;
    }
    if (!replay_) return false;
    overwritten_ = replay_->overwritten();
    return replay_->run();
  } catch (const Fault&) {  // the simulation will say where and when
    return false;
  }
}

void Runner::on_start(const DynamicInstruction& inst) {
  if (!recording_) return;
  Instruction instruction = inst.decoded;
  if (sanitizer_ && sanitizer_->watches_sums(inst)) instruction.overflow = Overflow::fault;
  recording_->add(inst.core, instruction, inst.params);
}

void Runner::on_write(const DynamicInstruction& /*inst*/, const Tile& tile, ByteView /*elements*/) {
  if (tile.space == Space::memory) overwritten_ = tile.extent().joined_with(overwritten_);
}

void Runner::put_variables() {
  if (request_.options.values && request_.variables != nullptr) {
    memory_->put_variables(program_, *request_.variables);
  }
}

void Runner::keep_variables() {
  if (request_.options.values && request_.variables != nullptr) {
    *request_.variables = memory_->variables(program_);
  }
}

void Runner::simulate_with(RunOptions options, std::string_view which) {
  if (driver_) return drive(options, which);
  options.decoded = &decoded_;
  options.listeners.push_back(this);
  const bool sanitize = request_.sanitize.value_or(false);
  std::optional<Fault> fault;
  try {
    if (sanitize) {
      options.listeners.push_back(&sanitizer_.emplace(program_, machine_, options));
    }
    memories_ =
        simulate(program_, machine_, *memory_, options, /*direct_memory=*/true, *request_.core);
  } catch (const Fault& thrown) {
    fault = thrown;
  } catch (const std::bad_alloc&) {
    if (!sanitize) throw;
    sanitizer_.reset();
    throw InputError(
        "the sanitizer needs more memory than the host has; --no-sanitize runs without it");
  }
  if (sanitizer_) fault = sanitizer_->verdict(std::move(fault));
  if (fault) throw Fault(fault->kind(), "{}{}", which, fault->what()).with(fault->remarks());
}

void Runner::drive(const RunOptions& options, std::string_view which) {
  // Only the first run is dumped.
  const bool dump = request_.dump && !overwritten_;
  overwritten_ = {Address(0), Address(program_.memory_bytes)};
  try {
    driver_->run(*memory_, options, dump);
  } catch (const Fault& fault) {
    throw Fault(fault.kind(), "{}{}", which, fault.what());
  }
}

std::vector<Bytes> Runner::outputs() const {
  std::vector<Bytes> all;
  if (!request_.options.values) return all;
  for (const TensorDecl* output : program_.tensors_with(TensorRole::output)) {
    all.push_back(memory_->read(*output).data);
  }
  return all;
}

}  // namespace

std::vector<Array> joined_outputs(const Program& program, const Batch& batch) {
  std::vector<Array> outputs;
  for (const TensorDecl* output : program.tensors_with(TensorRole::output)) {
    outputs.push_back({output->type.element, batch.joined_shape(output->type.shape)});
  }
  return outputs;
}

RunResult run_batch(const Program& program, const Settings& machine, const Batch& batch,
                    const RunRequest& request) {
  simd::check_choice_of_kernels();
  // Without values there are no outputs, and every run is like the first.
  const bool values = request.options.values;
  const int64_t runs = values ? batch.runs() : 1;
  RunResult result{values ? joined_outputs(program, batch) : std::vector<Array>()};
  const auto begin = [&](int64_t run) {
    if (request.on_run) request.on_run(run);
  };
  const auto deliver = [&](std::span<const Bytes> outputs) {
    if (request.on_outputs) request.on_outputs(outputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      Bytes& kept = result.outputs[i].data;
      const int64_t count = std::min(std::ssize(outputs[i]), request.bytes_kept - std::ssize(kept));
      kept.insert(kept.end(), outputs[i].begin(), outputs[i].begin() + count);
    }
  };

  Runner runner(program, machine, batch, request);
  begin(0);
  std::vector<Bytes> first = runner.first_run(result);
  deliver(first);
  if (request.processes > 1 && runs > 2 && request.variables == nullptr) {
    const auto make = [&](int64_t run) { return runner.later_run(run); };
    BatchWorkers(make, runs, std::move(first), request.processes).run(begin, deliver);
  } else {
    for (int64_t run = 1; run < runs; ++run) {
      begin(run);
      deliver(runner.later_run(run));
    }
  }
  result.report.runs = batch.runs();
  return result;
}

}  // namespace tilesim
