// A convolution as a product: the windows are read where they lie in a patch, and the weights are
// packed into a panel of a few vectors of columns at a time.

HWY_BEFORE_NAMESPACE();
namespace tilesim::simd::HWY_NAMESPACE {

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop a vector's alignment

/// As many sums as stay in registers beside the operands, and the widest panel.
inline constexpr int64_t kSums = HWY_TARGET == HWY_AVX3 ? 16 : 8;
inline constexpr int64_t kMostVectors = kSums / 4;

template <class Form>
const Form::Element* make_patch(const Image image, const Windows windows) {
  using Element = Form::Element;
  const hn::Repartition<Element, Lanes> tag;
  constexpr int64_t kWidth = kLanes * Form::kGroup;
  const Coding coding(image.is_signed, image.zero);
  const Overlap overlap(image, windows);
  const int64_t size = windows.height * windows.width * image.channels;
  thread_local std::vector<Element> storage;
  Element* patch = reuse_aligned(storage, size + kWidth);
  if (!overlap.fills_patch) std::fill_n(patch, size, Form::background(coding));

  const bool dense = image.pixel_stride == image.channels;
  const int64_t pieces = dense ? 1 : overlap.columns;
  const int64_t length = image.channels * (dense ? overlap.columns : 1);
  for (int64_t y = 0; y < overlap.rows; ++y) {
    const uint8_t* codes = image.codes + overlap.first_code + y * image.row_stride;
    Element* to = patch + (overlap.first_pixel + y * windows.width) * image.channels;
    for (int64_t piece = 0; piece < pieces; ++piece, codes += image.pixel_stride, to += length) {
      for (int64_t i = 0; i < length; i += kWidth) {
        hn::StoreU(Form::inputs(tag, codes + i, coding), tag, to + i);
      }
    }
    hn::StoreU(hn::Set(tag, Form::background(coding)), tag, to);  // over what went too far
  }
  return patch;
}

/// Writes four lanes of each of four rows as four rows, `stride` apart, of one lane of each.
template <class Four>
HWY_INLINE void store_transposed(const Four (&rows)[4], int32_t* to, int64_t stride) {
  const hn::Full128<int32_t> lanes;
  const hn::Full128<int64_t> halves;
  const auto low01 = hn::BitCast(halves, hn::InterleaveLower(lanes, rows[0], rows[1]));
  const auto low23 = hn::BitCast(halves, hn::InterleaveLower(lanes, rows[2], rows[3]));
  const auto high01 = hn::BitCast(halves, hn::InterleaveUpper(lanes, rows[0], rows[1]));
  const auto high23 = hn::BitCast(halves, hn::InterleaveUpper(lanes, rows[2], rows[3]));
  hn::Store(hn::BitCast(lanes, hn::InterleaveLower(halves, low01, low23)), lanes, to);
  hn::Store(hn::BitCast(lanes, hn::InterleaveUpper(halves, low01, low23)), lanes, to + stride);
  hn::Store(hn::BitCast(lanes, hn::InterleaveLower(halves, high01, high23)), lanes,
            to + 2 * stride);
  hn::Store(hn::BitCast(lanes, hn::InterleaveUpper(halves, high01, high23)), lanes,
            to + 3 * stride);
}

/// A panel has a row of `width` lanes for each group of terms. A run's last group ends in zeros.
template <class Form>
const int32_t* make_panel(const Convolution& job, int64_t first_column, int64_t width) {
  const hn::Full128<typename Form::Element> tag;
  const hn::Full128<int32_t> lanes;
  const Weights weights = job.weights;
  const int64_t length = job.windows.run_taps * job.image.channels;
  const int64_t groups = ceil_div(length, Form::kGroup);
  const int64_t runs = std::ssize(job.windows.runs);
  thread_local std::vector<int32_t> storage;
  int32_t* panel = reuse_aligned(storage, (runs * groups + 3) * width);

  for (int64_t c = 0; c < std::min(width, job.columns - first_column); c += 4) {
    const auto column = [&](int i) { return std::min(first_column + c + i, job.columns - 1); };
    const auto coding = [&](int i) { return Coding(weights.is_signed, weights.zeros[column(i)]); };
    const auto start = [&](int i) { return weights.codes + column(i) * weights.column_stride; };
    const Coding codings[4] = {coding(0), coding(1), coding(2), coding(3)};
    const uint8_t* const starts[4] = {start(0), start(1), start(2), start(3)};
    for (int64_t run = 0; run < runs; ++run) {
      int32_t* to = panel + run * groups * width + c;
      for (int64_t done = 0; done < length; done += 4 * Form::kGroup, to += 4 * width) {
        hn::Vec<decltype(lanes)> rows[4];
        for (int i = 0; i < 4; ++i) {
          auto terms = Form::weights(tag, starts[i] + run * weights.run_stride + done, codings[i]);
          if (HWY_UNLIKELY(length - done < 4 * Form::kGroup)) {
            terms = hn::IfThenElseZero(hn::FirstN(tag, length - done), terms);
          }
          rows[i] = hn::BitCast(lanes, terms);
        }
        store_transposed(rows, to, width);
      }
    }
  }
  return panel;
}

/// As a float, for which some hosts need only the load and no shuffle.
HWY_INLINE Vector broadcast(const uint8_t* lane) {
  return hn::BitCast(Lanes(), hn::Set(hn::Rebind<float, Lanes>(), load_as<float>(lane)));
}

/// The sums of `kRows` windows and `kVectors` vectors of columns. Each vector has a chunk of `out`.
template <class Form, int64_t kRows, int64_t kVectors>
HWY_INLINE void multiply(const Convolution& job, const typename Form::Element* patch,
                         const int64_t* origins, const int32_t* panel, int32_t* out) {
  const int64_t channels = job.image.channels;
  const int64_t length = job.windows.run_taps * channels;
  const typename Form::Element* windows[kRows];
  for (int64_t r = 0; r < kRows; ++r) windows[r] = patch + origins[r] * channels;
  typename Form::Sum sums[kRows * kVectors];
  for (const int64_t run : job.windows.runs) {
    const int64_t end = run * channels + length;

#pragma GCC unroll 2
    for (int64_t at = run * channels; at < end; at += Form::kGroup, panel += kVectors * kLanes) {
#pragma GCC unroll 16
      for (int64_t i = 0; i < kRows * kVectors; ++i) {
        const auto* inputs = reinterpret_cast<const uint8_t*>(windows[i / kVectors] + at);
        sums[i].add(broadcast(inputs), hn::Load(Lanes(), panel + i % kVectors * kLanes));
      }
    }
  }
#pragma GCC unroll 16
  for (int64_t i = 0; i < kRows * kVectors; ++i) {
    hn::Store(sums[i].total(), Lanes(), out + (i % kVectors * kChunk + i / kVectors) * kLanes);
  }
}

template <class Form, int64_t kVectors>
HWY_NOINLINE void multiply_chunk(const Convolution& job, const typename Form::Element* patch,
                                 std::span<const int64_t> origins, const int32_t* panel,
                                 int32_t* out) {
  constexpr int64_t kRows = kVectors * kPixelGroup <= kSums ? kPixelGroup : kPixelGroup / 2;
  for (int64_t row = 0; row < std::ssize(origins); row += kRows) {
    multiply<Form, kRows, kVectors>(job, patch, &origins[row], panel, out + row * kLanes);
  }
}

/// What the inputs' zero point adds to a vector of sums in this form.
template <class Form>
Vector excess_of(const Convolution& job, const int32_t* panel, int64_t width) {
  const hn::Repartition<typename Form::Element, Lanes> tag;
  const auto background = Form::background(Coding(job.image.is_signed, job.image.zero));
  const int64_t groups = std::ssize(job.windows.runs) *
                         ceil_div(job.windows.run_taps * job.image.channels, Form::kGroup);
  typename Form::Sum sum;
  for (int64_t group = 0; group < groups && background != 0; ++group) {
    sum.add(hn::BitCast(Lanes(), hn::Set(tag, background)),
            hn::Load(Lanes(), panel + group * width));
  }
  return sum.total();
}

template <class Form, int64_t kVectors = kMostVectors>
void convolve_from(const Convolution& job, const typename Form::Element* patch, int32_t* offsets,
                   int64_t column) {
  constexpr int64_t kWidth = kVectors * kLanes;
  HWY_ALIGN int32_t sums[kChunk * kWidth];
  for (; job.columns - column > kWidth - kLanes; column += kWidth) {
    const int32_t* panel = make_panel<Form>(job, column, kWidth);
    for (int64_t c = 0; c < kWidth; c += kLanes) {
      const Vector offset = hn::LoadU(Lanes(), offsets + column + c);
      hn::StoreU(hn::Sub(offset, excess_of<Form>(job, panel + c, kWidth)), Lanes(),
                 offsets + column + c);
    }
    for (int64_t first = 0; first < job.windows.count; first += kChunk) {
      const int64_t count = std::min(kChunk, job.windows.count - first);
      multiply_chunk<Form, kVectors>(job, patch, job.windows.origins.subspan(first, count), panel,
                                     sums);
      for (int64_t c = 0; c < kWidth; c += kLanes) {
        deliver(job, sums + c * kChunk, first, column + c);
      }
    }
  }
  if constexpr (kVectors > 1) convolve_from<Form, kVectors - 1>(job, patch, offsets, column);
}

template <class Form>
void convolve(const Convolution& given) {
  Convolution job = given;
  thread_local std::vector<int32_t> offsets;
  offsets.assign(job.scales.offsets, job.scales.offsets + job.result_columns);
  job.scales.offsets = offsets.data();
  convolve_from<Form>(job, make_patch<Form>(job.image, job.windows), offsets.data(), 0);
}

#if HWY_TARGET == HWY_AVX3
void convolve_with_vnni(const Convolution& job) {
  const bool symmetric =
      std::all_of(job.weights.zeros, job.weights.zeros + job.columns,
                  [&](int32_t zero) { return Coding(job.weights.is_signed, zero).zero == 0; });
  return symmetric ? convolve<Quads>(job) : convolve<Pairs>(job);
}
#endif

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace tilesim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
