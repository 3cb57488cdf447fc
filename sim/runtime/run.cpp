#include "sim/runtime/run.h"

#include <map>

#include "sim/runtime/processes.h"
#include "sim/runtime/runner.h"

namespace tilesim {
namespace {

using Deliver = std::function<void(std::span<const Bytes>)>;

/// A share of the runs, made in a process of its own. It sends back the outputs of one run after
/// another, and stops at the first that fails. The parent makes that one again, to throw the same
/// exception as it would have alone.
class BatchWorkers {
 public:
  BatchWorkers(Runner& runner, int64_t runs, std::vector<Bytes> first, size_t processes)
      : runner_(runner), runs_(runs), outputs_(std::move(first)), processes_(processes) {
    // Several to a process even out their ends. Each costs a fork, and is held in memory.
    constexpr int64_t kEach = 8;
    constexpr int64_t kMostBytes = 4 << 20;
    for (const Bytes& output : outputs_) run_bytes_ += std::ssize(output);
    size_ = std::min(ceil_div(runs - 1, kEach * static_cast<int64_t>(processes)),
                     ceil_div(kMostBytes, run_bytes_));
  }

  /// Calls `begin` and then `deliver` for each run after the first, in order.
  void run(const std::function<void(int64_t)>& begin, const Deliver& deliver) {
    std::map<size_t, std::string> waiting;
    size_t next = 0;
    run_in_processes(
        ceil_div(runs_ - 1, size_), processes_, [&](size_t share) { return make(share); },
        [&](size_t share, ProcessResult result) {
          waiting[share] = std::move(result.output);
          for (; waiting.contains(next); waiting.erase(next++)) {
            take(next, waiting[next], begin, deliver);
          }
        });
  }

 private:
  [[nodiscard]] int64_t first_of(size_t share) const {
    return std::min(1 + static_cast<int64_t>(share) * size_, runs_);
  }

  std::string make(size_t share) {
    std::string sent;
    for (int64_t run = first_of(share); run < first_of(share + 1); ++run) {
      try {
        for (const Bytes& output : runner_.later_run(run, {})) sent += as_text(output);
      } catch (const std::exception&) {
        break;
      }
      sent += '\n';
    }
    return sent;
  }

  void take(size_t share, std::string_view sent, const std::function<void(int64_t)>& begin,
            const Deliver& deliver) {
    for (int64_t run = first_of(share); run < first_of(share + 1); ++run) {
      begin(run);
      if (sent.empty()) {
        deliver(runner_.later_run(run, {}));
        continue;
      }
      for (Bytes& output : outputs_) {
        std::ranges::copy(sent.substr(0, output.size()), output.begin());
        sent.remove_prefix(output.size());
      }
      sent.remove_prefix(1);
      deliver(outputs_);
    }
  }

  Runner& runner_;
  int64_t runs_;
  std::vector<Bytes> outputs_;
  size_t processes_;
  int64_t run_bytes_ = 1;  // a run ends in a mark, since it may have no outputs
  int64_t size_;
};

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
  // Without values there are no outputs, and every run is like the first.
  const bool values = request.options.values;
  const int64_t runs = values ? batch.runs() : 1;
  RunResult result{values ? joined_outputs(program, batch) : std::vector<Array>()};
  const auto begin = [&](int64_t run) {
    if (request.on_run) request.on_run(run);
  };
  const Deliver deliver = [&](std::span<const Bytes> outputs) {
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
  if (request.processes > 1 && runs > 2) {
    BatchWorkers(runner, runs, std::move(first), request.processes).run(begin, deliver);
  } else {
    for (int64_t run = 1; run < runs; ++run) {
      begin(run);
      deliver(runner.later_run(run, request.options.listeners));
    }
  }
  result.report.runs = batch.runs();
  return result;
}

}  // namespace tilesim
