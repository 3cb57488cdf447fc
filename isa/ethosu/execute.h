#pragma once

// The results of an Ethos-U's operations. Both kinds read all their inputs and then write all their
// results, and both throw a Fault for an access outside a region or for data that is not valid.

#include <memory>

#include "isa/ethosu/memory.h"
#include "isa/semantics/simd/kernels.h"

namespace tilesim::ethosu {

void execute(const Transfer& transfer, const Memory& memory);

/// It keeps the weights that it has decoded, for later stripes and later runs.
class KernelExecutor {
 public:
  KernelExecutor(const Npu& npu, const simd::KernelSet* kernels);
  ~KernelExecutor();

  void execute(const Kernel& kernel, const Memory& memory);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilesim::ethosu
