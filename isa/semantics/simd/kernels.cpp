#include "isa/semantics/simd/kernels.h"

#include <cstdlib>

#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim::simd {
namespace {

std::string_view wanted_name() {
  const char* name = std::getenv("TILESIM_SIMD");  // NOLINT(concurrency-mt-unsafe): none is set
  return name != nullptr ? name : "";
}

}  // namespace

const KernelSet* chosen_kernels() {
  static const KernelSet* const chosen = [] {
    const KernelSet* found = nullptr;
    for (const KernelSet& set : available_kernels()) {
      if (wanted_name().empty() || wanted_name() == set.name) found = &set;
    }
    return found;
  }();
  return chosen;
}

void check_choice_of_kernels() {
  if (wanted_name().empty() || wanted_name() == name_of(chosen_kernels())) return;
  std::string names(name_of(nullptr));
  for (const KernelSet& set : available_kernels()) names += fmt::format(", {}", set.name);
  throw InputError("TILESIM_SIMD is '{}'; accepted on this host: {}", printable(wanted_name()),
                   names);
}

}  // namespace tilesim::simd
