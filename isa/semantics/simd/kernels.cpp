#include "isa/semantics/simd/kernels.h"

#include <cstdlib>

namespace tilesim::simd {
namespace {

const KernelSet* kernels_named(std::string_view name) {
  const KernelSet* found = nullptr;
  std::string names(name_of(found));
  for (const KernelSet& set : available_kernels()) {
    if (name.empty() || name == set.name) found = &set;
    names += fmt::format(", {}", set.name);
  }
  if (name.empty() || name == name_of(found)) return found;
  throw InputError("TILESIM_SIMD is '{}'; accepted on this host: {}", printable(name), names);
}

}  // namespace

const KernelSet* chosen_kernels() {
  static const KernelSet* const chosen = [] {
    const char* name = std::getenv("TILESIM_SIMD");  // NOLINT(concurrency-mt-unsafe): none is set
    return kernels_named(name != nullptr ? name : "");
  }();
  return chosen;
}

}  // namespace tilesim::simd
