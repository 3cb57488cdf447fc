#pragma once

#include "isa/semantics/matrix.h"
#include "isa/semantics/plans/plan.h"
#include "isa/semantics/plans/staging.h"

namespace tilesim {

/// What the plans of matrix instructions have in common: the windows and the packed weights.
class Product {
 public:
  /// The input and the weights are widened in host memory, which may be too much.
  static bool fits_host(const Instruction& in, const MatrixWork& work);

  Product(const Planning& planning, const MatrixWork& work);

  /// A depthwise input has each channel once for every result that it gives.
  [[nodiscard]] StagedSource source_for(Tile input, ByteView memory) const;
  [[nodiscard]] Dims input_shape() const { return {height_, width_, channels_}; }
  /// Whether some taps lie outside the input.
  [[nodiscard]] bool has_padding() const;

  /// With no results yet.
  [[nodiscard]] simd::Convolution job(const uint8_t* codes, const Dims& strides, bool is_signed,
                                      int32_t zero) const;
  /// `zeros` has an entry for each column.
  void pack(const Planning& planning, const simd::Convolution& job, const Tile& weights,
            ByteView memory, std::span<const int32_t> zeros, simd::Packing packing);
  /// Returns whether a sum has met the job's limit.
  bool run(const simd::Convolution& job) const { return kernels_->convolve(job, *panels_); }

 private:
  const simd::KernelSet* kernels_;
  MatrixWork work_;
  int64_t height_;
  int64_t width_;
  int64_t channels_;
  Pair patch_;
  Pair pad_;
  int64_t run_taps_;
  std::vector<int64_t> origins_;
  std::vector<int64_t> runs_;
  std::shared_ptr<const simd::Panels> panels_;
};

/// How far apart the rows of a plan's target are.
inline int64_t pitch_of(const Tile& target) { return target.strides[1]; }

}  // namespace tilesim
