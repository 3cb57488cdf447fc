// Highway compiles this file once for each instruction set, by including it again.

#include <vector>

#include "isa/base/bytes.h"
#include "isa/kernels/kernels.h"
#include "isa/kernels/vnni.h"

// Vectors of unknown size cannot be kept in arrays; those hosts use NEON.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/kernels/highway.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilesim::kernels::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

KernelSet kernel_set() { return scalar_kernels(); }  // one lane cannot hold a pair of int16

#else

namespace hn = hwy::HWY_NAMESPACE;

using Lanes32 = hn::CappedTag<int32_t, kColumnGroup>;
using Vector32 = hn::Vec<Lanes32>;
constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(Lanes32()));

/// Four rows by two vectors of columns. `panel` holds pairs of successive weights for each column.
template <class Tag>
void multiply_block(Tag lanes, const int16_t* inputs, const int16_t* panel, int32_t* out,
                    const Product& job) {
  const hn::Repartition<int16_t, Tag> pairs;
  constexpr auto kWidth = static_cast<int64_t>(hn::MaxLanes(Tag()));
  hn::Vec<Tag> low[2 * kRowGroup];   // NOLINT(modernize-avoid-c-arrays): keeps the alignment
  hn::Vec<Tag> high[2 * kRowGroup];  // NOLINT(modernize-avoid-c-arrays)
  for (int64_t i = 0; i < 2 * kRowGroup; ++i) low[i] = high[i] = hn::Zero(lanes);
  for (int64_t d = 0; d < job.depth; d += 2) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < 2 * kRowGroup; ++i) {
      const auto* pair = reinterpret_cast<const uint8_t*>(inputs + i / 2 * job.depth + d);
      const auto input = hn::BitCast(pairs, hn::Set(lanes, load_as<int32_t>(pair)));
      const auto weights = hn::LoadU(pairs, panel + (d + i % 2) * 2 * kWidth);
      low[i] = hn::ReorderWidenMulAccumulate(lanes, input, weights, low[i], high[i]);
    }
  }
  for (int64_t i = 0; i < 2 * kRowGroup; ++i) {
    hn::StoreU(hn::RearrangeToOddPlusEven(low[i], high[i]), lanes,
               out + i / 2 * job.columns + i % 2 * kWidth);
  }
}

void product(const Product& job) {
  using Tag = hn::CappedTag<int32_t, kColumnGroup / 2>;
  constexpr auto kWidth = static_cast<int64_t>(2 * hn::MaxLanes(Tag()));
  const std::vector<int16_t> inputs(job.inputs, job.inputs + job.rows * job.depth);
  std::vector<int16_t> panel(job.depth * kWidth);
  for (int64_t first = 0; first < job.columns; first += kWidth) {
    for (int64_t c = 0; c < kWidth; ++c) {
      const int8_t* weights = job.weights + (first + c) * job.depth;
      for (int64_t d = 0; d < job.depth; d += 2) {
        std::copy_n(weights + d, 2, &panel[d * kWidth + 2 * c]);
      }
    }
    for (int64_t row = 0; row < job.rows; row += kRowGroup) {
      multiply_block(Tag(), &inputs[row * job.depth], panel.data(),
                     job.sums + row * job.columns + first, job);
    }
  }
}

void depthwise(const Depthwise& arguments) {
  const Depthwise job = arguments;  // a copy cannot alias the stores
  const Lanes32 lanes;
  const hn::Rebind<int16_t, Lanes32> narrow;
  int32_t* out = job.sums;
  for (int64_t y = 0; y < job.height; ++y) {
    for (int64_t x = 0; x < job.width; ++x) {
      const int16_t* window = job.patch + y * job.row_step + x * job.pixel_step;
      for (int64_t c = 0; c < job.columns; c += kLanes, out += kLanes) {
        Vector32 sum = hn::Zero(lanes);
        const int16_t* weights = job.weights + c;
        for (const int64_t tap : job.taps) {
          sum = hn::Add(sum, hn::Mul(hn::PromoteTo(lanes, hn::LoadU(narrow, window + tap + c)),
                                     hn::PromoteTo(lanes, hn::LoadU(narrow, weights))));
          weights += job.columns;
        }
        hn::StoreU(sum, lanes, out);
      }
    }
  }
}

/// floor((a * b + nudge) / 2^31)
HWY_INLINE Vector32 high_product(Vector32 a, Vector32 b, int64_t nudge) {
  const Lanes32 lanes;
  const hn::Repartition<int64_t, Lanes32> wide;
  const hn::Repartition<uint64_t, Lanes32> bits;
  const auto odd_a = hn::BitCast(lanes, hn::ShiftRight<32>(hn::BitCast(bits, a)));
  const auto odd_b = hn::BitCast(lanes, hn::ShiftRight<32>(hn::BitCast(bits, b)));
  const auto even = hn::BitCast(bits, hn::Add(hn::MulEven(a, b), hn::Set(wide, nudge)));
  const auto odd = hn::BitCast(bits, hn::Add(hn::MulEven(odd_a, odd_b), hn::Set(wide, nudge)));
  return hn::OddEven(hn::BitCast(lanes, hn::ShiftLeft<1>(odd)),
                     hn::BitCast(lanes, hn::ShiftRight<31>(even)));
}

/// round(value * multiplier / 2^(31 + right)), where `mask` is 2^right - 1.
template <Rounding kRounding>
HWY_INLINE Vector32 scale(Vector32 value, Vector32 multiplier, Vector32 right, Vector32 mask) {
  const Lanes32 lanes;
  const Vector32 high = high_product(value, multiplier, kRounding == Rounding::twice ? 1 << 30 : 0);
  const Vector32 floor = high >> right;
  // Round up from half of 2^right, or from one more where a tie goes down.
  Vector32 tie_goes_down = hn::Zero(lanes);
  if (kRounding == Rounding::even) tie_goes_down = hn::AndNot(floor, hn::Set(lanes, 1));
  if (kRounding == Rounding::away || kRounding == Rounding::twice) {
    tie_goes_down = hn::Neg(hn::BroadcastSignBit(high));
  }
  if (kRounding != Rounding::twice) {  // with anything in the low 31 bits it is no tie
    const Vector32 low = hn::ShiftLeft<1>(hn::Mul(value, multiplier));
    tie_goes_down = hn::IfThenElseZero(hn::Eq(low, hn::Zero(lanes)), tie_goes_down);
  }
  const Vector32 threshold = hn::Add(hn::ShiftRight<1>(mask), tie_goes_down);
  return hn::Sub(floor, hn::VecFromMask(lanes, hn::Gt(hn::And(high, mask), threshold)));
}

template <Rounding kRounding>
void rescale_with(const Rescale& arguments) {
  const Rescale job = arguments;  // a copy cannot alias the stores
  const Lanes32 lanes;
  const hn::Rebind<uint8_t, Lanes32> bytes;
  const hn::RebindToUnsigned<Lanes32> bits;
  const Vector32 min = hn::Set(lanes, job.min);
  const Vector32 max = hn::Set(lanes, job.max);
  const Vector32 zero = hn::Set(lanes, job.zero);
  for (int64_t c = 0; c < job.columns; c += kLanes) {
    const Vector32 offset = hn::LoadU(lanes, job.offsets + c);
    const Vector32 left = hn::LoadU(lanes, job.lefts + c);
    const Vector32 multiplier = hn::LoadU(lanes, job.multipliers + c);
    const Vector32 right = hn::LoadU(lanes, job.rights + c);
    const Vector32 limit = hn::Set(lanes, INT32_MAX) >> left;
    const Vector32 mask = hn::Not(hn::Set(lanes, -1) << right);
    for (int64_t i = c; i < job.rows * job.columns; i += job.columns) {
      const Vector32 sum = hn::Add(hn::LoadU(lanes, job.values + i), offset);
      const Vector32 value = hn::Min(hn::Max(sum, hn::Not(limit)), limit) << left;
      const Vector32 scaled = scale<kRounding>(value, multiplier, right, mask);
      const Vector32 result = hn::Add(hn::Min(hn::Max(scaled, min), max), zero);
      if (job.bytes != nullptr) {
        hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(bits, result)), bytes, job.bytes + i);
      } else {
        hn::StoreU(result, lanes, job.values + i);
      }
    }
  }
}

void rescale_rows(const Rescale& job) {
  switch (job.rounding) {
    case Rounding::even: return rescale_with<Rounding::even>(job);
    case Rounding::away: return rescale_with<Rounding::away>(job);
    case Rounding::up: return rescale_with<Rounding::up>(job);
    default: return rescale_with<Rounding::twice>(job);
  }
}

KernelSet kernel_set() { return {hwy::TargetName(HWY_TARGET), product, depthwise, rescale_rows}; }

#endif

}  // namespace tilesim::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace tilesim::kernels {

HWY_EXPORT(kernel_set);

std::span<const KernelSet> available_kernels() {
  static const std::vector<KernelSet> sets = [] {
    std::vector<KernelSet> found;
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {  // the best comes first
      hwy::GetChosenTarget().Update(target);
      found.insert(found.begin(), HWY_DYNAMIC_DISPATCH(kernel_set)());
    }
    hwy::GetChosenTarget().DeInit();
    if (const ProductKernel product = vnni_product()) {
      found.push_back({"VNNI", product, found.back().depthwise, found.back().rescale});
    }
    return found;
  }();
  return sets;
}

}  // namespace tilesim::kernels

#endif
