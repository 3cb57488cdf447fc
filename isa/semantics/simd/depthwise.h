// A depthwise convolution, one vector of channels at a time. A lane is multiplied as a pair whose
// upper weight is zero, which hosts do faster than a product of 32 bits.

HWY_BEFORE_NAMESPACE();
namespace tilesim::simd::HWY_NAMESPACE {

/// A patch with a vector for each pixel.
HWY_INLINE void fill_strip(const Image image, const Overlap overlap, int64_t patch_width,
                           int64_t channel, int32_t* strip) {
  const Coding coding(image.is_signed, image.zero);
  for (int64_t y = 0; y < overlap.rows; ++y) {
    const uint8_t* codes = image.codes + overlap.first_code + y * image.row_stride + channel;
    int32_t* to = strip + (overlap.first_pixel + y * patch_width) * kLanes;
#pragma GCC unroll 2
    for (int64_t x = 0; x < overlap.columns; ++x, codes += image.pixel_stride, to += kLanes) {
      hn::Store(coding.values(Lanes(), codes), Lanes(), to);
    }
  }
}

HWY_INLINE void fill_filter(const Weights& weights, int64_t taps, int64_t channel,
                            int32_t* filter) {
  const Coding coding(weights.is_signed, 0);
  const Vector zeros = hn::LoadU(Lanes(), weights.zeros + channel);
  for (int64_t tap = 0; tap < taps; ++tap) {
    const Vector codes = coding.values(Lanes(), weights.codes + tap * weights.run_stride + channel);
    hn::Store(hn::And(hn::Sub(codes, zeros), hn::Set(Lanes(), UINT16_MAX)), Lanes(),
              filter + tap * kLanes);
  }
}

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop a vector's alignment

HWY_INLINE void filter_windows(const int32_t* strip, const int64_t* origins,
                               std::span<const int64_t> taps, const int32_t* filter, int32_t* out) {
  const int32_t* windows[kPixelGroup];
  for (int64_t r = 0; r < kPixelGroup; ++r) windows[r] = strip + origins[r] * kLanes;
  Pairs::Sum sums[kPixelGroup];
  for (const int64_t tap : taps) {
    const Vector weights = hn::Load(Lanes(), std::exchange(filter, filter + kLanes));
#pragma GCC unroll 8
    for (int64_t r = 0; r < kPixelGroup; ++r) {
      sums[r].add(hn::Load(Lanes(), windows[r] + tap * kLanes), weights);
    }
  }
#pragma GCC unroll 8
  for (int64_t r = 0; r < kPixelGroup; ++r) hn::Store(sums[r].total(), Lanes(), out + r * kLanes);
}

void depthwise(const Convolution& job) {
  const Windows windows = job.windows;
  const Overlap overlap(job.image, windows);
  const int64_t size = windows.height * windows.width * kLanes;
  thread_local std::vector<int32_t> storage;
  int32_t* strip = reuse_aligned(storage, size + std::ssize(windows.runs) * kLanes);
  int32_t* filter = strip + size;
  if (!overlap.fills_patch) std::fill_n(strip, size, 0);

  HWY_ALIGN int32_t sums[kChunk * kLanes];
  for (int64_t channel = 0; channel < job.columns; channel += kLanes) {
    fill_strip(job.image, overlap, windows.width, channel, strip);
    fill_filter(job.weights, std::ssize(windows.runs), channel, filter);
    for (int64_t first = 0; first < windows.count; first += kChunk) {
      for (int64_t row = 0; row < std::min(kChunk, windows.count - first); row += kPixelGroup) {
        filter_windows(strip, &windows.origins[first + row], windows.runs, filter,
                       sums + row * kLanes);
      }
      deliver(job, sums, first, channel);
    }
  }
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace tilesim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
