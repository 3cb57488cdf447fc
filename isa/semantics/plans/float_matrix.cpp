// Matrix instructions on floats. Each sum keeps its order, and a vector has one for each of several
// output channels.

#include "isa/semantics/plans/product.h"

namespace tilesim {
namespace {

/// Whether any of the dense float32 has these bits under the mask.
bool has_bits(const uint8_t* floats, int64_t count, uint32_t mask, uint32_t bits) {
  uint32_t found = 0;
  for (int64_t i = 0; i < count; ++i) found |= (load_as<uint32_t>(floats + 4 * i) & mask) == bits;
  return found != 0;
}

/// The kernels multiply a tap outside the input by zero, where the instruction leaves it out. That
/// only shows with a weight that is not finite, or with a partial sum of -0.
class FloatProduct {
 public:
  FloatProduct(const Planning& planning, const MatrixOperands& operands);

  /// Returns false if the weights need the general path.
  bool pack(const Planning& planning, const MatrixOperands& operands);
  bool operator()(ByteView scratchpad, uint8_t* results) const;

 private:
  static StagedSource input_of(const Product& product, Tile input, ByteView scratchpad);

  const simd::KernelSet* kernels_;
  DataType input_type_;
  Product product_;
  StagedSource input_;
  Dims input_strides_;  // once it is float32
  std::optional<StagedSource> partial_;
  std::vector<int32_t> bias_;
  Tile target_;
  StagedResults results_;
};

/// Only float32 is read where it lies.
StagedSource FloatProduct::input_of(const Product& product, Tile input, ByteView scratchpad) {
  return product.source_for(input, input.type == DataType::float32 ? scratchpad : ByteView());
}

FloatProduct::FloatProduct(const Planning& planning, const MatrixOperands& operands)
    : kernels_(&planning.kernels()),
      input_type_(operands.input.type),
      product_(planning, operands.work),
      input_(input_of(product_, operands.input, planning.execution.scratchpad)),
      input_strides_(input_type_ == DataType::float32
                         ? input_.strides()
                         : dense_strides(product_.input_shape(), DataType::float32)),
      target_(planning.target),
      results_(planning.target) {
  const Instruction& in = planning.instruction();
  if (!in.start) partial_.emplace(partial_sums(in), planning.execution.scratchpad);
  if (!in.finish || !in.add_bias) return;
  bias_.resize(round_up(operands.work.channels, simd::kColumnGroup));
  std::ranges::transform(planning.execution.floats(operands.bias), bias_.begin(),
                         [](float bias) { return std::bit_cast<int32_t>(bias); });
}

bool FloatProduct::pack(const Planning& planning, const MatrixOperands& operands) {
  const Execution& execution = planning.execution;
  const std::vector<int32_t> zeros(round_up(operands.work.channels, simd::kColumnGroup));
  const auto pack_from = [&](const Tile& tile, ByteView memory) {
    product_.pack(planning, product_.job(nullptr, input_strides_, true, 0), tile, memory, zeros,
                  simd::Packing::floats);
    return true;
  };
  const bool is_plain = operands.weights.type == planning.instruction().src2_type &&
                        operands.work.sparsity == Sparsity::none && !operands.work.widens;
  if (is_plain && operands.weights.type == DataType::float32 && !product_.has_padding()) {
    return pack_from(operands.weights, execution.scratchpad);
  }

  const Tile dense = operands.dense_weights(DataType::float32);
  thread_local Bytes codes;
  thread_local Bytes room;
  std::vector<float> worked_out;
  const uint8_t* weights = nullptr;
  if (is_plain) {
    const StagedSource source(operands.weights, execution.scratchpad);
    weights = widened(*kernels_, operands.weights.type, source.in(execution.scratchpad, codes),
                      dense.elements(), room);
  } else {
    worked_out = float_weights(execution, operands);
    worked_out.resize(worked_out.size() + simd::kSlack / 4);
    weights = bytes_of(worked_out).data();
  }
  constexpr uint32_t kExponent = 0x7F800000;
  if (product_.has_padding() && has_bits(weights, dense.elements(), kExponent, kExponent)) {
    return false;
  }
  return pack_from(dense, ByteView(weights, dense.bytes() + simd::kSlack));
}

bool FloatProduct::operator()(ByteView scratchpad, uint8_t* results) const {
  thread_local std::array<Bytes, 4> rooms;
  const int64_t count = target_.elements();
  const uint8_t* input = widened(*kernels_, input_type_, input_.in(scratchpad, rooms[0]),
                                 product_.input_shape().product(), rooms[1]);
  simd::Convolution job = product_.job(input, input_strides_, true, 0);
  if (partial_) {
    job.partial_sums = partial_->in(scratchpad, rooms[2]);
    if (product_.has_padding() && has_bits(job.partial_sums, count, ~0U, 1U << 31)) return false;
  }
  job.scales.offsets = bias_.empty() ? nullptr : bias_.data();
  const bool narrows = target_.type != DataType::float32;
  job.results = narrows ? simd::reuse(rooms[3], 4 * count) : results;
  job.result_stride = narrows ? 4 * job.columns : pitch_of(target_);
  product_.run(job);
  if (!narrows) return true;
  results_.put(results,
               [&](uint8_t* dense) { narrow(*kernels_, target_.type, job.results, count, dense); });
  return true;
}

}  // namespace

Plan plan_float_matrix(const Planning& planning) {
  const MatrixOperands operands(planning.instruction());
  if (!Product::fits_host(planning.instruction(), operands.work)) return {};
  FloatProduct product(planning, operands);
  if (!product.pack(planning, operands)) return {};
  return product;
}

}  // namespace tilesim
