#pragma once

// The inner loops of tile arithmetic, once for each instruction set of the host. They all give the
// same bits as the general path, which is the definition.

#include <span>
#include <string_view>

#include "isa/instructions/instruction.h"

namespace tilesim::simd {

struct Convolution;
struct Panels;
struct Rescale;
struct Row;
struct Weights;
enum class Packing : uint8_t;

using RowKernel = void (*)(const Row&);

struct KernelSet {
  std::string_view name;
  /// Reads none of the image's codes.
  Panels (*pack)(const Convolution&, const Weights&, Packing);
  /// Returns false if no sum has met the limit.
  bool (*convolve)(const Convolution&, const Panels&);
  void (*rescale)(const Rescale&);
  /// The elementwise instruction as it works on float32, or null.
  RowKernel (*float_kernel)(const Instruction&);
  /// Between float32 and a float of 16 bits, or null.
  RowKernel (*conversion)(DataType from, DataType to);
};

/// Every set that this host can run, slowest first.
std::span<const KernelSet> available_kernels();

/// The set that the environment variable TILESIM_SIMD names, or else the fastest. Null stands for
/// the general path, whose name is "scalar".
const KernelSet* chosen_kernels();
/// Throws an InputError if the host has no set of that name.
void check_choice_of_kernels();

inline std::string_view name_of(const KernelSet* set) {
  return set != nullptr ? set->name : "scalar";
}

}  // namespace tilesim::simd
