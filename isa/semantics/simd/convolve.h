// A convolution as a product of panels and of the windows, which are read where they lie in a
// patch.

HWY_BEFORE_NAMESPACE();
namespace tilesim::simd::HWY_NAMESPACE {

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop a vector's alignment

/// Pixels in the form in which they are multiplied, row after row.
struct Patch {
  const uint8_t* elements;
  int64_t pixel_stride;
};

template <class Form>
Patch make_patch(const Image image, const Windows windows) {
  using Element = Form::Element;
  const hn::Repartition<Element, Lanes> tag;
  constexpr int64_t kWidth = kLanes * Form::kGroup;
  const Coding coding(image.is_signed, image.zero);
  const Overlap overlap(image, windows);
  const bool dense = image.pixel_stride == image.channels * Form::kCodeBytes;
  if (Form::kPacking == Packing::floats && overlap.fills_patch &&
      (dense || windows.run_taps == 1) &&
      (windows.height == 1 || image.row_stride == windows.width * image.pixel_stride)) {
    return {image.codes + overlap.first_code, image.pixel_stride};
  }

  const int64_t size = windows.height * windows.width * image.channels;
  thread_local std::vector<Element> storage;
  Element* patch = reuse_aligned(storage, size + kWidth);
  if (!overlap.fills_patch) std::fill_n(patch, size, Form::background(coding));

  const int64_t pieces = dense ? 1 : overlap.columns;
  const int64_t length = image.channels * (dense ? overlap.columns : 1);
  for (int64_t y = 0; y < overlap.rows; ++y) {
    const uint8_t* codes = image.codes + overlap.first_code + y * image.row_stride;
    Element* to = patch + (overlap.first_pixel + y * windows.width) * image.channels;
    for (int64_t piece = 0; piece < pieces; ++piece, codes += image.pixel_stride, to += length) {
      for (int64_t i = 0; i < length; i += kWidth) {
        hn::StoreU(Form::inputs(tag, codes + i * Form::kCodeBytes, coding), tag, to + i);
      }
    }
    hn::StoreU(hn::Set(tag, Form::background(coding)), tag, to);  // over what went too far
  }
  return {reinterpret_cast<const uint8_t*>(patch), image.channels * int64_t{sizeof(Element)}};
}

/// As a float, for which some hosts need only the load and no shuffle.
HWY_INLINE Vector broadcast(const uint8_t* lane) {
  return as_bits(hn::Set(FloatLanes(), load_as<float>(lane)));
}

/// A float model's weights outgrow the host's caches, whose own prefetch stops at each page.
template <int64_t kVectors>
HWY_INLINE void prefetch(const int32_t* row) {
  constexpr uintptr_t kAhead = 4096;
  for (int64_t lane = 0; lane < kVectors * kLanes; lane += kColumnGroup) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): no pointer may be stepped so far past its array
    __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(row + lane) + kAhead));
  }
}

/// Floats need no scaling, so whole vectors of them go from the registers to the results.
template <class Form, int64_t kVectors>
HWY_INLINE bool skips_chunk(const Convolution& job, int64_t column) {
  return Form::kPacking == Packing::floats && column + kVectors * kLanes <= job.columns;
}

/// The sums of `kRows` windows and `kVectors` vectors of columns, from `first` and `column` on.
/// Each vector has a chunk of `out`, unless it skips that.
template <class Form, int64_t kRows, int64_t kVectors>
HWY_INLINE void multiply(const Convolution& job, const Patch patch, int64_t first, int64_t column,
                         const int32_t* panel, int32_t* out, Limits& limits) {
  const int64_t length = job.windows.run_taps * job.image.channels * sizeof(typename Form::Element);
  const uint8_t* windows[kRows];
  for (int64_t r = 0; r < kRows; ++r) {
    windows[r] = patch.elements + job.windows.origins[first + r] * patch.pixel_stride;
  }
  Vector sums[kRows * kVectors];
#pragma GCC unroll 16
  for (int64_t i = 0; i < kRows * kVectors; ++i) {
    sums[i] = hn::Load(Lanes(), panel + i % kVectors * kLanes);
  }
  if (job.partial_sums != nullptr) {
#pragma GCC unroll 16
    for (int64_t i = 0; i < kRows * kVectors; ++i) {
      sums[i] = hn::Add(sums[i],
                        partial_sums_of(job, first + i / kVectors, column + i % kVectors * kLanes));
    }
  }
  for (const int64_t run : job.windows.runs) {
    const int64_t end = run * patch.pixel_stride + length;

#pragma GCC unroll 2
    for (int64_t at = end - length; at < end; at += 4) {
      panel += kVectors * kLanes;
      if constexpr (Form::kPacking == Packing::floats) prefetch<kVectors>(panel);
#pragma GCC unroll 16
      for (int64_t i = 0; i < kRows * kVectors; ++i) {
        sums[i] = Form::add(sums[i], broadcast(windows[i / kVectors] + at),
                            hn::Load(Lanes(), panel + i % kVectors * kLanes), limits);
      }
    }
  }
  if (skips_chunk<Form, kVectors>(job, column)) {
    uint8_t* const to = job.results + first * job.result_stride + 4 * column;
    const int64_t stride = job.result_stride;
    const int64_t rows = job.windows.count - first;
    Reals biases[kVectors];
    for (int64_t v = 0; v < kVectors; ++v) biases[v] = float_bias(job, column + v * kLanes);
#pragma GCC unroll 16
    for (int64_t i = 0; i < kRows * kVectors; ++i) {
      if (i / kVectors == rows) break;
      store_float(sums[i], biases[i % kVectors],
                  to + i / kVectors * stride + i % kVectors * 4 * kLanes);
    }
    return;
  }
#pragma GCC unroll 16
  for (int64_t i = 0; i < kRows * kVectors; ++i) {
    hn::Store(sums[i], Lanes(), out + (i % kVectors * kChunk + i / kVectors) * kLanes);
  }
}

/// Returns whether a sum has met the limit, as do those below.
template <class Form, int64_t kVectors>
HWY_NOINLINE bool multiply_chunk(const Chunk& chunk, const Patch patch, const int32_t* panel) {
  constexpr int64_t kRows = kVectors * kPixelGroup <= kSums ? kPixelGroup : kPixelGroup / 2;
  const auto [job, sums, first, column, count] = chunk;
  Limits limits(job.limit);
  int64_t row = 0;
  for (; row + 1 < count; row += kRows) {
    multiply<Form, kRows, kVectors>(job, patch, first + row, column, panel, sums + row * kLanes,
                                    limits);
  }
  if (row < count) {  // as in a fully connected layer
    multiply<Form, 1, kVectors>(job, patch, first + row, column, panel, sums + row * kLanes,
                                limits);
  }
  return limits.are_met();
}

template <class Form, int64_t kVectors = kMostVectors>
bool convolve_from(const Convolution& job, const Patch patch, const Panels& panels,
                   int64_t column) {
  constexpr int64_t kWidth = kVectors * kLanes;
  HWY_ALIGN int32_t sums[kChunk * kWidth];
  const int64_t rows = panel_rows<Form>(job);
  bool met = false;
  for (; panel_width(job, column) == kWidth; column += kWidth) {
    for (int64_t first = 0; first < job.windows.count; first += kChunk) {
      met |= multiply_chunk<Form, kVectors>({job, sums, first, column}, patch,
                                            panels.lanes() + column * rows);
      if (skips_chunk<Form, kVectors>(job, column)) continue;
      for (int64_t c = 0; c < kWidth; c += kLanes) {
        Form::deliver({job, sums + c * kChunk, first, column + c});
      }
    }
  }
  if constexpr (kVectors > 1) met |= convolve_from<Form, kVectors - 1>(job, patch, panels, column);
  return met;
}

template <class Form>
bool convolve_as(const Convolution& job, const Panels& panels) {
  return convolve_from<Form>(job, make_patch<Form>(job.image, job.windows), panels, 0);
}

template <class Form>
bool convolve_or_filter(const Convolution& job, const Panels& panels) {
  return job.depthwise ? depthwise<Form>(job, panels) : convolve_as<Form>(job, panels);
}

bool convolve(const Convolution& job, const Panels& panels) {
#if HWY_TARGET == HWY_AVX3
  if (panels.packing == Packing::quads) return convolve_as<Quads>(job, panels);
#endif
  if (panels.packing == Packing::floats) return convolve_or_filter<Floats>(job, panels);
  return job.limit != 0 ? convolve_or_filter<SaturatingPairs>(job, panels)
                        : convolve_or_filter<Pairs>(job, panels);
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace tilesim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
