#include "compiler/kernel/convolution_nest.h"

#include "isa/layout/axis_order.h"

namespace tilesim {

ConvolutionNest::ConvolutionNest(const Convolution& conv, const Settings& settings)
    : depth(conv.depthwise ? 1 : conv.weights.shape.back()),
      groups(conv.input.shape[3] / depth),
      filters(conv.output.shape[3] / groups),
      across_groups(conv.depthwise && groups > 1),
      floats(is_float(conv.input.type)) {
  const auto& [rows, columns] = conv.window;
  const Settings::Matrix& array = settings.matrix;
  nest.extents = {conv.input.shape[0], rows.output,  columns.output, groups, filters,
                  rows.taps,           columns.taps, depth};
  const bool pixels_on_rows = array.dataflow == Dataflow::output_stationary && !across_groups;
  const int64_t strip = pixels_on_rows ? array.rows : array.pixel_block * array.pixel_block;
  nest.granules = {1,
                   array.pixel_block,
                   rows.output == 1 ? strip : array.pixel_block,
                   across_groups ? array.cols : 1,
                   array.cols,
                   1,
                   1,
                   array.rows};
  nest.kept = {{kBatch, kRow, kColumn}, {kGroup, kFilter}};
  // A wrapping sum is the same in any order, and cutting channels first reloads the least.
  nest.reduced = conv.sum.accumulator.overflow == Overflow::wrap && !floats
                     ? Dims{kDepth, kTapRow, kTapColumn}
                     : Dims{kTapRow, kTapColumn, kDepth};

  const Index batch{{{kBatch}}};
  const Index channel{{{kGroup, filters}, {kFilter}}};
  const Index tap_row{{{kTapRow}}};
  const Index tap_column{{{kTapColumn}}};
  Operand filter{"weights", conv.weights, {channel, tap_row, tap_column, {{{kDepth}}}}};
  if (conv.depthwise) {
    filter.indices = {tap_row, tap_column, channel};
  } else if (conv.weights.rank() > filter.indices.size()) {
    filter.indices.insert(filter.indices.begin(), batch);
  } else {  // the array takes weights with any strides, so those that lie otherwise stay so
    filter.one_row = has_adjacent_channels(conv.weights);
  }

  // Constants come first, so that they can load while the input is still being computed.
  const auto add = [&](Operand operand) {
    nest.inputs.push_back(std::move(operand));
    return nest.inputs.size() - 1;
  };
  weights = add(std::move(filter));
  if (conv.sum.bias) bias = add({"bias", *conv.sum.bias, {channel}});
  if (conv.sum.scales) scales = add({"scales", *conv.sum.scales, {channel}});
  const Index input_channel{{{kGroup, depth}, {kDepth}}};
  input = add({"input",
               conv.input,
               {batch, window_index(rows, kRow, kTapRow),
                window_index(columns, kColumn, kTapColumn), input_channel}});
  nest.outputs = {{"output", conv.output, {batch, {{{kRow}}}, {{{kColumn}}}, channel}}};
  nest.scratch = {{"sums",
                   floats ? DataType::float32 : conv.sum.accumulator.type(),
                   {kBatch, kRow, kColumn, kGroup, kFilter},
                   true}};
}

}  // namespace tilesim
