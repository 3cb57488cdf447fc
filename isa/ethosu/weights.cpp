#include "isa/ethosu/weights.h"

#include "isa/base/error.h"
#include "isa/ethosu/weight_stream.h"

namespace tilesim::ethosu {
namespace {

constexpr int64_t kLargestCache = int64_t{1} << 28;
/// The IFM channels of a micro-block.
constexpr int64_t kInputGroup = 8;

/// The cores take the OFM's channels in turn.
int64_t share_of(int64_t channels, int64_t core, int64_t cores) {
  return (channels + cores - 1 - core) / cores;
}

/// All that decides where the weights of a stream belong. They come in the order in which the MAC
/// engine uses them, with zeros wherever it has lanes to spare. From the outside, the loops are:
///
///   OFM block, IFM block, subkernel, [IFM group], OFM micro-block, tap, [IFM group]
///
/// The IFM group is the outer one with part-kernel-first. Inside is a weight for each channel of
/// the OFM micro-block and of the IFM group.
struct Order {
  Order(const Kernel& kernel, const Npu& npu)
      : depthwise(kernel.function == Function::depthwise ? 1 : 0),
        part_kernel_first(kernel.part_kernel_first ? 1 : 0),
        cores(kernel.cores),
        outputs(kernel.ofm.shape.depth),
        output_block(kernel.block.depth),
        output_group(npu.micro_block.depth),
        inputs(depthwise != 0 ? 1 : kernel.ifm.shape.depth),
        rows(kernel.rows.taps),
        columns(kernel.columns.taps),
        subkernel_rows(kernel.subkernel / kernel.rows.dilation),
        subkernel_columns(kernel.subkernel / kernel.columns.dilation) {
    const bool wide = kernel.ifm.precision.bytes > 1;
    if (depthwise != 0) {
      tap_group = 4;
    } else {
      input_group = kInputGroup;
      input_block = wide || kernel.part_kernel_first ? 16 : 32;
      if (kernel.part_kernel_first) tap_group = wide ? 2 : 4;
    }
  }

  /// With the zeros.
  [[nodiscard]] int64_t count(int64_t core) const {
    const auto padded = [](int64_t size, int64_t piece, auto pad) {
      return size / piece * pad(piece) + pad(size % piece);
    };
    const int64_t all_outputs = padded(share_of(outputs, core, cores), block_of(core),
                                       [&](int64_t n) { return round_up(n, output_group); });
    const int64_t all_taps = padded(rows, subkernel_rows, [&](int64_t height) {
      return padded(columns, subkernel_columns,
                    [&](int64_t width) { return round_up(height * width, tap_group); });
    });
    return all_outputs * all_taps *
           round_up(inputs, part_kernel_first != 0 ? input_group : input_block);
  }
  [[nodiscard]] int64_t block_of(int64_t core) const {
    return std::max<int64_t>(1, share_of(output_block, core, cores));
  }

  // All of one type, so that its bytes can be part of a key.
  int64_t depthwise;
  int64_t part_kernel_first;
  int64_t cores;
  int64_t outputs;
  int64_t output_block;
  int64_t output_group;
  int64_t inputs;
  int64_t input_block = 1;
  int64_t input_group = 1;
  int64_t rows;
  int64_t columns;
  int64_t subkernel_rows;
  int64_t subkernel_columns;
  int64_t tap_group = 1;
};
static_assert(std::has_unique_object_representations_v<Order>);

struct Range {
  int64_t begin;
  int64_t end;
};

/// Moves one core's weights from the order of its stream to their places.
class Placer {
 public:
  Placer(const Order& order, int64_t core, const int16_t* stream, int16_t* values)
      : order_(order), core_(core), next_(stream), values_(values) {}

  void place_all() {
    const int64_t outputs = share_of(order_.outputs, core_, order_.cores);
    const int64_t block = order_.block_of(core_);
    for (int64_t output = 0; output < outputs; output += block) {
      for (int64_t input = 0; input < order_.inputs; input += order_.input_block) {
        place_block({output, std::min(outputs, output + block)}, input);
      }
    }
  }

 private:
  void place_block(Range outputs, int64_t first_input) {
    const bool by_group = order_.part_kernel_first != 0;
    const int64_t step = by_group ? order_.input_group : order_.input_block;
    const int64_t end = std::min(order_.inputs, first_input + order_.input_block);
    for (int64_t y = 0; y < order_.rows; y += order_.subkernel_rows) {
      for (int64_t x = 0; x < order_.columns; x += order_.subkernel_columns) {
        for (int64_t input = first_input; input < end; input += step) {
          place_subkernel(outputs, {input, input + step}, y, x);
        }
      }
    }
  }

  void place_subkernel(Range outputs, Range inputs, int64_t top, int64_t left) {
    const int64_t height = std::min(order_.subkernel_rows, order_.rows - top);
    const int64_t width = std::min(order_.subkernel_columns, order_.columns - left);
    const int64_t spare_taps = round_up(height * width, order_.tap_group) - height * width;
    for (int64_t output = outputs.begin; output < outputs.end; output += order_.output_group) {
      const Range group{output, std::min(outputs.end, output + order_.output_group)};
      for (int64_t y = top; y < top + height; ++y) {
        for (int64_t x = left; x < left + width; ++x) {
          place_tap(group, inputs, y * order_.columns + x);
        }
      }
      next_ += spare_taps * order_.output_group * (inputs.end - inputs.begin);
    }
  }

  void place_tap(Range outputs, Range inputs, int64_t tap) {
    const bool depthwise = order_.depthwise != 0;
    const int64_t output_stride = depthwise ? 1 : order_.rows * order_.columns * order_.inputs;
    const int64_t step = order_.cores * output_stride;
    const int64_t group = order_.input_group;
    int16_t* const first = values_ + tap * (depthwise ? order_.outputs : order_.inputs) +
                           core_ * output_stride + outputs.begin * step;
    for (int64_t input = inputs.begin; input < inputs.end; input += group) {
      const int64_t length = std::min(group, order_.inputs - input);
      for (int64_t i = 0; i < outputs.end - outputs.begin && length > 0; ++i) {
        int16_t* const to = first + i * step + input;
        if (length == kInputGroup) {  // a copy of known size is one instruction
          std::memcpy(to, next_ + i * group, kInputGroup * sizeof *to);
        } else {
          std::copy_n(next_ + i * group, length, to);
        }
      }
      next_ += order_.output_group * group;
    }
  }

  const Order order_;
  const int64_t core_;
  const int16_t* next_;
  int16_t* const values_;
};

}  // namespace

const Weights& WeightCache::weights_of(const Kernel& kernel, const Memory& memory) {
  const Order order(kernel, npu_);
  const auto add_to_key = [&](ByteView bytes) { key_ += as_text(bytes); };
  key_.clear();
  add_to_key(bytes_of(std::span(&order, 1)));
  for (const Extent& stream : std::span(kernel.weights).first(kernel.cores)) {
    add_to_key(bytes_of(std::span(&stream.bytes, 1)));
    add_to_key(memory.read(stream));
  }
  if (const auto found = entries_.find(key_); found != entries_.end()) return found->second;

  Weights weights;
  for (int64_t core = 0; core < kernel.cores; ++core) {
    const Extent& stream = kernel.weights.at(core);
    decode_weights(memory.read(stream), stream, order.count(core), decoded_);
    weights.values.resize(order.outputs * order.rows * order.columns * order.inputs);
    Placer(order, core, decoded_.data(), weights.values.data()).place_all();
  }
  int16_t min = 0;
  int16_t max = 0;
  for (const int16_t value : weights.values) {
    min = std::min(min, value);
    max = std::max(max, value);
  }
  weights.min = min;
  weights.max = max;

  if (bytes_ > kLargestCache) {
    entries_.clear();
    bytes_ = 0;
  }
  bytes_ += std::ssize(key_) + 2 * std::ssize(bytes_of(weights.values));  // with their panels
  return entries_.emplace(key_, std::move(weights)).first->second;
}

std::vector<ChannelScale> channel_scales(const Kernel& kernel, const Memory& memory) {
  // A bias of 40 bits, a multiplier of 32 and a shift of 6.
  constexpr int64_t kRecordBytes = 10;
  std::vector<ChannelScale> channels(kernel.ofm.shape.depth,
                                     {0, kernel.global_scale ? kernel.ofm_scale : Scale{}});
  for (int64_t core = 0; core < kernel.cores && kernel.reads_scales(); ++core) {
    const Extent& extent = kernel.scales.at(core);
    const int64_t count = share_of(std::ssize(channels), core, kernel.cores);
    if (extent.bytes < count * kRecordBytes) {
      throw Fault(Fault::Kind::bad_operand,
                  "the biases and scales at byte {:#x} of region {} have {} bytes; accepted: {} "
                  "for each of {} channels",
                  extent.offset, extent.region, extent.bytes, kRecordBytes, count);
    }
    const ByteView records = memory.read(extent);
    for (int64_t i = 0; i < count; ++i) {
      const uint8_t* record = &records[i * kRecordBytes];
      ChannelScale& channel = channels[i * kernel.cores + core];
      channel.bias = load_as<int64_t>(record) << 24 >> 24;
      if (!kernel.global_scale) channel.scale = {load_as<uint32_t>(record + 5), record[9] & 63};
    }
  }
  return channels;
}

}  // namespace tilesim::ethosu
