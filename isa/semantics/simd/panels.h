// Weights are packed into panels of a few vectors of columns. A panel has a row of lanes that the
// sums begin with, and then one for each group of terms. A run's last group ends in zeros.

HWY_BEFORE_NAMESPACE();
namespace tilesim::simd::HWY_NAMESPACE {

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop a vector's alignment

/// As many sums as stay in registers beside the operands, and the widest panel.
inline constexpr int64_t kSums = HWY_TARGET == HWY_AVX3 ? 16 : 8;
inline constexpr int64_t kMostVectors = kSums / 4;

template <class Form>
int64_t panel_rows(const Convolution& job) {
  const int64_t groups = ceil_div(job.windows.run_taps * job.image.channels, Form::kGroup);
  return 1 + std::ssize(job.windows.runs) * groups;
}

inline int64_t panel_width(const Convolution& job, int64_t first_column) {
  return std::min(kMostVectors * kLanes, round_up(job.columns - first_column, kLanes));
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

/// Four columns from `first` on. It may write three rows too many.
template <class Form>
void pack_columns(const Convolution& job, const Weights weights, int64_t first, int32_t* to,
                  int64_t width) {
  const hn::Full128<typename Form::Element> tag;
  const hn::Full128<int32_t> lanes;
  const int64_t length = job.windows.run_taps * job.image.channels;
  const int64_t groups = ceil_div(length, Form::kGroup);
  const auto column = [&](int i) { return std::min(first + i, job.columns - 1); };
  const auto coding = [&](int i) { return Coding(weights.is_signed, weights.zeros[column(i)]); };
  const auto start = [&](int i) { return weights.codes + column(i) * weights.column_stride; };
  const Coding codings[4] = {coding(0), coding(1), coding(2), coding(3)};
  const uint8_t* const starts[4] = {start(0), start(1), start(2), start(3)};
  for (int64_t run = 0; run < std::ssize(job.windows.runs); ++run, to += groups * width) {
    for (int64_t done = 0; done < length; done += 4 * Form::kGroup) {
      hn::Vec<decltype(lanes)> rows[4];
      for (int i = 0; i < 4; ++i) {
        auto terms = Form::weights(
            tag, starts[i] + run * weights.run_stride + done * Form::kCodeBytes, codings[i]);
        if (HWY_UNLIKELY(length - done < 4 * Form::kGroup)) {
          terms = hn::IfThenElseZero(hn::FirstN(tag, length - done), terms);
        }
        rows[i] = hn::BitCast(lanes, terms);
      }
      store_transposed(rows, to + done / Form::kGroup * width, width);
    }
  }
}

/// Takes away what the inputs' zero point adds to a vector of sums in this form.
template <class Form>
void set_first_row(const Convolution& job, int32_t* panel, int64_t width) {
  const hn::Repartition<typename Form::Element, Lanes> tag;
  const auto background = Form::background(Coding(job.image.is_signed, job.image.zero));
  const int64_t rows = background != 0 ? panel_rows<Form>(job) : 0;
  Limits none(0);
  Vector sum = hn::Zero(Lanes());
  for (int64_t row = 1; row < rows; ++row) {
    sum = Form::add(sum, hn::BitCast(Lanes(), hn::Set(tag, background)),
                    hn::Load(Lanes(), panel + row * width), none);
  }
  hn::Store(hn::Neg(sum), Lanes(), panel);
}

template <class Form>
Panels pack_as(const Convolution& job, const Weights& weights) {
  const int64_t rows = panel_rows<Form>(job);
  Panels panels(Form::kPacking, rows * round_up(job.columns, kLanes) + 3 * kMostVectors * kLanes);
  for (int64_t first = 0; first < job.columns; first += kMostVectors * kLanes) {
    const int64_t width = panel_width(job, first);
    int32_t* const panel = panels.lanes() + first * rows;
    for (int64_t c = 0; c < width; c += 4) {
      pack_columns<Form>(job, weights, first + c, panel + width + c, width);
    }
    for (int64_t c = 0; c < width; c += kLanes) set_first_row<Form>(job, panel + c, width);
  }
  return panels;
}

Panels pack(const Convolution& job, const Weights& weights, Packing packing) {
  if (packing == Packing::floats) {
    return job.depthwise ? pack_filters<Floats>(job, weights) : pack_as<Floats>(job, weights);
  }
  return job.depthwise ? pack_filters<Pairs>(job, weights) : pack_as<Pairs>(job, weights);
}

#if HWY_TARGET == HWY_AVX3
Panels pack_for_vnni(const Convolution& job, const Weights& weights, Packing packing) {
  const auto is_middle = [&](int32_t zero) { return Coding(weights.is_signed, zero).zero == 0; };
  if (packing == Packing::quads && !job.depthwise &&
      std::all_of(weights.zeros, weights.zeros + job.columns, is_middle)) {
    return pack_as<Quads>(job, weights);
  }
  return pack(job, weights, packing);
}
#endif

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace tilesim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
