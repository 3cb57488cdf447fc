#include "compiler/kernel/sparse_weights.h"

#include "isa/semantics/sparse_weights.h"

namespace tilesim {
namespace {

class SparseWeights {
 public:
  SparseWeights(KernelBuilder& builder, Convolution& conv, int64_t depth)
      : builder_(builder),
        conv_(conv),
        depth_(depth),
        type_(conv.packed.value_or(conv.weights.type)),
        rows_(conv.weights.shape.part(0, 3)),
        absent_(is_absent(builder.data_of(conv.weights.buffer))) {
    if (absent_) return;
    codes_ = gather(conv.weights.relative(), builder.data_of(conv.weights.buffer));
    if (conv.packed) codes_ = unpack_rows(type_, codes_, depth);
    zeros_.assign(rows_[0],
                  conv.sum.widening ? conv.sum.widening->zero : conv.sum.block.weight_zero);
    if (!conv.sum.scales) return;
    const Bytes scales =
        gather(conv.sum.scales->relative(), builder.data_of(conv.sum.scales->buffer));
    for (size_t channel = 0; channel < zeros_.size(); ++channel) {
      zeros_[channel] = load_as<ChannelScale>(&scales[channel * sizeof(ChannelScale)]).weight_zero;
    }
  }

  /// Whether each zero point is a code that a weight could have.
  [[nodiscard]] bool has_zeros() const {
    return std::ranges::all_of(zeros_, [&](int64_t zero) {
      return is_float(type_) ? zero == 0 : bounds_of(type_).contains(zero);
    });
  }

  void prune(Sparsity pattern) {
    pruned_ = pattern;
    if (absent_) return;
    const SparseFormat format{pattern, type_};
    codes_ =
        expand_rows(format, compress_rows(format, codes_, depth_, zero()).blocks, depth_, zero());
  }

  /// Returns whether the weights have the pattern, and take less room in its blocks.
  bool store(Sparsity pattern) {
    const SparseFormat format{pattern, type_};
    const Dims shape = rows_.followed_by({ceil_div(depth_, format.channels()), format.bytes()});
    if (shape[3] * shape[4] * 8 >= depth_ * bits_of(type_)) return false;
    SparseRows rows{.exact = pattern <= pruned_};
    if (!absent_) {
      // Dense weights show it at once.
      const ByteView first = ByteView(codes_).first(depth_ * size_of(type_));
      if (!compress_rows(format, first, depth_, zero()).exact) return false;
      rows = compress_rows(format, codes_, depth_, zero());
    }
    if (!rows.exact) return false;
    conv_.weights =
        builder_.constant("sparse_weights", DataType::uint8, shape,
                          absent_ ? absent_bytes(shape.product()) : ByteView(rows.blocks));
    conv_.packed = type_;
    return true;
  }

  void store_dense() {
    if (absent_ || pruned_ == Sparsity::none) return;
    conv_.weights = builder_.constant("pruned_weights", type_, rows_.followed_by({depth_}), codes_);
    conv_.packed.reset();
  }

 private:
  [[nodiscard]] ZeroOfRow zero() const {
    return [this](int64_t row) { return zeros_[row / (rows_[1] * rows_[2])]; };
  }

  KernelBuilder& builder_;
  Convolution& conv_;
  int64_t depth_;
  DataType type_;
  Dims rows_;  // output channels, and the window's rows and columns
  bool absent_;
  Bytes codes_;
  std::vector<int64_t> zeros_;  // by output channel
  Sparsity pruned_ = Sparsity::none;
};

}  // namespace

Sparsity store_sparse(KernelBuilder& builder, Convolution& conv, int64_t depth) {
  const Settings& settings = builder.settings();
  const auto is_constant = [](const BufferView& view) { return view.storage == Storage::constant; };
  if (std::max(settings.matrix.sparsity, settings.numerics.prune) == Sparsity::none ||
      conv.weights.rank() != 4 || depth < kSparseGroup || !is_constant(conv.weights) ||
      (conv.sum.scales && !is_constant(*conv.sum.scales)) ||
      (conv.sum.widening && conv.sum.widening->zeros)) {
    return Sparsity::none;
  }
  SparseWeights weights(builder, conv, depth);
  if (!weights.has_zeros()) return Sparsity::none;
  if (settings.numerics.prune != Sparsity::none) weights.prune(settings.numerics.prune);
  for (const Sparsity pattern : {Sparsity::one_of_four, Sparsity::two_of_four}) {
    if (pattern <= settings.matrix.sparsity && weights.store(pattern)) return pattern;
  }
  weights.store_dense();
  return Sparsity::none;
}

}  // namespace tilesim
