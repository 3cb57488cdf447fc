#include "isa/kernels/kernels.h"

namespace tilesim::kernels {
namespace {

void product(const Product& job) {
  for (int64_t r = 0; r < job.rows; ++r) {
    for (int64_t c = 0; c < job.columns; ++c) {
      uint32_t sum = 0;
      for (int64_t d = 0; d < job.depth; ++d) {
        sum += job.inputs[r * job.depth + d] * job.weights[c * job.depth + d];
      }
      job.sums[r * job.columns + c] = static_cast<int32_t>(sum);
    }
  }
}

void depthwise(const Depthwise& job) {
  for (int64_t pixel = 0; pixel < job.height * job.width; ++pixel) {
    const int16_t* window =
        job.patch + (pixel / job.width * job.row_step) + (pixel % job.width * job.pixel_step);
    for (int64_t c = 0; c < job.columns; ++c) {
      uint32_t sum = 0;
      for (int64_t t = 0; t < std::ssize(job.taps); ++t) {
        sum += window[job.taps[t] + c] * job.weights[t * job.columns + c];
      }
      job.sums[pixel * job.columns + c] = static_cast<int32_t>(sum);
    }
  }
}

void rescale_rows(const Rescale& job) {
  for (int64_t i = 0; i < job.rows * job.columns; ++i) {
    const int64_t c = i % job.columns;
    const auto sum = static_cast<int32_t>(int64_t{job.values[i]} + job.offsets[c]);
    const int64_t value = saturate(sum, signed_bounds(32 - job.lefts[c])) << job.lefts[c];
    const int64_t scaled = rescale(value, {job.multipliers[c], 31 + job.rights[c]}, job.rounding);
    const auto result = static_cast<int32_t>(saturate(scaled, {job.min, job.max}) + job.zero);
    if (job.bytes != nullptr) {
      job.bytes[i] = static_cast<uint8_t>(result);
    } else {
      job.values[i] = result;
    }
  }
}

}  // namespace

const KernelSet& scalar_kernels() {
  static constexpr KernelSet kSet{"scalar", product, depthwise, rescale_rows};
  return kSet;
}

}  // namespace tilesim::kernels
