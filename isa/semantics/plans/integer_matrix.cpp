// Matrix instructions on integers. The kernels regroup a sum, which is right if it wraps or if a
// bound shows that it stays within the accumulator. Otherwise they take it term by term.

#include "isa/semantics/plans/product.h"
#include "isa/semantics/simd/column_scales.h"
#include "isa/semantics/stages.h"

namespace tilesim {
namespace {

/// The largest distance from zero among dense integers. It saturates.
template <class Integer>
int64_t largest_of(const uint8_t* elements, int64_t count) {
  Integer least = 0;
  Integer most = 0;
  for (int64_t i = 0; i < count; ++i) {
    const auto value = load_as<Integer>(elements + i * sizeof(Integer));
    least = std::min(least, value);
    most = std::max(most, value);
  }
  return std::max<int64_t>(most, saturate(-Wide{least}));
}

/// No run of a column's terms sums to more than this, either way, if the inputs lie in `values`.
int64_t reach_of(ByteView weights, bool is_signed, int32_t weight_zero, Bounds values) {
  const int32_t flip = is_signed ? 0x80 : 0;
  int64_t above = 0;
  int64_t below = 0;
  for (const uint8_t code : weights) {
    const int32_t weight = (code ^ flip) - flip - weight_zero;
    above += std::max(weight, 0);
    below += std::max(-weight, 0);
  }
  return std::max(above * values.max - below * values.min, below * values.max - above * values.min);
}

class IntegerProduct {
 public:
  static bool suits(const Execution& execution, const MatrixOperands& operands);

  IntegerProduct(const Planning& planning, const MatrixOperands& operands);
  bool operator()(ByteView scratchpad, uint8_t* results) const;

 private:
  /// The low or the high bytes of the input, which count as an image of their own.
  struct Plane {
    StagedSource source;
    bool is_signed;
    int32_t zero;
  };

  void bound_sums(const Execution& execution, const MatrixOperands& operands);
  void let_kernels_finish();
  [[nodiscard]] simd::Convolution job_for(const Plane& plane, ByteView scratchpad) const;
  /// Returns whether a sum has met the limit.
  bool multiply(const Plane& plane, ByteView scratchpad, const uint8_t* partial, int32_t limit,
                std::vector<int32_t>& sums) const;
  void add_regrouped(ByteView scratchpad, std::span<int64_t> sums) const;

  Accumulator accumulator_;
  int64_t largest_sum_;
  MatrixFinish finish_;
  Product product_;
  std::vector<Plane> planes_;
  std::optional<StagedSource> partial_;
  StagedResults results_;
  Tile target_;
  /// How far the products can take a sum, and then the bias.
  int64_t reach_ = 0;
  int64_t largest_bias_ = 0;
  /// If the kernels can go all the way to the results.
  std::optional<simd::ColumnScales> scales_;
  bool scaled_ = false;
};

/// How far from zero a weight can be, by its type.
int64_t largest_weight(DataType type, std::span<const ChannelScale> channels) {
  int32_t least = 0;
  int32_t most = 0;
  for (const ChannelScale& channel : channels) {
    least = std::min<int32_t>(least, channel.weight_zero);
    most = std::max<int32_t>(most, channel.weight_zero);
  }
  return std::max(bounds_of(type).max - least, most - bounds_of(type).min);
}

bool IntegerProduct::suits(const Execution& execution, const MatrixOperands& operands) {
  const Instruction& in = execution.instruction;
  const MatrixWork& work = operands.work;
  if (size_of(in.src2_type) != 1 || !Product::fits_host(in, work) ||
      !bounds_of(in.src_type).contains(execution.block<MatrixBlock>().src_zero)) {
    return false;
  }
  const int64_t weight = largest_weight(in.src2_type, channel_scales(execution, operands));
  const bool needs_low_bits = in.overflow == Overflow::wrap && in.acc_bits <= 32;
  return weight <= INT16_MAX &&
         (needs_low_bits || work.taps * work.depth * weight * UINT8_MAX <= INT32_MAX);
}

IntegerProduct::IntegerProduct(const Planning& planning, const MatrixOperands& operands)
    : accumulator_(planning.instruction().accumulator()),
      largest_sum_(signed_bounds(accumulator_.bits).max),
      finish_(planning.execution, operands),
      product_(planning, operands.work),
      results_(planning.target),
      target_(planning.target) {
  const Instruction& in = planning.instruction();
  const ByteView scratchpad = planning.execution.scratchpad;
  const int32_t zero = planning.execution.block<MatrixBlock>().src_zero;
  for (int64_t byte = 0; byte < size_of(in.src_type); ++byte) {
    const bool is_top = byte + 1 == size_of(in.src_type);
    Tile plane = operands.input;
    plane.type = DataType::uint8;
    plane.address += byte;
    planes_.push_back({product_.source_for(plane, scratchpad),
                       is_top && is_signed_integer(in.src_type),
                       is_top ? zero >> (8 * byte) : zero & UINT8_MAX});
  }
  if (!in.start) partial_.emplace(partial_sums(in), scratchpad);
  bound_sums(planning.execution, operands);
  if (planes_.size() == 1 && (accumulator_.bits <= 32 || (in.start && in.finish))) {
    let_kernels_finish();
  }

  std::vector<int32_t> zeros(round_up(operands.work.channels, simd::kColumnGroup));
  std::ranges::transform(finish_.channels, zeros.begin(), &ChannelScale::weight_zero);
  const bool may_saturate = in.overflow != Overflow::wrap && accumulator_.bits < 32 &&
                            (!in.start || reach_ > largest_sum_);
  const simd::Packing packing =
      planes_.size() > 1 || may_saturate ? simd::Packing::pairs : simd::Packing::quads;
  const simd::Convolution job =
      product_.job(nullptr, planes_[0].source.strides(), planes_[0].is_signed, planes_[0].zero);
  if (in.sparsity == Sparsity::none && !is_packable(in.src2_type)) {
    product_.pack(planning, job, operands.weights, scratchpad, zeros, packing);
  } else {
    const DataType type = is_signed_integer(in.src2_type) ? DataType::int8 : DataType::uint8;
    product_.pack(planning, job, operands.dense_weights(type),
                  unpacked_weights(planning.execution, operands), zeros, packing);
  }
}

/// The types alone mostly show that nothing overflows, which spares a look at the weights.
void IntegerProduct::bound_sums(const Execution& execution, const MatrixOperands& operands) {
  const Instruction& in = execution.instruction;
  if (accumulator_.bits == 32 && accumulator_.overflow == Overflow::wrap) return;
  const int32_t zero = execution.block<MatrixBlock>().src_zero;
  const Bounds values{bounds_of(in.src_type).min - zero, bounds_of(in.src_type).max - zero};
  const int64_t terms = operands.work.taps * operands.work.depth;
  largest_bias_ = largest_of<int64_t>(bytes_of(finish_.bias).data(), std::ssize(finish_.bias));
  reach_ =
      terms * std::max(values.max, -values.min) * largest_weight(in.src2_type, finish_.channels);
  if (reach_ <= largest_sum_ / 2) return;

  const Bytes weights = unpacked_weights(execution, operands);
  reach_ = 0;
  for (int64_t c = 0; c < operands.work.channels; ++c) {
    reach_ = std::max(
        reach_, reach_of(ByteView(weights).subspan(c * terms, terms),
                         is_signed_integer(in.src2_type), finish_.channels[c].weight_zero, values));
  }
}

void IntegerProduct::let_kernels_finish() {
  const OutputStage& output = finish_.output;
  const auto is_one = [](const ChannelScale& channel) {
    return channel.multiplier == 1 && channel.shift == 0;
  };
  scaled_ = finish_.finishes && (target_.type != DataType::int32 || !output.changes_nothing() ||
                                 !std::ranges::all_of(finish_.channels, is_one));
  if (scaled_ && !(is_8_bit(target_.type) && is_small_zero(output.zero))) return;
  simd::ColumnScales scales(round_up(std::ssize(finish_.channels), simd::kColumnGroup),
                            finish_.rounding);
  for (int64_t c = 0; const ChannelScale& channel : finish_.channels) {
    if (scaled_ && !scales.set(c, {channel.multiplier, channel.shift})) return;
    scales.offsets()[c] = static_cast<int32_t>(finish_.bias[c]);  // a wrapping sum needs no more
    ++c;
  }
  scales_ = std::move(scales);
}

simd::Convolution IntegerProduct::job_for(const Plane& plane, ByteView scratchpad) const {
  thread_local Bytes room;
  return product_.job(plane.source.in(scratchpad, room), plane.source.strides(), plane.is_signed,
                      plane.zero);
}

bool IntegerProduct::multiply(const Plane& plane, ByteView scratchpad, const uint8_t* partial,
                              int32_t limit, std::vector<int32_t>& sums) const {
  simd::Convolution job = job_for(plane, scratchpad);
  job.partial_sums = partial;
  job.limit = limit;
  job.results = reinterpret_cast<uint8_t*>(simd::reuse(sums, target_.elements()));
  job.result_stride = 4 * job.columns;
  return product_.run(job);
}

void IntegerProduct::add_regrouped(ByteView scratchpad, std::span<int64_t> sums) const {
  thread_local std::vector<int32_t> low;
  thread_local std::vector<int32_t> high;
  const bool has_high = planes_.size() > 1;
  multiply(planes_[0], scratchpad, nullptr, 0, low);
  if (has_high) multiply(planes_[1], scratchpad, nullptr, 0, high);
  for (size_t i = 0; i < sums.size(); ++i) {
    sums[i] = accumulated(accumulator_, sums[i], low[i] + (has_high ? high[i] * int64_t{256} : 0));
  }
}

bool IntegerProduct::operator()(ByteView scratchpad, uint8_t* results) const {
  thread_local Bytes room;
  const int64_t count = target_.elements();
  const uint8_t* partial = partial_ ? partial_->in(scratchpad, room) : nullptr;
  const bool wraps = accumulator_.overflow == Overflow::wrap;
  const bool is_modular = wraps && accumulator_.bits == 32;
  const auto largest_in = accumulator_.bits <= 32 ? largest_of<int32_t> : largest_of<int64_t>;
  const Wide start = partial == nullptr || is_modular ? 0 : largest_in(partial, count);

  if (scales_ && start + reach_ + largest_bias_ <= std::min<int64_t>(largest_sum_, INT32_MAX)) {
    simd::Convolution job = job_for(planes_[0], scratchpad);
    job.partial_sums = partial;
    job.scales = scales_->with(finish_.output.zero, finish_.output.bounds(target_.type));
    job.scaled = scaled_;
    job.results = results;
    job.result_stride = pitch_of(target_);
    product_.run(job);
    return true;
  }

  const DataType type = accumulator_.type();
  std::vector<int64_t> sums = partial != nullptr
                                  ? decode_integers(type, ByteView(partial, count * size_of(type)))
                                  : std::vector<int64_t>(count);
  const auto is_held = [&](int64_t sum) { return sum <= largest_sum_ && ~sum <= largest_sum_; };
  if (start > largest_sum_ && !std::ranges::all_of(sums, is_held)) return false;
  if (wraps || start + reach_ <= largest_sum_) {
    add_regrouped(scratchpad, sums);
  } else {
    if (planes_.size() > 1 || accumulator_.bits >= 32 || largest_sum_ == 0) return false;
    thread_local std::vector<int32_t> limited;
    const bool met =
        multiply(planes_[0], scratchpad, partial, static_cast<int32_t>(largest_sum_), limited);
    if (met && accumulator_.overflow == Overflow::fault) return false;
    std::copy_n(limited.begin(), count, sums.begin());
  }
  results_.put(results, [&](uint8_t* dense) { finish_(sums, ByteSpan(dense, target_.bytes())); });
  return true;
}

}  // namespace

Plan plan_integer_matrix(const Planning& planning) {
  const MatrixOperands operands(planning.instruction());
  if (!IntegerProduct::suits(planning.execution, operands)) return {};
  return IntegerProduct(planning, operands);
}

}  // namespace tilesim
