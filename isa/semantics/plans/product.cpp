#include "isa/semantics/plans/product.h"

namespace tilesim {
namespace {

/// The rows and the columns that the windows cover.
Pair patch_shape(const Instruction& in) {
  const auto size = [&](size_t axis) {
    return (in.shape[axis] - 1) * in.step[axis] + (in.window[axis] - 1) * in.dilation[axis] + 1;
  };
  return {size(0), size(1)};
}

/// The numbers of the pixels of a grid, in a patch of that width.
std::vector<int64_t> grid_of(Pair shape, Pair step, int64_t width, int64_t multiple) {
  std::vector<int64_t> pixels(round_up(shape[0] * shape[1], multiple));
  int64_t* next = pixels.data();
  for (int64_t y = 0; y < shape[0]; ++y) {
    for (int64_t x = 0; x < shape[1]; ++x) *next++ = y * step[0] * width + x * step[1];
  }
  return pixels;
}

}  // namespace

bool Product::fits_host(const Instruction& in, const MatrixWork& work) {
  constexpr int64_t kMostElements = int64_t{1} << 27;
  const auto [height, width] = patch_shape(in);
  const int64_t depth = std::max(work.depth, simd::kColumnGroup);
  const int64_t columns = round_up(work.channels, simd::kColumnGroup);
  const int64_t copies = work.depthwise ? work.channels : 1;
  return work.taps > 0 && std::max({Dims{height, width, depth}.product(),
                                    Dims{in.src_shape[0], in.src_shape[1], copies}.product(),
                                    Dims{work.taps, work.depth + 3, columns}.product(),
                                    work.pixels() * columns}) <= kMostElements;
}

Product::Product(const Planning& planning, const MatrixWork& work)
    : kernels_(&planning.kernels()), work_(work) {
  const Instruction& in = planning.instruction();
  height_ = in.src_shape[0];
  width_ = in.src_shape[1];
  channels_ = work.depthwise ? work.channels : work.depth;
  patch_ = patch_shape(in);
  pad_ = in.pad;
  run_taps_ = !work.depthwise && in.dilation[1] == 1 ? in.window[1] : 1;
  origins_ = grid_of({in.shape[0], in.shape[1]}, in.step, patch_[1], simd::kPixelGroup);
  runs_ = grid_of({in.window[0], in.window[1] / run_taps_}, in.dilation, patch_[1], 1);
}

StagedSource Product::source_for(Tile input, ByteView memory) const {
  if (channels_ != input.shape[2]) {
    input.shape.push_back(channels_ / input.shape[2]);
    input.strides.push_back(0);
  }
  return {input, input_shape(), memory};
}

bool Product::has_padding() const {
  return pad_[0] > 0 || pad_[1] > 0 || pad_[0] + height_ < patch_[0] ||
         pad_[1] + width_ < patch_[1];
}

simd::Convolution Product::job(const uint8_t* codes, const Dims& strides, bool is_signed,
                               int32_t zero) const {
  return {{codes, is_signed, zero, height_, width_, channels_, strides[0], strides[1]},
          {patch_[0], patch_[1], pad_[0], pad_[1], work_.pixels(), origins_, runs_, run_taps_},
          work_.channels,
          work_.depthwise};
}

void Product::pack(const Planning& planning, const simd::Convolution& job, const Tile& weights,
                   ByteView memory, std::span<const int32_t> zeros, simd::Packing packing) {
  const StagedSource source =
      work_.depthwise
          ? StagedSource(weights.permuted({1, 2, 0}), {work_.taps, work_.channels}, memory)
          : StagedSource(weights, {work_.channels, std::ssize(runs_), run_taps_ * work_.depth},
                         memory);
  thread_local Bytes room;
  simd::Panels panels =
      kernels_->pack(job,
                     {source.in(memory, room), is_signed_integer(weights.type), zeros.data(),
                      source.strides()[0], source.strides()[work_.depthwise ? 0 : 1]},
                     packing);
  panels_ = planning.pool != nullptr ? planning.pool->share(std::move(panels))
                                     : std::make_shared<const simd::Panels>(std::move(panels));
}

}  // namespace tilesim
