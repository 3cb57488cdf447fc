// Matrix instructions on 8-bit operands with a wrapping 32-bit accumulator. Such a sum is the same
// in any order, so the kernels may regroup it.

#include "isa/instructions/matrix.h"
#include "isa/instructions/vector_fast.h"
#include "isa/kernels/column_scales.h"

namespace tilesim {
namespace {

using kernels::kColumnGroup;
using kernels::kDepthGroup;
using kernels::kRowGroup;

// Windows are unrolled into host memory; past this size the general path is the cheaper one.
constexpr int64_t kLargestBuffer = int64_t{1} << 27;

/// Host memory that is kept between instructions, to spare the allocation and the zeroing.
template <class T>
std::span<T> reuse(std::vector<T>& storage, int64_t size) {
  if (std::ssize(storage) < size) storage.resize(size);
  return std::span(storage).first(size);
}

int32_t wrap(int64_t value) { return static_cast<int32_t>(value); }

void flip_signs(std::span<uint8_t> codes) {
  for (uint8_t& code : codes) code ^= 0x80;
}

/// Whether the results are the sums themselves, as in an integer product.
bool stores_sums(const Instruction& instruction, const OutputStage& output) {
  return instruction.dst_type == DataType::int32 && !instruction.per_channel &&
         output.scale == Scale{} && output.zero == 0 && output.min == INT32_MIN &&
         output.max == INT32_MAX;
}

class FastMatrix {
 public:
  FastMatrix(const Execution& execution, const MatrixOperands& operands)
      : execution_(execution),
        instruction_(execution.instruction),
        operands_(operands),
        work_(operands.work),
        block_(execution.block<MatrixBlock>()),
        channels_(channel_scales(execution, operands)),
        columns_(round_up(work_.channels, kColumnGroup)),
        scales_(columns_, instruction_.round) {}

  bool run() {
    if (!bounds_of(instruction_.src_type).contains(block_.src_zero)) return false;
    for (int64_t c = 0; c < work_.channels; ++c) {
      if (!signed_bounds(15).contains(channels_[c].weight_zero)) return false;
      if (instruction_.finish && !scales_.set(c, 1, channels_[c].scale())) return false;
    }
    if (!(work_.depthwise ? depthwise() : convolve())) return false;
    if (!instruction_.start) add_partial_sums();
    if (instruction_.finish && instruction_.add_bias) add_bias();
    if (instruction_.finish && !stores_sums(instruction_, block_.output)) {
      finish();
    } else {
      store_sums();
    }
    return true;
  }

 private:
  [[nodiscard]] const uint8_t* pixel(int64_t y, int64_t x) const {
    const Tile& input = operands_.input;
    return &execution_
                .scratchpad[input.address.value + y * input.strides[0] + x * input.strides[1]];
  }

  /// Writes the taps of one window that lie inside the input.
  void unroll_window(int64_t top, int64_t left, uint8_t* row) const {
    const Instruction& in = instruction_;
    const int64_t channels = work_.depth;
    const bool whole = in.dilation[1] == 1 && in.src_strides[1] == channels && left >= 0 &&
                       left + in.window[1] <= in.src_shape[1];
    const int64_t taps = whole ? in.window[1] : 1;  // copied at once
    for (int64_t ky = 0; ky < in.window[0]; ++ky) {
      const int64_t y = top + ky * in.dilation[0];
      if (y < 0 || y >= in.src_shape[0]) continue;
      for (int64_t kx = 0; kx < in.window[1]; kx += taps) {
        const int64_t x = left + kx * in.dilation[1];
        if (x < 0 || x >= in.src_shape[1]) continue;
        std::memcpy(row + (ky * in.window[1] + kx) * channels, pixel(y, x), taps * channels);
      }
    }
  }

  /// Writes each window as a row of `depth` bytes, over a background of the zero point.
  void unroll_windows(std::span<uint8_t> rows, int64_t depth) const {
    const Instruction& in = instruction_;
    uint8_t* row = rows.data();
    for (int64_t y = 0; y < in.shape[0]; ++y) {
      for (int64_t x = 0; x < in.shape[1]; ++x, row += depth) {
        unroll_window(y * in.step[0] - in.pad[0], x * in.step[1] - in.pad[1], row);
      }
    }
  }

  /// The kernel multiplies unsigned inputs x by signed weights w. With the zero points zx and zw
  /// moved to match, sum (x - zx)(w - zw) = sum x w - sum zx w - zw sum (x - zx). One more row
  /// of inputs, all zx, gives the middle term.
  bool convolve() {
    const int64_t used = work_.taps * work_.depth;
    const int64_t depth = round_up(used, kDepthGroup);
    const int64_t rows = round_up(work_.pixels() + 1, kRowGroup);
    if (std::max(rows, columns_) * std::max(depth, columns_) > kLargestBuffer) return false;

    thread_local Bytes input_storage;
    const std::span<uint8_t> inputs = reuse(input_storage, rows * depth);
    std::ranges::fill(inputs, static_cast<uint8_t>(block_.src_zero));
    unroll_windows(inputs, depth);
    if (instruction_.src_type == DataType::int8) flip_signs(inputs);

    thread_local Bytes weight_storage;
    const std::span<uint8_t> weights = reuse(weight_storage, columns_ * depth);
    const bool unsigned_weights = instruction_.src2_type == DataType::uint8;
    gather(operands_.weights, execution_.scratchpad, weights);
    if (unsigned_weights) flip_signs(weights);
    for (int64_t c = work_.channels - 1; c >= 0 && used < depth; --c) {
      std::memmove(&weights[c * depth], &weights[c * used], used);
      std::fill_n(&weights[c * depth + used], depth - used, 0);
    }

    sums_ = reuse(sum_storage(), rows * columns_);
    execution_.kernels->product({inputs.data(), reinterpret_cast<const int8_t*>(weights.data()),
                                 sums_.data(), rows, columns_, depth});
    std::ranges::transform(sums_.subspan(work_.pixels() * columns_, columns_),
                           scales_.offsets().begin(), [](int64_t sum) { return wrap(-sum); });
    sums_ = sums_.first(work_.pixels() * columns_);
    remove_weight_zeros(inputs, depth, unsigned_weights ? 128 : 0);
    return true;
  }

  void remove_weight_zeros(std::span<const uint8_t> inputs, int64_t depth, int32_t moved_by) {
    std::vector<uint32_t> zeros;
    zeros.reserve(channels_.size());
    for (const ChannelScale& channel : channels_) zeros.push_back(channel.weight_zero - moved_by);
    if (std::ranges::count(zeros, 0) == work_.channels) return;
    const auto background = static_cast<uint32_t>(inputs.back() * depth);
    for (int64_t p = 0; p < work_.pixels(); ++p) {
      uint32_t centred = -background;
      for (const uint8_t code : inputs.subspan(p * depth, depth)) centred += code;
      int32_t* sums = &sums_[p * columns_];
      for (size_t c = 0; c < zeros.size(); ++c) sums[c] = wrap(sums[c] - zeros[c] * centred);
    }
  }

  /// Centres the input into a patch with a border of zeros and one column per output channel.
  void fill_patch(std::span<int16_t> patch, int64_t height, int64_t width) const {
    const Instruction& in = instruction_;
    const uint8_t flip = in.src_type == DataType::int8 ? 0x80 : 0;
    const auto zero = static_cast<int16_t>(block_.src_zero + flip);
    const int64_t channels = in.src_shape[2];
    const int64_t copies = work_.channels / channels;
    std::ranges::fill(patch, 0);
    for (int64_t y = std::max<int64_t>(-in.pad[0], 0);
         y < std::min(in.src_shape[0], height - in.pad[0]); ++y) {
      for (int64_t x = std::max<int64_t>(-in.pad[1], 0);
           x < std::min(in.src_shape[1], width - in.pad[1]); ++x) {
        const uint8_t* __restrict codes = pixel(y, x);
        int16_t* __restrict out = &patch[((y + in.pad[0]) * width + x + in.pad[1]) * columns_];
        for (int64_t c = 0; c < channels; ++c) {
          out[c] = static_cast<int16_t>((codes[c] ^ flip) - zero);
        }
        for (int64_t c = work_.channels - 1; c > 0 && copies > 1; --c) out[c] = out[c / copies];
      }
    }
  }

  bool depthwise() {
    const Instruction& in = instruction_;
    const int64_t height = (in.shape[0] - 1) * in.step[0] + (in.window[0] - 1) * in.dilation[0] + 1;
    const int64_t width = (in.shape[1] - 1) * in.step[1] + (in.window[1] - 1) * in.dilation[1] + 1;
    if (Dims{height, width, columns_}.product() > kLargestBuffer) return false;
    thread_local std::vector<int16_t> patch_storage;
    const std::span<int16_t> patch = reuse(patch_storage, height * width * columns_);
    fill_patch(patch, height, width);

    const std::vector<int64_t> codes = execution_.integers(operands_.weights.permuted({1, 2, 0}));
    std::vector<int16_t> weights(work_.taps * columns_);
    std::vector<int64_t> taps;
    for (int64_t t = 0; t < work_.taps; ++t) {
      const int64_t y = t / in.window[1] * in.dilation[0];
      taps.push_back((y * width + t % in.window[1] * in.dilation[1]) * columns_);
      for (int64_t c = 0; c < work_.channels; ++c) {
        weights[t * columns_ + c] =
            static_cast<int16_t>(codes[t * work_.channels + c] - channels_[c].weight_zero);
      }
    }

    sums_ = reuse(sum_storage(), work_.pixels() * columns_);
    execution_.kernels->depthwise({patch.data(), weights.data(), sums_.data(), taps, in.shape[0],
                                   in.shape[1], columns_, in.step[0] * width * columns_,
                                   in.step[1] * columns_});
    return true;
  }

  void add_partial_sums() {
    const uint8_t* partial = &execution_.scratchpad[instruction_.acc.offset.value];
    for (int64_t p = 0; p < work_.pixels(); ++p) {
      int32_t* sums = &sums_[p * columns_];
      for (int64_t c = 0; c < work_.channels; ++c, partial += 4) {
        sums[c] = wrap(int64_t{sums[c]} + load_as<int32_t>(partial));
      }
    }
  }

  void store_sums() {
    const std::span<const int32_t> offsets = scales_.offsets();
    uint8_t* out = execution_.result.data();
    for (int64_t p = 0; p < work_.pixels(); ++p) {
      for (int64_t c = 0; c < work_.channels; ++c, out += 4) {
        store_as(out, wrap(int64_t{sums_[p * columns_ + c]} + offsets[c]));
      }
    }
  }

  void add_bias() {
    const std::vector<int64_t> bias = execution_.integers(operands_.bias);
    for (int64_t c = 0; c < work_.channels; ++c) {
      scales_.offsets()[c] = wrap(int64_t{scales_.offsets()[c]} + wrap(bias[c]));
    }
  }

  void finish() {
    thread_local Bytes padded_storage;
    const bool padded = columns_ != work_.channels;
    const ByteSpan bytes = padded ? reuse(padded_storage, std::ssize(sums_)) : execution_.result;
    scales_.apply(*execution_.kernels, sums_, block_.output.zero,
                  block_.output.bounds(instruction_.dst_type), bytes.data());
    if (!padded) return;
    gather({.shape = {work_.pixels(), work_.channels}, .strides = {columns_, 1}}, bytes,
           execution_.result);
  }

  static std::vector<int32_t>& sum_storage() {
    thread_local std::vector<int32_t> storage;
    return storage;
  }

  const Execution& execution_;
  const Instruction& instruction_;
  const MatrixOperands& operands_;
  const MatrixWork work_;
  const MatrixBlock block_;
  const std::vector<ChannelScale> channels_;
  const int64_t columns_;
  kernels::ColumnScales scales_;  // its offsets are part of the sums
  std::span<int32_t> sums_;
};

}  // namespace

bool try_fast_matrix(const Execution& execution, const MatrixOperands& operands) {
  const Instruction& instruction = execution.instruction;
  const OutputStage output = execution.block<MatrixBlock>().output;
  return execution.kernels != nullptr && is_8_bit(instruction.src_type) &&
         is_8_bit(instruction.src2_type) && instruction.acc_bits == 32 &&
         instruction.overflow == Overflow::wrap &&
         (!instruction.finish || stores_sums(instruction, output) ||
          fits_rescale_kernel(output, instruction.dst_type)) &&
         FastMatrix(execution, operands).run();
}

}  // namespace tilesim
