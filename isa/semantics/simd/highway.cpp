// Highway compiles this file once for each instruction set, by including it again.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "isa/base/bytes.h"
#include "isa/base/units.h"
#include "isa/layout/copy_run.h"
#include "isa/semantics/simd/arguments.h"
#include "isa/semantics/simd/kernels.h"

#ifdef __x86_64__
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | (HWY_AVX3 - 1))  // the bits below are AVX-512's additions
#else
// Vectors of unknown size cannot be kept in arrays; those hosts use NEON.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#define HWY_COMPILE_ONLY_STATIC
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/semantics/simd/highway.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
// Each needs those before it.
#include "isa/semantics/simd/results.h"
//
#include "isa/semantics/simd/operands.h"
//
#include "isa/semantics/simd/depthwise.h"
#include "isa/semantics/simd/panels.h"
//
#include "isa/semantics/simd/convolve.h"
#include "isa/semantics/simd/float_rows.h"
#endif

namespace tilesim::simd::HWY_NAMESPACE {

void add_kernels([[maybe_unused]] std::vector<KernelSet>& sets) {
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  sets.push_back(
      {hwy::TargetName(HWY_TARGET), pack, convolve, rescale_rows, float_kernel, conversion});
#endif
#if HWY_TARGET == HWY_AVX3
  if (__builtin_cpu_supports("avx512vnni")) {
    sets.push_back({"VNNI", pack_for_vnni, convolve, rescale_rows, float_kernel, conversion});
  }
#endif
}

}  // namespace tilesim::simd::HWY_NAMESPACE

#if HWY_ONCE

namespace tilesim::simd {

// Highway's own dispatch is in its shared library, which takes 4 ms to start.
std::span<const KernelSet> available_kernels() {
  static const std::vector<KernelSet> sets = [] {
    std::vector<KernelSet> found;
    HWY_STATIC_DISPATCH(add_kernels)(found);
#ifdef __x86_64__
    const auto add = [&](void (*add_kernels)(std::vector<KernelSet>&), bool present) {
      if (add_kernels != nullptr && present) add_kernels(found);
    };
    add(HWY_CHOOSE_SSE4(add_kernels), __builtin_cpu_supports("sse4.2"));
    add(HWY_CHOOSE_AVX2(add_kernels), __builtin_cpu_supports("avx2") &&
                                          __builtin_cpu_supports("bmi2") &&
                                          __builtin_cpu_supports("fma"));
    add(HWY_CHOOSE_AVX3(add_kernels), __builtin_cpu_supports("avx512vl") &&
                                          __builtin_cpu_supports("avx512dq") &&
                                          __builtin_cpu_supports("avx512bw"));
#endif
    return found;
  }();
  return sets;
}

}  // namespace tilesim::simd

#endif
