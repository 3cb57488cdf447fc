#include "compiler/lowering/convolution.h"

#include "isa/instructions/matrix.h"
#include "isa/instructions/vector_cost.h"

namespace tilesim {
namespace {

/// The loops. A group has its own input channels (the depth) and output channels (the filters).
enum Loop : uint8_t { kBatch, kRow, kColumn, kGroup, kFilter, kTapRow, kTapColumn, kDepth };

bool is_pointwise(const Slide& slide) {
  return slide.taps == 1 && slide.pad == 0 && slide.position(slide.output - 1, 0) < slide.input;
}

/// A window of one tap reads only every step-th pixel, and can take its pixels in any shape.
void simplify_pointwise(Convolution& conv) {
  for (size_t axis = 0; axis < conv.window.size(); ++axis) {
    Slide& slide = conv.window.at(axis);
    if (!is_pointwise(slide)) continue;
    conv.input = conv.input.slice(axis + 1, 0, slide.output, slide.step);
    slide = {slide.output, slide.output, 1};
  }
  if (!std::ranges::all_of(conv.window, is_pointwise)) return;
  const int64_t pixels = conv.output.shape.part(0, 3).product();
  const std::optional<Tile> input = conv.input.reshaped({1, 1, pixels, conv.input.shape[3]});
  const std::optional<Tile> output = conv.output.reshaped({1, 1, pixels, conv.output.shape[3]});
  if (!input || !output) return;
  conv.input = *input;
  conv.output = *output;
  conv.window = {{{1, 1, 1}, {pixels, pixels, 1}}};
}

class ConvolutionPass {
 public:
  ConvolutionPass(Emission& emission, const Convolution& conv)
      : emission_(emission),
        settings_(emission.settings()),
        conv_(conv),
        depth_(conv.depthwise ? 1 : conv.weights.shape[3]),
        groups_(conv.input.shape[3] / depth_),
        filters_(conv.output.shape[3] / groups_),
        // With one input channel it is an ordinary convolution, whose taps can fill the rows.
        across_groups_(conv.depthwise && groups_ > 1),
        floats_(is_float(conv.input.type)) {}

  void run() {
    const bool on_vector = across_groups_ && !settings_.matrix.depthwise;
    Nest nest = make_nest();
    nest.scratch = {{"sums",
                     floats_ ? DataType::float32 : conv_.accumulator.type(),
                     {kBatch, kRow, kColumn, kGroup, kFilter},
                     !on_vector}};
    if (on_vector) {  // room for products, for centred weights, or for a 1
      const Scratch sums = nest.scratch[0];
      nest.scratch.push_back({"spare", floats_ ? sums.type : DataType::int32,
                              floats_ ? sums.loops : Dims{kGroup, kFilter}});
    }
    nest.compute = [&](const Dims& size) {
      return on_vector ? vector_time(size) : matrix_time(size);
    };
    run_nest(emission_, nest, [&](const Visit& visit) {
      if (on_vector) return emit_on_vector(visit);
      emit_on_matrix(visit);
    });
  }

 private:
  Nest make_nest() {
    const auto& [rows, columns] = conv_.window;
    const int64_t array_columns = settings_.matrix.cols;
    Nest nest{.extents = {conv_.input.shape[0], rows.output, columns.output, groups_, filters_,
                          rows.taps, columns.taps, depth_},
              .granules = {1, 1, 1, across_groups_ ? array_columns : 1, array_columns, 1, 1,
                           settings_.matrix.rows},
              .kept = {{kBatch, kRow, kColumn}, {kGroup, kFilter}}};
    // A wrapping sum is the same in any order, and cutting channels first reloads the least.
    nest.reduced = conv_.accumulator.overflow == Overflow::wrap && !floats_
                       ? Dims{kDepth, kTapRow, kTapColumn}
                       : Dims{kTapRow, kTapColumn, kDepth};

    // Constants come first, so that they can load while the input is still being computed.
    const Index channel{{{kGroup, filters_}, {kFilter}}};
    const Index tap_row{{{kTapRow}}};
    const Index tap_column{{{kTapColumn}}};
    const auto add = [&](Operand operand) {
      nest.inputs.push_back(std::move(operand));
      return nest.inputs.size() - 1;
    };
    const Index depth{{{kDepth}}};
    weights_ = conv_.depthwise
                   ? add({"weights", conv_.weights, {tap_row, tap_column, channel}})
                   : add({"weights", conv_.weights, {channel, tap_row, tap_column, depth}, true});
    if (conv_.bias) bias_ = add({"bias", *conv_.bias, {channel}});
    if (conv_.scales) scales_ = add({"scales", *conv_.scales, {channel}});
    const Index batch{{{kBatch}}};
    const Index input_channel{{{kGroup, depth_}, {kDepth}}};
    input_ = add({"input",
                  conv_.input,
                  {batch, window_index(rows, kRow, kTapRow),
                   window_index(columns, kColumn, kTapColumn), input_channel}});
    nest.outputs.push_back({"output", conv_.output, {batch, {{{kRow}}}, {{{kColumn}}}, channel}});
    return nest;
  }

  [[nodiscard]] Cycles matrix_time(const Dims& size) const {
    const int64_t together = across_groups_ ? size[kGroup] : 1;
    const MatrixWork work{size[kRow] * size[kColumn],
                          together * size[kFilter],
                          size[kTapRow] * size[kTapColumn],
                          size[kDepth],
                          across_groups_,
                          floats_};
    return matrix_cost(work, settings_).total() * (size[kBatch] * size[kGroup] / together);
  }

  /// What the instructions of one tile have in common.
  [[nodiscard]] Instruction matrix_instruction(const Visit& visit) const {
    const auto& [rows, columns] = conv_.window;
    const Tile& input = visit.inputs[input_];
    const Tile& weights = visit.inputs[weights_];
    const int64_t together = across_groups_ ? visit.size[kGroup] : 1;
    const Dims strides =
        conv_.depthwise ? weights.permuted({2, 0, 1}).strides.followed_by({0}) : weights.strides;
    const auto pad = [&](const Slide& slide, Loop loop, Loop taps) {
      return window_origin(slide, visit, loop, taps) -
             slide.position(visit.start[loop], visit.start[taps]);
    };
    return {.opcode = across_groups_ ? Opcode::mdepthwise : Opcode::mconv,
            .shape = {visit.size[kRow], visit.size[kColumn], together * visit.size[kFilter]},
            .dst_type = visit.outputs[0].type,
            .src_type = input.type,
            .src2_type = weights.type,
            .dst_strides = last_axes<3>(visit.outputs[0].strides, 0),
            .src_strides = last_axes<3>(input.strides, 0),
            .round = conv_.rounding,
            .window = {visit.size[kTapRow], visit.size[kTapColumn]},
            .src_shape = {input.shape[1], input.shape[2], together * visit.size[kDepth]},
            .weight_strides = last_axes<4>(strides, 0),
            .step = {rows.step, columns.step},
            .dilation = {rows.dilation, columns.dilation},
            .pad = {pad(rows, kRow, kTapRow), pad(columns, kColumn, kTapColumn)},
            .bias_type = conv_.bias ? conv_.bias->type : DataType::int32,
            .add_bias = conv_.bias.has_value(),
            .per_channel = conv_.scales.has_value(),
            .start = visit.first,
            .finish = visit.last,
            .acc_bits = conv_.accumulator.bits,
            .overflow = conv_.accumulator.overflow};
  }

  void emit_on_matrix(const Visit& visit) {
    Primitive primitive(matrix_instruction(visit));
    if (!floats_) primitive.block = Block::from(conv_.block);
    Instruction& instruction = primitive.instruction;
    Address sums = visit.scratch[0].address;
    for_each_index(
        {visit.size[kBatch], across_groups_ ? 1 : visit.size[kGroup]}, [&](const Dims& at) {
          const int64_t channel = at[1] * filters_;
          instruction.dst =
              visit.outputs[0].address + Dims{at[0], 0, 0, channel}.dot(visit.outputs[0].strides);
          instruction.src = visit.inputs[input_].address +
                            Dims{at[0], 0, 0, at[1] * depth_}.dot(visit.inputs[input_].strides);
          instruction.src2 =
              visit.inputs[weights_].address + channel * instruction.weight_strides[0];
          if (conv_.bias) instruction.bias = visit.inputs[bias_].slice(0, channel, 1).address;
          if (conv_.scales) instruction.scales = visit.inputs[scales_].slice(0, channel, 1).address;
          if (!visit.first || !visit.last) instruction.acc = sums;
          sums += partial_sums(instruction).bytes();
          emission_.emit(primitive);
        });
  }

  [[nodiscard]] Cycles vector_time(const Dims& size) const {
    const Dims shape = filters_ == 1 ? size.part(0, kFilter) : size.part(0, kTapRow);
    const Cycles pass =
        settings_.vector.startup + vector_cycles(shape, conv_.accumulator.type(), settings_);
    return pass * (size[kTapRow] * size[kTapColumn] + 4);  // clearing, the bias and a 64-bit scale
  }

  /// Adds one tap's products to the sums of the outputs for which it lies inside the image.
  void emit_tap(const Visit& visit, const Dims& tap, const Instruction& mac) {
    Tile sums = visit.scratch[0];
    Tile input = visit.inputs[input_];
    for (const auto& [loop, taps] : {std::pair{kRow, kTapRow}, {kColumn, kTapColumn}}) {
      const Slide& slide = conv_.window.at(loop - kRow);
      const int64_t start = slide.position(visit.start[loop], visit.start[taps] + tap[loop - kRow]);
      const int64_t begin = std::max<int64_t>(ceil_div(-start, slide.step), 0);
      const int64_t end = std::min(ceil_div(slide.input - start, slide.step), visit.size[loop]);
      if (begin >= end) return;
      sums = sums.slice(loop, begin, end - begin);
      input =
          input.slice(loop, start + begin * slide.step - window_origin(slide, visit, loop, taps),
                      end - begin, slide.step);
    }
    input = split_channels(input, 1);
    const int64_t filters = visit.size[kFilter];
    Tile weights = split_channels(
        visit.inputs[weights_].slice(0, tap[0], 1).slice(1, tap[1], 1).permuted({2}), filters);
    const Tile& spare = visit.scratch[1];
    if (floats_) {
      const Tile products = Tile::dense(spare.space, spare.address, spare.type, sums.shape);
      emission_.elementwise(Instruction{.opcode = Opcode::vmul}, products, {input, weights});
      return emission_.elementwise(Instruction{.opcode = Opcode::vadd}, sums, {sums, products});
    }
    MacBlock zeros{conv_.block.src_zero, conv_.block.weight_zero};
    if (conv_.weight_zeros_differ) {
      Tile each = split_channels(visit.inputs[scales_], filters).as(DataType::int16);
      each.address += offsetof(ChannelScale, weight_zero);
      emission_.elementwise(Instruction{.opcode = Opcode::vsub}, spare, {weights, each});
      weights = spare;
      zeros.src2_zero = 0;
    }
    emission_.elementwise({mac, zeros}, sums, {input, weights});
  }

  /// The last axis as two: groups, and `filters` within each.
  static Tile split_channels(Tile tile, int64_t filters) {
    const int64_t stride = tile.strides.back();
    tile.shape.back() /= filters;
    tile.strides.back() *= filters;
    tile.shape.push_back(filters);
    tile.strides.push_back(stride);
    return tile;
  }

  void emit_on_vector(const Visit& visit) {
    const Tile& sums = visit.scratch[0];
    const Instruction mac{.opcode = Opcode::vmac,
                          .acc_bits = conv_.accumulator.bits,
                          .overflow = conv_.accumulator.overflow};
    if (visit.first) emission_.elementwise(Instruction{.opcode = Opcode::vfill}, sums);
    for_each_index({visit.size[kTapRow], visit.size[kTapColumn]},
                   [&](const Dims& tap) { emit_tap(visit, tap, mac); });
    if (!visit.last) return;

    const int64_t filters = visit.size[kFilter];
    const Tile output = split_channels(visit.outputs[0], filters);
    if (floats_) {
      if (!conv_.bias)
        return emission_.elementwise(Instruction{.opcode = Opcode::vconvert}, output, {sums});
      return emission_.elementwise(Instruction{.opcode = Opcode::vadd}, output,
                                   {sums, split_channels(visit.inputs[bias_], filters)});
    }
    if (conv_.bias) {  // as a product with 1, so that it overflows as any other term does
      const Tile one = visit.scratch[1].permuted({});
      emission_.elementwise(Instruction{.opcode = Opcode::vfill, .value = 1}, one);
      emission_.elementwise(mac, sums, {split_channels(visit.inputs[bias_], filters), one});
    }
    const OutputStage& stage = conv_.block.output;
    if (conv_.scales) {
      emission_.elementwise({{.opcode = Opcode::vscale, .round = conv_.rounding},
                             ScaleBlock{stage.zero, stage.min, stage.max}},
                            output, {sums, split_channels(visit.inputs[scales_], filters)});
    } else {
      emission_.elementwise(
          {{.opcode = Opcode::vconvert, .round = conv_.rounding}, ConvertBlock{0, stage}}, output,
          {sums});
    }
  }

  Emission& emission_;
  const Settings& settings_;
  const Convolution& conv_;
  const int64_t depth_;
  const int64_t groups_;
  const int64_t filters_;
  const bool across_groups_;  // one instruction covers many groups
  const bool floats_;
  // Positions among the inputs of the nest.
  size_t weights_ = 0;
  size_t bias_ = 0;
  size_t scales_ = 0;
  size_t input_ = 0;
};

}  // namespace

void convolve(Emission& emission, Convolution convolution) {
  if (convolution.output.elements() == 0) return;
  simplify_pointwise(convolution);
  ConvolutionPass(emission, convolution).run();
}

}  // namespace tilesim
