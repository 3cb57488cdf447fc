// Convolutions of 8-bit feature maps, on the kernels that our own core's matrix unit uses.

#include "isa/ethosu/arithmetic.h"
#include "isa/semantics/simd/column_scales.h"

namespace tilesim::ethosu {
namespace {

using simd::kColumnGroup;
using simd::reuse;

// The IFM and the weights are widened in host memory, which would be too much past this size.
constexpr int64_t kLargestBuffer = int64_t{1} << 27;

int64_t terms_of(const Kernel& kernel) {
  return kernel.rows.taps * kernel.columns.taps *
         (kernel.sums_channels() ? kernel.ifm.shape.depth : 1);
}

int64_t largest_sum(const Kernel& kernel) { return terms_of(kernel) * UINT8_MAX * UINT8_MAX; }

Shape patch_of(const Kernel& kernel) {
  return {kernel.rows.padded_size(kernel.ofm.shape.height),
          kernel.columns.padded_size(kernel.ofm.shape.width),
          round_up(kernel.ifm.shape.depth, kColumnGroup)};
}

bool suits_kernels(const Kernel& kernel, const Weights& weights) {
  const Precision precision = kernel.ifm.precision;
  const Shape& ofm = kernel.ofm.shape;
  return precision.bytes == 1 && precision.bounds().contains(kernel.ifm.zero_point) &&
         weights.max - weights.min <= UINT8_MAX &&
         (kernel.accumulator_bits == 32 || largest_sum(kernel) <= INT32_MAX) &&
         std::max({patch_of(kernel).elements(),
                   terms_of(kernel) * round_up(ofm.depth, kColumnGroup),
                   ofm.pixels() * round_up(ofm.depth, kColumnGroup)}) <= kLargestBuffer;
}

// What the next three return is valid until they are called again.

simd::Image image_of(const Kernel& kernel, const Memory& memory) {
  const FeatureMap& ifm = kernel.ifm;
  const int64_t depth = ifm.shape.depth;
  thread_local Bytes gathered;
  uint8_t* codes = reuse(gathered, ifm.shape.elements() + simd::kSlack);
  gather(ifm, memory, codes);

  const int64_t height = kernel.rows.input_size(kernel.ofm.shape.height);
  const int64_t width = kernel.columns.input_size(kernel.ofm.shape.width);
  if (kernel.upscale != Upscale::none) {
    thread_local Bytes upscaled;
    upscaled.assign(height * width * depth + simd::kSlack, static_cast<uint8_t>(ifm.zero_point));
    const int64_t step = kernel.upscale == Upscale::zeros ? 2 : 1;
    for (int64_t y = 0; y < height; y += step) {
      for (int64_t x = 0; x < width; x += step) {
        std::copy_n(codes + (y / 2 * ifm.shape.width + x / 2) * depth, depth,
                    &upscaled[(y * width + x) * depth]);
      }
    }
    codes = upscaled.data();
  }
  return {codes,
          ifm.precision.is_signed,
          static_cast<int32_t>(ifm.zero_point),
          height,
          width,
          depth,
          width * depth,
          depth};
}

simd::Windows windows_of(const Kernel& kernel, int64_t run_taps) {
  const Shape patch = patch_of(kernel);
  const Shape& ofm = kernel.ofm.shape;
  const WindowAxis& rows = kernel.rows;
  const WindowAxis& columns = kernel.columns;
  thread_local std::vector<int64_t> pixels;
  pixels.clear();
  const auto add_grid = [&](int64_t height, int64_t width, int64_t down, int64_t across) {
    for (int64_t y = 0; y < height; ++y) {
      for (int64_t x = 0; x < width; ++x) pixels.push_back(y * down * patch.width + x * across);
    }
  };
  add_grid(ofm.height, ofm.width, rows.stride, columns.stride);
  const int64_t origins = round_up(ofm.pixels(), simd::kPixelGroup);
  pixels.resize(origins);
  add_grid(rows.taps, columns.taps / run_taps, rows.dilation, columns.dilation);
  return {patch.height,
          patch.width,
          rows.pad_before,
          columns.pad_before,
          ofm.pixels(),
          std::span(pixels).first(origins),
          std::span(pixels).subspan(origins),
          run_taps};
}

/// Weights have 9 bits, but those of an 8-bit model fit a byte once they have a zero point again.
simd::Weights codes_of(const Kernel& kernel, const Weights& weights, int64_t run_taps) {
  const int zero = std::max(0, INT8_MIN - weights.min) + std::min(0, INT8_MAX - weights.max);
  thread_local Bytes storage;
  thread_local std::vector<int32_t> zeros;
  uint8_t* codes = reuse(storage, std::ssize(weights.values) + simd::kSlack);
  std::ranges::transform(weights.values, codes,
                         [zero](int16_t value) { return static_cast<uint8_t>(value + zero); });
  zeros.assign(round_up(kernel.ofm.shape.depth, kColumnGroup), zero);
  return {codes, true, zeros.data(), kernel.sums_channels() ? terms_of(kernel) : 1,
          run_taps * kernel.ifm.shape.depth};
}

const simd::Panels& panels_for(const simd::Convolution& job, const Kernel& kernel,
                               const Weights& weights, const simd::KernelSet& kernels) {
  const int64_t run_taps = job.windows.run_taps;
  const decltype(Weights::Packed::key) key{&kernels, run_taps, job.image.zero, job.image.is_signed};
  if (!weights.packed || weights.packed->key != key) {
    weights.packed = {key,
                      kernels.pack(job, codes_of(kernel, weights, run_taps), simd::Packing::quads)};
  }
  return weights.packed->panels;
}

/// Returns false unless the kernels can also take the sums to bytes.
bool set_scales(const Kernel& kernel, std::span<const ChannelScale> channels,
                simd::ColumnScales& scales) {
  if (kernel.ofm.precision.bytes != 1 || kernel.clip || kernel.rounding == RoundingMode::truncate ||
      (kernel.activation != Activation::none && kernel.activation != Activation::table)) {
    return false;
  }
  for (int64_t c = 0; const auto& [bias, scale] : channels) {
    if (std::abs(bias) + largest_sum(kernel) > INT32_MAX || scale.multiplier > INT32_MAX ||
        !scales.set(c++,
                    {static_cast<int32_t>(scale.multiplier), static_cast<int32_t>(scale.shift)})) {
      return false;
    }
  }
  std::ranges::transform(channels, scales.offsets(), [](const ChannelScale& channel) {
    return static_cast<int32_t>(channel.bias);
  });
  return true;
}

}  // namespace

bool try_fast_convolution(const Kernel& kernel, const Weights& weights, const OutputStage& output,
                          const simd::KernelSet& kernels, const Memory& memory) {
  if (!suits_kernels(kernel, weights)) return false;
  const FeatureMap& ofm = kernel.ofm;
  const int64_t depth = ofm.shape.depth;
  const int64_t columns = round_up(depth, kColumnGroup);
  const std::vector<ChannelScale> channels = channel_scales(kernel, memory);
  simd::ColumnScales scales(columns,
                            kernel.rounding == RoundingMode::tfl ? Rounding::twice : Rounding::up);
  const bool gives_bytes = set_scales(kernel, channels, scales);
  const bool dense = kernel.sums_channels();
  const int64_t run_taps = dense && kernel.columns.dilation == 1 ? kernel.columns.taps : 1;

  thread_local Bytes storage;
  const int64_t size = ofm.shape.pixels() * columns * (gives_bytes ? 1 : 4);
  const ByteSpan results(reuse(storage, size), size);
  const simd::Convolution job{
      .image = image_of(kernel, memory),
      .windows = windows_of(kernel, run_taps),
      .columns = depth,
      .depthwise = !dense,
      .scales = scales.with(static_cast<int32_t>(ofm.zero_point), output.bounds()),
      .scaled = gives_bytes,
      .results = results.data(),
      .result_stride = columns * (gives_bytes ? 1 : 4)};
  kernels.convolve(job, panels_for(job, kernel, weights, kernels));

  if (gives_bytes) {
    if (const ByteView table = output.table(); !table.empty()) {
      const int lowest = ofm.precision.is_signed ? 0x80 : 0;
      for (uint8_t& code : results) code = table[code ^ lowest];
    }
    scatter(ofm, results.data(), columns, memory);
    return true;
  }
  Values values(ofm.shape.elements());
  for (int64_t pixel = 0; pixel < ofm.shape.pixels(); ++pixel) {
    for (int64_t c = 0; c < depth; ++c) {
      const int64_t sum = load_as<int32_t>(&results[4 * (pixel * columns + c)]);
      values[pixel * depth + c] =
          scaled(sum + channels[c].bias, channels[c].scale, kernel.rounding);
    }
  }
  scatter(ofm, output.codes_of(values).data(), depth, memory);
  return true;
}

}  // namespace tilesim::ethosu
