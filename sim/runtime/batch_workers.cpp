#include "sim/runtime/batch_workers.h"

#include <algorithm>
#include <map>

#include "isa/base/units.h"
#include "sim/runtime/processes.h"

namespace tilesim {

BatchWorkers::BatchWorkers(MakeRun make_run, int64_t runs, std::vector<Bytes> first,
                           size_t processes)
    : make_run_(std::move(make_run)),
      runs_(runs),
      outputs_(std::move(first)),
      processes_(processes) {
  // Several to a process even out their ends. Each costs a fork, and is held in memory.
  constexpr int64_t kEach = 8;
  constexpr int64_t kMostBytes = 4 << 20;
  int64_t run_bytes = 1;  // a run ends in a mark, since it may have no outputs
  for (const Bytes& output : outputs_) run_bytes += std::ssize(output);
  chunk_size_ = std::min(ceil_div(runs - 1, kEach * static_cast<int64_t>(processes)),
                         ceil_div(kMostBytes, run_bytes));
}

void BatchWorkers::run(const Begin& begin, const Deliver& deliver) {
  std::map<size_t, std::string> waiting;
  size_t next = 0;
  run_in_processes(
      ceil_div(runs_ - 1, chunk_size_), processes_, [&](size_t chunk) { return make(chunk); },
      [&](size_t chunk, ProcessResult result) {
        waiting[chunk] = std::move(result.output);
        for (; waiting.contains(next); waiting.erase(next++)) {
          take(next, waiting[next], begin, deliver);
        }
      });
}

int64_t BatchWorkers::first_of(size_t chunk) const {
  return std::min(1 + static_cast<int64_t>(chunk) * chunk_size_, runs_);
}

std::string BatchWorkers::make(size_t chunk) {
  std::string sent;
  for (int64_t run = first_of(chunk); run < first_of(chunk + 1); ++run) {
    try {
      for (const Bytes& output : make_run_(run)) sent += as_text(output);
    } catch (const std::exception&) {
      break;
    }
    sent += '\n';
  }
  return sent;
}

void BatchWorkers::take(size_t chunk, std::string_view sent, const Begin& begin,
                        const Deliver& deliver) {
  for (int64_t run = first_of(chunk); run < first_of(chunk + 1); ++run) {
    begin(run);
    if (sent.empty()) {
      deliver(make_run_(run));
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

}  // namespace tilesim
