// The forms in which the host multiplies. A lane holds kGroup successive terms of one sum, which
// are made from codes of kCodeBytes each.

HWY_BEFORE_NAMESPACE();
namespace tilesim::simd::HWY_NAMESPACE {

/// Unsigned codes are read with their top bit flipped, as signed ones that are 128 less.
struct Coding {
  Coding(bool is_signed, int32_t zero_point)
      : flip(is_signed ? 0 : -128), zero(zero_point + flip) {}

  template <class Tag>
  HWY_INLINE auto load(Tag /*tag*/, const uint8_t* codes) const {
    const hn::Rebind<int8_t, Tag> bytes;
    return hn::Xor(hn::LoadU(bytes, reinterpret_cast<const int8_t*>(codes)), hn::Set(bytes, flip));
  }
  /// What the codes stand for, in lanes of 16 or 32 bits.
  template <class Tag>
  HWY_INLINE auto values(Tag tag, const uint8_t* codes) const {
    return hn::Sub(hn::PromoteTo(tag, load(tag, codes)), hn::Set(tag, zero));
  }

  int8_t flip;
  int32_t zero;
};

/// What a saturating sum is held to, and the lanes in which one has been.
struct Limits {
  HWY_INLINE explicit Limits(int32_t limit)
      : max(hn::Set(Lanes(), limit)), min(hn::Not(max)), met(hn::Zero(Lanes())) {}
  [[nodiscard]] HWY_INLINE bool are_met() const {
    return !hn::AllTrue(Lanes(), hn::Eq(met, hn::Zero(Lanes())));
  }

  Vector max;
  Vector min;
  Vector met;
};

/// Values in 16 bits, which every instruction set can multiply in pairs.
struct Pairs {
  using Element = int16_t;
  static constexpr Packing kPacking = Packing::pairs;
  static constexpr int64_t kGroup = 2;
  static constexpr int64_t kCodeBytes = 1;

  static HWY_INLINE Vector products(Vector inputs, Vector weights) {
    const hn::Repartition<int16_t, Lanes> pairs;
    Vector high = hn::Zero(Lanes());  // only on hosts that do not add a pair as they multiply it
    const Vector low = hn::ReorderWidenMulAccumulate(
        Lanes(), hn::BitCast(pairs, inputs), hn::BitCast(pairs, weights), hn::Zero(Lanes()), high);
    return hn::RearrangeToOddPlusEven(low, high);
  }
  static HWY_INLINE Vector add(Vector sum, Vector inputs, Vector weights, Limits& /*none*/) {
    return hn::Add(sum, products(inputs, weights));
  }
  static void deliver(const Chunk& chunk) { deliver_integers(chunk); }

  template <class Tag>
  static HWY_INLINE auto inputs(Tag tag, const uint8_t* codes, Coding coding) {
    return coding.values(tag, codes);
  }
  template <class Tag>
  static HWY_INLINE auto weights(Tag tag, const uint8_t* codes, Coding coding) {
    return coding.values(tag, codes);
  }
  /// The input that stands for zero.
  static Element background(Coding /*coding*/) { return 0; }
};

/// The same operands, one term at a time.
struct SaturatingPairs : Pairs {
  static HWY_INLINE Vector add(Vector sum, Vector inputs, Vector weights, Limits& limits) {
    const Vector first = hn::And(inputs, hn::Set(Lanes(), UINT16_MAX));
    sum = limited(hn::Add(sum, products(first, weights)), limits);
    return limited(hn::Add(sum, products(hn::Xor(inputs, first), weights)), limits);
  }
  static HWY_INLINE Vector limited(Vector exact, Limits& limits) {
    const Vector sum = hn::Min(hn::Max(exact, limits.min), limits.max);
    limits.met = hn::Or(limits.met, hn::Xor(sum, exact));
    return sum;
  }
};

/// The product is rounded before it is added.
struct Floats {
  using Element = int32_t;
  static constexpr Packing kPacking = Packing::floats;
  static constexpr int64_t kGroup = 1;
  static constexpr int64_t kCodeBytes = 4;

  static HWY_INLINE Vector add(Vector sum, Vector inputs, Vector weights, Limits& /*none*/) {
    return as_bits(hn::Add(as_reals(sum), hn::Mul(as_reals(inputs), as_reals(weights))));
  }
  static void deliver(const Chunk& chunk) { deliver_floats(chunk); }

  template <class Tag>
  static HWY_INLINE auto inputs(Tag tag, const uint8_t* codes, Coding /*none*/) {
    return hn::BitCast(tag, hn::LoadU(hn::Repartition<uint8_t, Tag>(), codes));
  }
  template <class Tag>
  static HWY_INLINE auto weights(Tag tag, const uint8_t* codes, Coding coding) {
    return inputs(tag, codes, coding);
  }
  static Element background(Coding /*coding*/) { return 0; }
};

#if HWY_TARGET == HWY_AVX3

/// Unsigned inputs and signed weights in 8 bits, for VNNI. The weights' zero points must be 0, and
/// each sum begins by taking away what the inputs' adds.
struct Quads {
  using Element = int8_t;
  static constexpr Packing kPacking = Packing::quads;
  static constexpr int64_t kGroup = 4;
  static constexpr int64_t kCodeBytes = 1;

  /// Highway 1.0 has no such product, and the intrinsic would need all its callers built for it.
  static HWY_INLINE Vector add(Vector sum, Vector inputs, Vector weights, Limits& /*none*/) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(inputs.raw), "v"(weights.raw));
    return sum;
  }
  static void deliver(const Chunk& chunk) { deliver_integers(chunk); }

  template <class Tag>
  static HWY_INLINE auto inputs(Tag tag, const uint8_t* codes, Coding coding) {
    return hn::Xor(coding.load(tag, codes), hn::Set(tag, -128));
  }
  template <class Tag>
  static HWY_INLINE auto weights(Tag tag, const uint8_t* codes, Coding coding) {
    return coding.load(tag, codes);
  }
  static Element background(Coding coding) { return static_cast<Element>(coding.zero + 128); }
};

#endif

/// The image's rows and columns that lie in the patch.
struct Overlap {
  Overlap(const Image& image, const Windows& windows)
      : first_row(std::max<int64_t>(-windows.top, 0)),
        first_column(std::max<int64_t>(-windows.left, 0)),
        columns(std::min(image.width, windows.width - windows.left) - first_column),
        rows(columns > 0 ? std::min(image.height, windows.height - windows.top) - first_row : 0),
        fills_patch(rows == windows.height && columns == windows.width),
        first_code(first_row * image.row_stride + first_column * image.pixel_stride),
        first_pixel((first_row + windows.top) * windows.width + first_column + windows.left) {}

  int64_t first_row;
  int64_t first_column;
  int64_t columns;
  int64_t rows;
  bool fills_patch;
  int64_t first_code;   // in the image
  int64_t first_pixel;  // in the patch
};

}  // namespace tilesim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
