#pragma once

#include "isa/ethosu/execute.h"
#include "isa/program/memory_image.h"
#include "isa/program/offload.h"
#include "sim/runtime/runner.h"

namespace tilesim {

/// Does for a program of Vela's what the firmware does: it makes each call in turn, to the NPU or
/// to the CPU. The NPU's clock stands still during the CPU's calls.
class Driver {
 public:
  Driver(const Program& program, const Settings& machine, const simd::KernelSet* kernels);

  /// The listeners hear the NPU. With `dump` it keeps the tensors that the calls give.
  void run(MemoryImage& memory, const RunOptions& options, bool dump);
  /// The same bytes without the time, which is right if the streams have no hazard.
  void replay(MemoryImage& memory);
  /// Adds what no listener has heard of the last run.
  void complete(RunResult& result);

 private:
  void call_npu(const NpuCall& call, MemoryImage& memory, const RunOptions& options);
  Report call_cpu(const Call& call, MemoryImage& memory, const RunOptions& options) const;
  /// Gives `run` the memory of a call's own program, and takes its outputs from there.
  void on_cpu(const Call& call, MemoryImage& memory,
              const std::function<void(MemoryImage&)>& run) const;

  const Program& program_;
  const Settings& machine_;
  const simd::KernelSet* kernels_;
  ethosu::KernelExecutor executor_;
  /// Of the calls to the NPU so far.
  Cycles cycles_;
  int64_t operations_ = 0;
  std::array<PortBeats, 2> beats_;
  std::vector<Report> cpu_calls_;
  std::vector<DumpedTensor> dump_;
};

}  // namespace tilesim
