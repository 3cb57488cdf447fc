#include "models/memory/memory_system.h"

namespace tilesim {
namespace {

void warm_up(SharedCache& cache, const Program& program) {
  for (const auto& [name, address, bytes] : program.constants) {
    cache.warm_up({address, address + std::ssize(bytes)});
  }
  for (const BlockDecl& block : program.blocks) {
    cache.warm_up({block.address, block.address + kParamRegisterBytes});
  }
  for (const TensorDecl* input : program.tensors_with(TensorRole::input)) {
    cache.warm_up(input->tile().extent());
  }
}

}  // namespace

MemorySystem::MemorySystem(const Program& program, const Settings& machine) {
  const MemoryMap map(program, machine);
  if (machine.memory.device != nullptr) {
    nearest_ = &dram_.emplace(map, machine);
  } else {
    nearest_ = &simple_.emplace(map);
  }
  if (machine.cache.size) {
    nearest_ = &cache_.emplace(machine.cache, *nearest_);
    if (machine.cache.warm) warm_up(*cache_, program);
  }
  if (machine.interconnect.bytes_per_cycle) {
    nearest_ = &interconnect_.emplace(machine.interconnect, *nearest_);
  }
}

void MemorySystem::stop_batching_writes() {
  if (dram_) dram_->stop_batching_writes();
}

Cycles MemorySystem::drain() { return dram_ ? dram_->drain() : Cycles(); }

MemoryStats MemorySystem::stats_until(Cycles end) {
  drain();
  return {dram_ ? std::optional(dram_->stats_until(end)) : std::nullopt,
          cache_ ? std::optional(cache_->stats()) : std::nullopt};
}

}  // namespace tilesim
