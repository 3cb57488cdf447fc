#include "isa/base/bytes.h"
#include "isa/semantics/simd/arguments.h"
#include "isa/semantics/simd/kernels.h"
#include "isa/types/rescale.h"

namespace tilesim::simd {
namespace {

int32_t scale(int64_t sum, const Scales& scales, int64_t c) {
  const int left = scales.lefts[c];
  const int shift = 32 + scales.rights[c];
  const int64_t drop = static_cast<uint32_t>(scales.drops[c]);
  const int64_t value =
      saturate(static_cast<int32_t>(sum + scales.offsets[c]), signed_bounds(32 - left)) << left;
  const int64_t product = value * scales.multipliers[c];
  const int64_t nudged = product + (int64_t{1} << (shift - 1)) + drop / 2;
  const bool drops = scales.to_even ? (nudged >> shift & 1) != 0 : product < 0;
  const int64_t scaled = (nudged - (drops ? drop : 0)) >> shift;
  return static_cast<int32_t>(saturate(scaled, {scales.min, scales.max}) + scales.zero);
}

int64_t code_at(const uint8_t* codes, bool is_signed) {
  return is_signed ? int64_t{static_cast<int8_t>(*codes)} : int64_t{*codes};
}

int64_t value_at(const Convolution& job, int64_t pixel, int64_t channel) {
  const Image& image = job.image;
  const int64_t y = pixel / job.windows.width - job.windows.top;
  const int64_t x = pixel % job.windows.width - job.windows.left;
  if (y < 0 || y >= image.height || x < 0 || x >= image.width) return 0;
  return code_at(image.codes + y * image.row_stride + x * image.pixel_stride + channel,
                 image.is_signed) -
         image.zero;
}

template <bool kDepthwise>
int64_t sum_of(const Convolution& job, int64_t origin, int64_t column) {
  const Weights& weights = job.weights;
  const int64_t depth = kDepthwise ? 1 : job.image.channels;
  const uint8_t* codes = weights.codes + column * weights.column_stride;
  int64_t sum = 0;
  for (const int64_t run : job.windows.runs) {
    for (int64_t i = 0; i < job.windows.run_taps * depth; ++i) {
      sum += value_at(job, origin + run + i / depth, kDepthwise ? column : i % depth) *
             (code_at(codes + i, weights.is_signed) - weights.zeros[column]);
    }
    codes += weights.run_stride;
  }
  return sum;
}

template <bool kDepthwise>
void convolve(const Convolution& job) {
  for (int64_t row = 0; row < job.windows.count; ++row) {
    for (int64_t c = 0; c < job.columns; ++c) {
      int64_t sum = sum_of<kDepthwise>(job, job.windows.origins[row], c);
      if (job.partial_sums != nullptr) {
        sum += load_as<int32_t>(job.partial_sums + 4 * (row * job.columns + c));
      }
      const int64_t at = row * job.result_columns + c;
      if (job.scaled) {
        job.results[at] = static_cast<uint8_t>(scale(sum, job.scales, c));
      } else {
        store_as(job.results + 4 * at, static_cast<int32_t>(sum + job.scales.offsets[c]));
      }
    }
  }
}

void rescale_rows(const Rescale& job) {
  for (int64_t i = 0; i < std::ssize(job.values); ++i) {
    const int32_t result = scale(job.values[i], job.scales, i % kColumnGroup);
    if (job.bytes != nullptr) {
      job.bytes[i] = static_cast<uint8_t>(result);
    } else {
      job.values[i] = result;
    }
  }
}

}  // namespace

const KernelSet& scalar_kernels() {
  static constexpr KernelSet kSet{"scalar", convolve<false>, convolve<true>, rescale_rows};
  return kSet;
}

}  // namespace tilesim::simd
