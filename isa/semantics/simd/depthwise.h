// A depthwise convolution, one vector of channels at a time. An integer lane is multiplied as a
// pair whose upper weight is zero, which hosts do faster than a product of 32 bits.

HWY_BEFORE_NAMESPACE();
namespace tilesim::simd::HWY_NAMESPACE {

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop a vector's alignment

/// A vector for each tap, for one vector of channels after another.
template <class Form>
Panels pack_filters(const Convolution& job, const Weights& weights) {
  const int64_t taps = std::ssize(job.windows.runs);
  const Coding coding(weights.is_signed, 0);
  const Vector kept = hn::Set(Lanes(), Form::kGroup == 2 ? UINT16_MAX : -1);
  Panels panels(Form::kPacking, taps * round_up(job.columns, kLanes));
  int32_t* to = panels.lanes();
  for (int64_t channel = 0; channel < job.columns; channel += kLanes) {
    const Vector zeros = hn::LoadU(Lanes(), weights.zeros + channel);
    const auto used = hn::FirstN(Lanes(), std::min(kLanes, job.columns - channel));
    for (int64_t tap = 0; tap < taps; ++tap, to += kLanes) {
      const Vector codes = Form::weights(
          Lanes(), weights.codes + tap * weights.run_stride + channel * Form::kCodeBytes, coding);
      hn::Store(hn::IfThenElseZero(used, hn::And(hn::Sub(codes, zeros), kept)), Lanes(), to);
    }
  }
  return panels;
}

/// A patch with a vector for each pixel.
template <class Form>
HWY_INLINE void fill_strip(const Image image, const Overlap overlap, int64_t patch_width,
                           int64_t channel, int32_t* strip) {
  const Coding coding(image.is_signed, image.zero);
  for (int64_t y = 0; y < overlap.rows; ++y) {
    const uint8_t* codes =
        image.codes + overlap.first_code + y * image.row_stride + channel * Form::kCodeBytes;
    int32_t* to = strip + (overlap.first_pixel + y * patch_width) * kLanes;
#pragma GCC unroll 2
    for (int64_t x = 0; x < overlap.columns; ++x, codes += image.pixel_stride, to += kLanes) {
      hn::Store(Form::inputs(Lanes(), codes, coding), Lanes(), to);
    }
  }
}

template <class Form>
HWY_INLINE void filter_windows(const Convolution& job, const int32_t* strip, int64_t first,
                               int64_t channel, const int32_t* filter, int32_t* out,
                               Limits& limits) {
  const int32_t* windows[kPixelGroup];
  Vector sums[kPixelGroup];
#pragma GCC unroll 8
  for (int64_t r = 0; r < kPixelGroup; ++r) {
    windows[r] = strip + job.windows.origins[first + r] * kLanes;
    sums[r] = hn::Zero(Lanes());
  }
  if (job.partial_sums != nullptr) {
#pragma GCC unroll 8
    for (int64_t r = 0; r < kPixelGroup; ++r) sums[r] = partial_sums_of(job, first + r, channel);
  }
  for (const int64_t tap : job.windows.runs) {
    const Vector weights = hn::Load(Lanes(), std::exchange(filter, filter + kLanes));
#pragma GCC unroll 8
    for (int64_t r = 0; r < kPixelGroup; ++r) {
      sums[r] = Form::add(sums[r], hn::Load(Lanes(), windows[r] + tap * kLanes), weights, limits);
    }
  }
#pragma GCC unroll 8
  for (int64_t r = 0; r < kPixelGroup; ++r) hn::Store(sums[r], Lanes(), out + r * kLanes);
}

/// Returns whether a sum has met the limit.
template <class Form>
bool depthwise(const Convolution& job, const Panels& panels) {
  const Windows windows = job.windows;
  const Overlap overlap(job.image, windows);
  const int64_t size = windows.height * windows.width * kLanes;
  thread_local std::vector<int32_t> storage;
  int32_t* strip = reuse_aligned(storage, size);
  if (!overlap.fills_patch) std::fill_n(strip, size, 0);

  Limits limits(job.limit);
  HWY_ALIGN int32_t sums[kChunk * kLanes];
  for (int64_t channel = 0; channel < job.columns; channel += kLanes) {
    fill_strip<Form>(job.image, overlap, windows.width, channel, strip);
    const int32_t* filter = panels.lanes() + channel * std::ssize(windows.runs);
    for (int64_t first = 0; first < windows.count; first += kChunk) {
      const Chunk chunk(job, sums, first, channel);
      for (int64_t row = 0; row < chunk.count; row += kPixelGroup) {
        filter_windows<Form>(job, strip, first + row, channel, filter, sums + row * kLanes, limits);
      }
      Form::deliver(chunk);
    }
  }
  return limits.are_met();
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace tilesim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
