#include "compiler/kernel/pooling.h"

#include "isa/base/error.h"

namespace tilesim {
namespace {

void require_taps(const WindowBody& body, size_t axis) {
  for (int64_t output = 0; output < body.window.at(axis).output; ++output) {
    if (body.taps_of(axis, output).counted > 0) continue;
    throw InputError("the window of output {} {} holds only padding; accepted: some of the input",
                     axis == 0 ? "row" : "column", output);
  }
}

LocalBuffer for_each_output(std::string_view name, DataType type, bool only_if_split = false) {
  return {name,
          type,
          {WindowBody::kBatch, WindowBody::kRow, WindowBody::kColumn, WindowBody::kChannel},
          only_if_split};
}

/// Line buffers fill before a first result and empty after a last, which takes the less time the
/// fewer channels there are. So where bursts are that short anyway, each group of lanes is an
/// image.
bool split_into_planes(Pooling& pooling, const Settings& settings) {
  const int64_t lanes = std::max<int64_t>(settings.vector.lanes / size_of(pooling.input.type), 1);
  const int64_t channels = pooling.input.shape[3];
  if (pooling.input.shape[0] > 1 || channels % lanes != 0 ||
      settings.dma.burst_bytes > settings.vector.lanes)
    return false;
  for (BufferView* view : {&pooling.input, &pooling.output}) {
    view->shape = {channels / lanes, view->shape[1], view->shape[2], lanes};
    view->strides[0] = lanes * view->strides[3];
  }
  return true;
}

void add_window_kernel(KernelBuilder& builder, Pooling pooling, WindowBody body,
                       std::vector<LocalBuffer> locals) {
  body.window = pooling.window;
  body.padding_end = pooling.padding_end;
  body.zero = pooling.zero;
  if (!pooling.padding_end && pooling.output.elements() > 0) {
    require_taps(body, 1);
    require_taps(body, 0);
  }
  const auto& [rows, columns] = pooling.window;
  // Line buffers know bytes by their address, so rows that windows share must stay where they are.
  constexpr int64_t kBands = 16;
  const bool shares_rows =
      builder.settings().vector.line_buffers && rows.output > 1 && rows.taps > rows.step;
  const bool planar = shares_rows && split_into_planes(pooling, builder.settings());
  const AffineIndex batch{{{WindowBody::kBatch}}};
  const AffineIndex channel{{{WindowBody::kChannel}}};
  builder.add(
      {.extents = pooling.output.shape.followed_by({rows.taps, columns.taps}),
       .parallel = {{WindowBody::kBatch, WindowBody::kRow, WindowBody::kColumn},
                    {WindowBody::kChannel}},
       .reduction = {WindowBody::kTapRow, WindowBody::kTapColumn},
       .inputs = {{.name = "input",
                   .view = pooling.input,
                   .map = {batch, window_index(rows, WindowBody::kRow, WindowBody::kTapRow),
                           window_index(columns, WindowBody::kColumn, WindowBody::kTapColumn),
                           channel},
                   .one_row = planar,
                   .whole_in = shares_rows ? kBands : 0}},
       .outputs = {{"output",
                    pooling.output,
                    {batch, {{{WindowBody::kRow}}}, {{{WindowBody::kColumn}}}, channel}}},
       .locals = std::move(locals)},
      std::move(body));
}

}  // namespace

void pool(KernelBuilder& builder, const Pooling& pooling, const Primitive& reduction) {
  add_window_kernel(builder, pooling, {WindowBody::Kind::reduce, reduction},
                    {for_each_output("partial", reduction.instruction.accumulator().type(), true)});
}

void average_floats(KernelBuilder& builder, const Pooling& pooling) {
  add_window_kernel(builder, pooling,
                    {WindowBody::Kind::average, Instruction{.opcode = Opcode::vreduce}},
                    {for_each_output("sums", DataType::float32), {"divisor", DataType::float32}});
}

void locate_maxima(KernelBuilder& builder, const Pooling& pooling, Pair pitch) {
  add_window_kernel(builder, pooling,
                    {WindowBody::Kind::argmax, Instruction{.opcode = Opcode::vselect}, pitch},
                    {for_each_output("best", pooling.input.type),
                     for_each_output("better", DataType::boolean),
                     {"place", DataType::int64}});
}

}  // namespace tilesim
