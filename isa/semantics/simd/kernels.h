#pragma once

// The inner loops of 8-bit tile arithmetic, once for each instruction set of the host. They all
// give the same bits, and `scalar.cpp` says most plainly which.

#include <span>
#include <string_view>

namespace tilesim::simd {

struct Convolution;
struct Rescale;

struct KernelSet {
  std::string_view name;
  void (*convolve)(const Convolution&);
  void (*depthwise)(const Convolution&);
  void (*rescale)(const Rescale&);
};

const KernelSet& scalar_kernels();

/// Every set that this host can run, slowest first.
std::span<const KernelSet> available_kernels();

inline const KernelSet& fastest_kernels() { return available_kernels().back(); }

}  // namespace tilesim::simd
