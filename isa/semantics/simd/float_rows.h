// Elementwise instructions on float32, and the conversions that bring other floats to them.

HWY_BEFORE_NAMESPACE();
namespace tilesim::simd::HWY_NAMESPACE {

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop a vector's alignment

/// An element of 1, 2 or 4 bytes in each lane.
template <int64_t kSize>
HWY_INLINE Vector load_elements(const uint8_t* from) {
  if constexpr (kSize == 1) {
    return hn::PromoteTo(Lanes(), hn::LoadU(hn::Rebind<uint8_t, Lanes>(), from));
  } else if constexpr (kSize == 2) {
    const hn::Rebind<uint16_t, Lanes> halves;
    const hn::Repartition<uint8_t, decltype(halves)> bytes;
    return hn::PromoteTo(Lanes(), hn::BitCast(halves, hn::LoadU(bytes, from)));
  } else {
    return load_lanes(from);
  }
}

template <int64_t kSize>
HWY_INLINE void store_elements(Vector values, uint8_t* to) {
  if constexpr (kSize == 1) {
    store_bytes(values, to);
  } else if constexpr (kSize == 2) {
    const hn::Rebind<uint16_t, Lanes> halves;
    const hn::Repartition<uint8_t, decltype(halves)> bytes;
    const auto low = hn::TruncateTo(halves, hn::BitCast(hn::RebindToUnsigned<Lanes>(), values));
    hn::StoreU(hn::BitCast(bytes, low), bytes, to);
  } else {
    store_lanes(values, to);
  }
}

/// One source of a row, a vector at a time.
template <int64_t kSize>
class RowReader {
 public:
  HWY_INLINE RowReader(const Row& row, size_t source, uint8_t* room)
      : next_(row.repeats[source] ? room : row.sources[source]),
        step_(row.repeats[source] ? 0 : kSize * kLanes) {
    if (step_ != 0) return;
    int32_t element = 0;
    std::memcpy(&element, row.sources[source], kSize);
    store_elements<kSize>(hn::Set(Lanes(), element), room);
  }

  HWY_INLINE Vector next() { return load_elements<kSize>(std::exchange(next_, next_ + step_)); }
  HWY_INLINE Vector last(int64_t count) const {
    uint8_t whole[kSize * kLanes] = {};
    copy_run(whole, next_, count * kSize);
    return load_elements<kSize>(whole);
  }

 private:
  const uint8_t* next_;
  int64_t step_;
};

template <auto kFunction, int64_t kSize, class... Readers>
HWY_INLINE void map_readers(const Row& row, Readers... readers) {
  uint8_t* to = row.results;
  int64_t left = row.count;
#pragma GCC unroll 2
  for (; left >= kLanes; left -= kLanes, to += kSize * kLanes) {
    store_elements<kSize>(kFunction(readers.next()...), to);
  }
  if (left == 0) return;
  uint8_t whole[kSize * kLanes];
  store_elements<kSize>(kFunction(readers.last(left)...), whole);
  copy_run(to, whole, left * kSize);
}

/// The sizes are those of a result and of an element of each source.
template <auto kFunction, int64_t kSize, int64_t kFirst, int64_t kSecond = 0, int64_t kThird = 0>
void map_row(const Row& row) {
  uint8_t rooms[3][4 * kLanes];
  const RowReader<kFirst> first(row, 0, rooms[0]);
  if constexpr (kSecond == 0) {
    map_readers<kFunction, kSize>(row, first);
  } else if constexpr (kThird == 0) {
    map_readers<kFunction, kSize>(row, first, RowReader<kSecond>(row, 1, rooms[1]));
  } else {
    map_readers<kFunction, kSize>(row, first, RowReader<kSecond>(row, 1, rooms[1]),
                                  RowReader<kThird>(row, 2, rooms[2]));
  }
}

HWY_INLINE Reals real(float value) { return hn::Set(FloatLanes(), value); }
HWY_INLINE Vector bits(int32_t value) { return hn::Set(Lanes(), value); }

template <Opcode kOpcode>
HWY_INLINE Vector arithmetic(Vector first, Vector second) {
  const Reals a = as_reals(first);
  const Reals b = as_reals(second);
  if (kOpcode == Opcode::vadd) return canonical(hn::Add(a, b));
  if (kOpcode == Opcode::vsub) return canonical(hn::Sub(a, b));
  if (kOpcode == Opcode::vmul) return canonical(hn::Mul(a, b));
  if (kOpcode == Opcode::vdiv) return canonical(hn::Div(a, b));
  // NaN wins, and -0 is below +0.
  const Reals extreme = kOpcode == Opcode::vmax
                            ? hn::IfThenElse(hn::Eq(a, b), hn::And(a, b), hn::Max(a, b))
                            : hn::IfThenElse(hn::Eq(a, b), hn::Or(a, b), hn::Min(a, b));
  return canonical(hn::IfThenElse(hn::And(hn::Eq(a, a), hn::Eq(b, b)), extreme, real(NAN)));
}

template <Opcode kOpcode>
HWY_INLINE Vector function(Vector source) {
  const Reals x = as_reals(source);
  if (kOpcode == Opcode::vconvert) return canonical(x);
  if (kOpcode == Opcode::vabs) return canonical(hn::Abs(x));
  if (kOpcode == Opcode::vsqrt) return canonical(hn::Sqrt(x));
  const Reals sign = hn::IfThenZeroElse(hn::Eq(x, real(0)), hn::CopySign(real(1), x));
  return canonical(hn::IfThenElse(hn::Eq(x, x), sign, x));
}

template <Rounding kRounding>
HWY_INLINE Vector whole(Vector source) {
  const Reals x = as_reals(source);
  Reals rounded = hn::Round(x);
  if (kRounding == Rounding::floor || kRounding == Rounding::up) rounded = hn::Floor(x);
  if (kRounding == Rounding::trunc || kRounding == Rounding::away) rounded = hn::Trunc(x);
  if (kRounding == Rounding::up || kRounding == Rounding::away) {
    const Reals step = kRounding == Rounding::up ? real(1) : hn::CopySign(real(1), x);
    const auto goes_on = hn::Ge(hn::Abs(hn::Sub(x, rounded)), real(0.5F));
    rounded = hn::Add(rounded, hn::IfThenElseZero(goes_on, step));
  }
  return canonical(hn::CopySign(rounded, x));
}

template <Comparison kTest>
HWY_INLINE Vector test(Vector first, Vector second) {
  using enum Comparison;
  const Reals a = as_reals(kTest == gt || kTest == ge ? second : first);
  const Reals b = as_reals(kTest == gt || kTest == ge ? first : second);
  auto holds = hn::Eq(a, b);
  if (kTest == ne) holds = hn::Not(holds);
  if (kTest == lt || kTest == gt) holds = hn::Lt(a, b);
  if (kTest == le || kTest == ge) holds = hn::Le(a, b);
  return hn::IfThenElseZero(hn::RebindMask(Lanes(), holds), bits(1));
}

HWY_INLINE Vector choose(Vector where_set, Vector elsewhere, Vector mask) {
  return hn::IfThenElse(hn::Eq(mask, bits(0)), elsewhere, where_set);
}

using Doubles = hn::Repartition<double, Lanes>;

/// e^x within one part in 2^41, for x from -110 to 88.
HWY_INLINE hn::Vec<Doubles> rough_exponential(hn::Vec<Doubles> x) {
  const Doubles tag;
  // Adding this leaves round(x / ln 2), with the exponent's bias, in the lowest bits.
  const auto magic = hn::Set(tag, 0x1.8p52 + 1023);
  const auto shifted = hn::Add(hn::Mul(x, hn::Set(tag, std::numbers::log2e)), magic);
  const auto rest = hn::Sub(x, hn::Mul(hn::Sub(shifted, magic), hn::Set(tag, std::numbers::ln2)));
  // The series up to the power 10, by Estrin's scheme, whose parts the host can sum side by side.
  const auto join = [](auto low, auto high, auto power)
                        HWY_ATTR { return hn::Add(low, hn::Mul(high, power)); };
  const auto term = [&](double factorial) HWY_ATTR { return hn::Set(tag, 1 / factorial); };
  const auto square = hn::Mul(rest, rest);
  const auto fourth = hn::Mul(square, square);
  const auto low = join(hn::Add(term(1), rest), join(term(2), term(6), rest), square);
  const auto middle =
      join(join(term(24), term(120), rest), join(term(720), term(5040), rest), square);
  const auto high = join(join(term(40320), term(362880), rest), term(3628800), square);
  const auto sum = join(low, join(middle, high, fourth), fourth);
  const auto exponent = hn::ShiftLeft<52>(hn::BitCast(hn::RebindToUnsigned<Doubles>(), shifted));
  return hn::Mul(sum, hn::BitCast(tag, exponent));
}

HWY_NOINLINE void exponentials_by_definition(float* values) {
  for (int64_t i = 0; i < kLanes; ++i) values[i] = static_cast<float>(std::exp(double{values[i]}));
}

/// Ziv's test: where both ends of the rough value's error round to one float, so does the true one.
HWY_INLINE Vector exponential(Vector source) {
  const hn::Half<FloatLanes> half;
  const Reals x = as_reals(source);
  const Reals limited = hn::Max(x, real(-110));
  const auto lower = rough_exponential(hn::PromoteTo(Doubles(), hn::LowerHalf(half, limited)));
  const auto upper = rough_exponential(hn::PromoteTo(Doubles(), hn::UpperHalf(half, limited)));
  const auto rounded = [&](double factor) HWY_ATTR {
    return hn::Combine(FloatLanes(), hn::DemoteTo(half, hn::Mul(upper, hn::Set(Doubles(), factor))),
                       hn::DemoteTo(half, hn::Mul(lower, hn::Set(Doubles(), factor))));
  };
  const Reals least = rounded(1 - 0x1p-39);
  const auto is_sure = hn::And(hn::Eq(least, rounded(1 + 0x1p-39)), hn::Le(x, real(88)));
  if (HWY_LIKELY(hn::AllTrue(FloatLanes(), is_sure))) return as_bits(least);
  HWY_ALIGN float values[kLanes];
  hn::Store(x, FloatLanes(), values);
  exponentials_by_definition(values);
  return canonical(hn::Load(FloatLanes(), values));
}

RowKernel rounding_kernel(Rounding rounding) {
  switch (rounding) {
    case Rounding::even: return map_row<whole<Rounding::even>, 4, 4>;
    case Rounding::up: return map_row<whole<Rounding::up>, 4, 4>;
    case Rounding::floor: return map_row<whole<Rounding::floor>, 4, 4>;
    case Rounding::trunc: return map_row<whole<Rounding::trunc>, 4, 4>;
    default: return map_row<whole<Rounding::away>, 4, 4>;
  }
}

RowKernel comparison_kernel(Comparison comparison) {
  switch (comparison) {
    case Comparison::eq: return map_row<test<Comparison::eq>, 1, 4, 4>;
    case Comparison::ne: return map_row<test<Comparison::ne>, 1, 4, 4>;
    case Comparison::lt: return map_row<test<Comparison::lt>, 1, 4, 4>;
    case Comparison::le: return map_row<test<Comparison::le>, 1, 4, 4>;
    case Comparison::gt: return map_row<test<Comparison::gt>, 1, 4, 4>;
    default: return map_row<test<Comparison::ge>, 1, 4, 4>;
  }
}

RowKernel float_kernel(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::vadd: return map_row<arithmetic<Opcode::vadd>, 4, 4, 4>;
    case Opcode::vsub: return map_row<arithmetic<Opcode::vsub>, 4, 4, 4>;
    case Opcode::vmul: return map_row<arithmetic<Opcode::vmul>, 4, 4, 4>;
    case Opcode::vdiv: return map_row<arithmetic<Opcode::vdiv>, 4, 4, 4>;
    case Opcode::vmax: return map_row<arithmetic<Opcode::vmax>, 4, 4, 4>;
    case Opcode::vmin: return map_row<arithmetic<Opcode::vmin>, 4, 4, 4>;
    case Opcode::vconvert: return map_row<function<Opcode::vconvert>, 4, 4>;
    case Opcode::vabs: return map_row<function<Opcode::vabs>, 4, 4>;
    case Opcode::vsqrt: return map_row<function<Opcode::vsqrt>, 4, 4>;
    case Opcode::vsign: return map_row<function<Opcode::vsign>, 4, 4>;
    case Opcode::vexp: return map_row<exponential, 4, 4>;
    case Opcode::vround: return rounding_kernel(instruction.round);
    case Opcode::vcompare: return comparison_kernel(instruction.test);
    case Opcode::vselect: return map_row<choose, 4, 4, 4, 1>;
    default: return nullptr;
  }
}

// Highway's own conversions leave out infinities, or rounding, on some hosts.

inline constexpr int32_t kBiasDifference = (127 - 15) << 23;

HWY_INLINE Vector from_float16(Vector code) {
  const Vector size = hn::And(code, bits(0x7FFF));
  const Vector moved = hn::ShiftLeft<13>(size);
  const Vector subnormal = as_bits(hn::Mul(hn::ConvertTo(FloatLanes(), size), real(0x1p-24F)));
  Vector value = hn::Add(moved, bits(kBiasDifference));
  value = hn::IfThenElse(hn::Lt(size, bits(0x400)), subnormal, value);
  value = hn::IfThenElse(hn::Lt(size, bits(0x7C00)), value, hn::Or(moved, bits(0x7F800000)));
  return hn::Or(value, hn::ShiftLeft<16>(hn::Xor(code, size)));
}

/// value / 2^kShift, with ties to even.
template <int kShift>
HWY_INLINE Vector shift_to_nearest(Vector value) {
  const Vector odd = hn::And(hn::ShiftRight<kShift>(value), bits(1));
  return hn::ShiftRight<kShift>(hn::Add(hn::Add(value, odd), bits((1 << (kShift - 1)) - 1)));
}

/// NaN is the canonical one, here and for bfloat16.
HWY_INLINE Vector to_float16(Vector value) {
  const Vector size = hn::And(value, bits(INT32_MAX));
  // The last bit of one half is worth as much as that of a subnormal.
  const Vector subnormal =
      hn::Sub(as_bits(hn::Add(as_reals(size), real(0.5F))), as_bits(real(0.5F)));
  Vector code = hn::Min(shift_to_nearest<13>(hn::Sub(size, bits(kBiasDifference))), bits(0x7C00));
  code = hn::IfThenElse(hn::Lt(size, as_bits(real(0x1p-14F))), subnormal, code);
  code = hn::IfThenElse(hn::Gt(size, as_bits(real(INFINITY))), bits(0x7E00), code);
  return hn::Or(code, hn::ShiftRight<16>(hn::Xor(value, size)));
}

HWY_INLINE Vector from_bfloat16(Vector code) { return hn::ShiftLeft<16>(code); }
HWY_INLINE Vector to_bfloat16(Vector value) { return shift_to_nearest<16>(value); }

RowKernel conversion(DataType from, DataType to) {
  if (from == DataType::float16) return map_row<from_float16, 4, 2>;
  if (from == DataType::bfloat16) return map_row<from_bfloat16, 4, 2>;
  if (to == DataType::float16) return map_row<to_float16, 2, 4>;
  return to == DataType::bfloat16 ? map_row<to_bfloat16, 2, 4> : nullptr;
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace tilesim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
