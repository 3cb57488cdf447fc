#include "isa/kernels/vnni.h"

#ifdef __x86_64__

#include <immintrin.h>

#include <vector>

#include "isa/base/bytes.h"

// NOLINTBEGIN(portability-simd-intrinsics, modernize-avoid-c-arrays): registers are the point here
namespace tilesim::kernels {
namespace {

constexpr int64_t kMostVectors = 4;  // 4 x 4 sums and 4 weights stay in the 32 registers

/// Multiplies every row by the `kVectors` groups of columns that begin at `first`.
template <int64_t kVectors>
__attribute__((target("avx512f,avx512bw,avx512vnni"))) void multiply_panel(const Product& job,
                                                                           int64_t first) {
  constexpr int64_t kWidth = kVectors * kColumnGroup;
  const int64_t depth = job.depth;
  const int64_t steps = depth / kDepthGroup;

  // Each 32-bit lane takes four successive weights of one column.
  thread_local std::vector<int32_t> storage;
  storage.resize(std::max<size_t>(storage.size(), steps * kWidth));
  int32_t* panel = storage.data();
  for (int64_t c = 0; c < kWidth; ++c) {
    const auto* weights = reinterpret_cast<const uint8_t*>(job.weights + (first + c) * depth);
    for (int64_t s = 0; s < steps; ++s) panel[s * kWidth + c] = load_as<int32_t>(weights + 4 * s);
  }

  for (int64_t row = 0; row < job.rows; row += kRowGroup) {
    const uint8_t* inputs = job.inputs + row * depth;
    __m512i sums[kRowGroup * kVectors] = {};
    for (int64_t s = 0; s < steps; ++s) {
#pragma GCC unroll 16
      for (int64_t i = 0; i < kRowGroup * kVectors; ++i) {
        const auto four = load_as<int32_t>(inputs + i / kVectors * depth + 4 * s);
        const __m512i weights =
            _mm512_loadu_si512(panel + s * kWidth + i % kVectors * kColumnGroup);
        sums[i] = _mm512_dpbusd_epi32(sums[i], _mm512_set1_epi32(four), weights);
      }
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kRowGroup * kVectors; ++i) {
      int32_t* out = job.sums + (row + i / kVectors) * job.columns + first;
      _mm512_storeu_si512(out + i % kVectors * kColumnGroup, sums[i]);
    }
  }
}

void product(const Product& job) {
  constexpr std::array kPanels = {multiply_panel<1>, multiply_panel<2>, multiply_panel<3>,
                                  multiply_panel<kMostVectors>};
  for (int64_t first = 0; first < job.columns; first += kMostVectors * kColumnGroup) {
    kPanels.at(std::min((job.columns - first) / kColumnGroup, kMostVectors) - 1)(job, first);
  }
}

}  // namespace

ProductKernel vnni_product() {
  const bool present = __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw");
  return present ? product : nullptr;
}

}  // namespace tilesim::kernels
// NOLINTEND(portability-simd-intrinsics, modernize-avoid-c-arrays)

#else

tilesim::kernels::ProductKernel tilesim::kernels::vnni_product() { return nullptr; }

#endif
