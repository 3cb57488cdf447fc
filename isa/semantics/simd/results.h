// From sums to results. Like its neighbours, this file is included by highway.cpp alone, once for
// each instruction set.

HWY_BEFORE_NAMESPACE();
namespace tilesim::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A lane for each column.
using Lanes = hn::CappedTag<int32_t, kColumnGroup>;
using Vector = hn::Vec<Lanes>;
using FloatLanes = hn::Rebind<float, Lanes>;
using Reals = hn::Vec<FloatLanes>;
inline constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(Lanes()));

/// How many windows' sums are made before they are scaled, so that they stay in the first cache.
inline constexpr int64_t kChunk = 8 * kPixelGroup;

/// One vector of columns of `Scales`. Products take 64 bits, so even and odd lanes go separately.
class Scaler {
 public:
  HWY_INLINE Scaler(const Scales& scales, int64_t column)
      : offset_(hn::LoadU(Lanes(), scales.offsets + column)),
        left_(hn::LoadU(Lanes(), scales.lefts + column)),
        right_(hn::LoadU(Lanes(), scales.rights + column)),
        min_(hn::Set(Lanes(), scales.min)),
        max_(hn::Set(Lanes(), scales.max)),
        zero_(hn::Set(Lanes(), scales.zero)),
        limit_(hn::Set(Lanes(), INT32_MAX) >> left_),
        even_(half_of<false>(scales, column)),
        odd_(half_of<true>(scales, column)),
        widens_(!hn::AllTrue(Lanes(), hn::Eq(left_, hn::Zero(Lanes())))),
        to_even_(scales.to_even),
        // After a ReLU it does not matter which way a negative value rounds.
        drops_(scales.to_even || scales.min < 0) {}

  /// Calls `loop(scale)` with a function from sums to results that has no step it does not need.
  template <class Loop>
  HWY_INLINE void use(Loop loop) const {
    if (widens_ || drops_) return loop(Function<true>{*this});
    loop(Function<false>{*this});
  }

 private:
  using WideLanes = hn::Repartition<uint64_t, Lanes>;
  using Wide = hn::Vec<WideLanes>;
  struct Half {
    Wide multiplier;
    Wide shift;
    Wide nudge;
    Wide drop;
  };

  template <bool kInFull>
  struct Function {
    const Scaler& scaler;
    HWY_INLINE Vector operator()(Vector sum) const { return scaler.scale<kInFull>(sum); }
  };

  template <bool kOdd>
  static HWY_INLINE Wide lanes_of(Vector values) {
    const Wide both = hn::BitCast(WideLanes(), values);
    return kOdd ? hn::ShiftRight<32>(both) : hn::And(both, hn::Set(WideLanes(), UINT32_MAX));
  }
  template <bool kOdd>
  static HWY_INLINE Half half_of(const Scales& scales, int64_t column) {
    const Wide right = lanes_of<kOdd>(hn::LoadU(Lanes(), scales.rights + column));
    const Wide drop = lanes_of<kOdd>(hn::LoadU(Lanes(), scales.drops + column));
    const Wide half = hn::Set(WideLanes(), uint64_t{1} << 31) << right;
    return {lanes_of<kOdd>(hn::LoadU(Lanes(), scales.multipliers + column)),
            hn::Add(right, hn::Set(WideLanes(), 32)), hn::Add(half, hn::ShiftRight<1>(drop)), drop};
  }

  /// The result, before its last shift, is in the upper 32 bits.
  template <bool kInFull>
  HWY_INLINE Wide nudged_product(Vector values, const Half& half) const {
    const auto product = hn::MulEven(values, hn::BitCast(Lanes(), half.multiplier));
    const Wide nudged = hn::Add(hn::BitCast(WideLanes(), product), half.nudge);
    if (!kInFull) return nudged;
    const Wide drops =
        to_even_ ? nudged >> half.shift : hn::BitCast(WideLanes(), hn::BroadcastSignBit(product));
    return hn::Sub(nudged, hn::And(drops, half.drop));
  }

  template <bool kInFull>
  HWY_INLINE Vector scale(Vector sum) const {
    Vector value = hn::Add(sum, offset_);
    if (kInFull && widens_) value = hn::Min(hn::Max(value, hn::Not(limit_)), limit_) << left_;
    const Wide even = nudged_product<kInFull>(value, even_);
    const Wide odd = nudged_product<kInFull>(hn::BitCast(Lanes(), lanes_of<true>(value)), odd_);
    const Vector high =
        hn::OddEven(hn::BitCast(Lanes(), odd), hn::BitCast(Lanes(), hn::ShiftRight<32>(even)));
    return hn::Add(hn::Min(hn::Max(high >> right_, min_), max_), zero_);
  }

  Vector offset_;
  Vector left_;
  Vector right_;
  Vector min_;
  Vector max_;
  Vector zero_;
  Vector limit_;
  Half even_;
  Half odd_;
  bool widens_;
  bool to_even_;
  bool drops_;
};

HWY_INLINE void store_bytes(Vector values, uint8_t* to) {
  const hn::Rebind<uint8_t, Lanes> bytes;
  hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(hn::RebindToUnsigned<Lanes>(), values)), bytes, to);
}

// These go through bytes, since the address need not be aligned even to a lane.

HWY_INLINE Vector load_lanes(const uint8_t* from) {
  return hn::BitCast(Lanes(), hn::LoadU(hn::Repartition<uint8_t, Lanes>(), from));
}
HWY_INLINE void store_lanes(Vector values, uint8_t* to) {
  const hn::Repartition<uint8_t, Lanes> bytes;
  hn::StoreU(hn::BitCast(bytes, values), bytes, to);
}

HWY_INLINE Reals as_reals(Vector bits) { return hn::BitCast(FloatLanes(), bits); }
HWY_INLINE Vector as_bits(Reals values) { return hn::BitCast(Lanes(), values); }

/// Every NaN is stored as the same one.
HWY_INLINE Vector canonical(Reals values) {
  const Reals nan = as_reals(hn::Set(Lanes(), 0x7FC00000));
  return as_bits(hn::IfThenElse(hn::Eq(values, values), values, nan));
}

/// One vector of columns of a window's partial sums. Past the last window it gives that one's.
HWY_INLINE Vector partial_sums_of(const Convolution& job, int64_t window, int64_t column) {
  return load_lanes(job.partial_sums +
                    4 * (std::min(window, job.windows.count - 1) * job.columns + column));
}

/// One vector of columns of the sums of the windows from `first` on, which fill at most a chunk.
struct Chunk {
  Chunk(const Convolution& of, int32_t* room, int64_t first_window, int64_t first_column)
      : job(of),
        sums(room),
        first(first_window),
        column(first_column),
        count(std::min(kChunk, of.windows.count - first_window)) {}

  /// `store(sum, to)` writes a result of `kSize` bytes for each lane.
  template <int64_t kSize, class Store>
  HWY_INLINE void write(Store store) const {
    const int64_t stride = job.result_stride;
    const int64_t columns = job.columns - column;
    const int32_t* const end = sums + count * kLanes;
    uint8_t* to = job.results + first * stride + kSize * column;
    if (columns >= kLanes) {
#pragma GCC unroll 2
      for (const int32_t* sum = sums; sum != end; sum += kLanes, to += stride) {
        store(hn::Load(Lanes(), sum), to);
      }
      return;
    }
    for (const int32_t* sum = sums; sum != end; sum += kLanes, to += stride) {
      std::array<uint8_t, kSize * kLanes> whole;
      store(hn::Load(Lanes(), sum), whole.data());
      copy_run(to, whole.data(), kSize * columns);
    }
  }

  const Convolution& job;
  int32_t* sums;
  int64_t first;
  int64_t column;
  int64_t count;
};

HWY_NOINLINE void deliver_integers(const Chunk& chunk) {
  const Convolution& job = chunk.job;
  if (job.scaled) {
    return Scaler(job.scales, chunk.column).use([&](auto scale) HWY_ATTR {
      chunk.write<1>([=](Vector sum, uint8_t* to) HWY_ATTR { store_bytes(scale(sum), to); });
    });
  }
  const int32_t* offsets = job.scales.offsets;
  const Vector offset =
      offsets != nullptr ? hn::LoadU(Lanes(), offsets + chunk.column) : hn::Zero(Lanes());
  chunk.write<4>([=](Vector sum, uint8_t* to) HWY_ATTR { store_lanes(hn::Add(sum, offset), to); });
}

/// Without one it is -0, which changes nothing, not even the sign of a zero.
HWY_INLINE Reals float_bias(const Convolution& job, int64_t column) {
  const int32_t* offsets = job.scales.offsets;
  return as_reals(offsets != nullptr ? hn::LoadU(Lanes(), offsets + column)
                                     : hn::Set(Lanes(), INT32_MIN));
}

HWY_INLINE void store_float(Vector sum, Reals bias, uint8_t* to) {
  store_lanes(canonical(hn::Add(as_reals(sum), bias)), to);
}

HWY_NOINLINE void deliver_floats(const Chunk& chunk) {
  const Reals bias = float_bias(chunk.job, chunk.column);
  chunk.write<4>([=](Vector sum, uint8_t* to) HWY_ATTR { store_float(sum, bias, to); });
}

void rescale_rows(const Rescale& job) {
  int32_t* const values = job.values.data();
  uint8_t* const bytes = job.bytes;
  const int64_t count = std::ssize(job.values);
  for (int64_t column = 0; column < kColumnGroup; column += kLanes) {
    Scaler(job.scales, column).use([=](auto scale) HWY_ATTR {
      for (int64_t i = column; i < count; i += kColumnGroup) {
        const Vector result = scale(hn::LoadU(Lanes(), values + i));
        if (bytes != nullptr) {
          store_bytes(result, bytes + i);
        } else {
          hn::StoreU(result, Lanes(), values + i);
        }
      }
    });
  }
}

}  // namespace tilesim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
