#include "isa/ethosu/execute.h"

#include "isa/ethosu/arithmetic.h"

namespace tilesim::ethosu {

void execute(const Transfer& transfer, const Memory& memory) {
  const auto& [source, destination, bytes, counts] = transfer;
  for (int64_t outer = 0; outer < counts[1] && bytes > 0; ++outer) {
    for (int64_t inner = 0; inner < counts[0]; ++inner) {
      const ByteView from = memory.read({source.region, source.offset_of(inner, outer), bytes});
      const ByteSpan to =
          memory.write({destination.region, destination.offset_of(inner, outer), bytes});
      std::memmove(to.data(), from.data(), bytes);
    }
  }
}

struct KernelExecutor::State {
  const Npu& npu;
  const simd::KernelSet* kernels;
  WeightCache cache{npu};
};

KernelExecutor::KernelExecutor(const Npu& npu, const simd::KernelSet* kernels)
    : state_(std::make_unique<State>(State{npu, kernels})) {}
KernelExecutor::~KernelExecutor() = default;

void KernelExecutor::execute(const Kernel& kernel, const Memory& memory) {
  // A kernel with a wrong size should fault before it has taken the host's time and memory.
  std::ignore = memory.read(extent_of(kernel.ifm));
  std::ignore = memory.write(extent_of(kernel.ofm));

  const OutputStage output(kernel, state_->npu, memory);
  Values results;
  if (kernel.has_weights()) {
    const Weights& weights = state_->cache.weights_of(kernel, memory);
    if (state_->kernels != nullptr &&
        try_fast_convolution(kernel, weights, output, *state_->kernels, memory)) {
      return;
    }
    results = slide_window(kernel, weights.values, memory);
  } else {
    results =
        kernel.is_elementwise() ? elementwise(kernel, memory) : slide_window(kernel, {}, memory);
  }
  scatter(kernel.ofm, output.codes_of(results).data(), kernel.ofm.shape.depth, memory);
}

}  // namespace tilesim::ethosu
