#include "compiler/lowering/pooling.h"

#include "isa/instructions/vector_cost.h"

namespace tilesim {
namespace {

enum Loop : uint8_t { kBatch, kRow, kColumn, kChannel, kTapRow, kTapColumn };

/// Neighbouring outputs of a tile whose windows have the same taps inside the image.
struct Band {
  int64_t first_output;
  int64_t outputs;
  int64_t first_tap;
  int64_t end_tap;
};

std::vector<Band> bands_of(const Slide& slide, int64_t start, int64_t size) {
  std::vector<Band> bands;
  for (int64_t out = start; out < start + size; ++out) {
    const int64_t corner = slide.position(out, 0);
    const int64_t first = std::max<int64_t>(ceil_div(-corner, slide.dilation), 0);
    const int64_t end = std::min(ceil_div(slide.input - corner, slide.dilation), slide.taps);
    if (bands.empty() || bands.back().first_tap != first || bands.back().end_tap != end) {
      bands.push_back({out, 0, first, end});
    }
    ++bands.back().outputs;
  }
  return bands;
}

/// Reduces the visit's share of the taps for one band of rows and one of columns.
void emit_region(Emission& emission, const Visit& visit, const Window& window,
                 const std::array<Band, 2>& bands, Primitive primitive) {
  Tile dst = visit.outputs[0];
  Tile src = visit.inputs[0];
  for (const auto& [loop, taps] : {std::pair{kRow, kTapRow}, {kColumn, kTapColumn}}) {
    const Slide& slide = window.at(loop - kRow);
    const Band& band = bands.at(loop - kRow);
    const int64_t first = std::max(band.first_tap, visit.start[taps]);
    const int64_t end = std::min(band.end_tap, visit.start[taps] + visit.size[taps]);
    if (first >= end) return;
    primitive.instruction.start &= first == band.first_tap;
    primitive.instruction.finish &= end == band.end_tap;

    dst = dst.slice(loop, band.first_output - visit.start[loop], band.outputs);
    dst.shape.push_back(1);
    dst.strides.push_back(0);
    src.shape.push_back(end - first);
    src.strides.push_back(src.strides[loop] * slide.dilation);
    src = src.slice(
        loop, slide.position(band.first_output, first) - window_origin(slide, visit, loop, taps),
        band.outputs, slide.step);
  }
  emission.reduce(std::move(primitive), dst, src);
}

}  // namespace

void pool(Emission& emission, const Tile& output, const Tile& input, const Window& window,
          const std::function<Primitive(int64_t taps)>& reduction) {
  const Settings& settings = emission.settings();
  const Index batch{{{kBatch}}};
  const Index channel{{{kChannel}}};
  const DataType partial_type = reduction(1).instruction.accumulator().type();
  const Nest nest{
      .extents = output.shape.followed_by({window[0].taps, window[1].taps}),
      .granules = {1, 1, 1, std::max(settings.vector.lanes, settings.scratchpad.alignment), 1, 1},
      .kept = {{kBatch, kRow, kColumn}, {kChannel}},
      .reduced = {kTapRow, kTapColumn},
      .inputs = {{"input",
                  input,
                  {batch, window_index(window[0], kRow, kTapRow),
                   window_index(window[1], kColumn, kTapColumn), channel}}},
      .outputs = {{"output", output, {batch, {{{kRow}}}, {{{kColumn}}}, channel}}},
      .scratch = {{"partial", partial_type, {kBatch, kRow, kColumn, kChannel}, true}},
      .compute =
          [&](const Dims& size) {
            return settings.vector.startup +
                   vector_cycles(size.part(0, kTapRow), input.type, settings) *
                       (size[kTapRow] * size[kTapColumn] + 1);
          },
      .most_positions = kMostElements};

  run_nest(emission, nest, [&](const Visit& visit) {
    Address partial = visit.scratch[0].address;
    for (const Band& rows : bands_of(window[0], visit.start[kRow], visit.size[kRow])) {
      for (const Band& columns : bands_of(window[1], visit.start[kColumn], visit.size[kColumn])) {
        Primitive primitive =
            reduction((rows.end_tap - rows.first_tap) * (columns.end_tap - columns.first_tap));
        primitive.instruction.acc = partial;
        emit_region(emission, visit, window, {rows, columns}, primitive);
        partial += visit.size[kBatch] * rows.outputs * columns.outputs * visit.size[kChannel] *
                   size_of(partial_type);
      }
    }
  });
}

}  // namespace tilesim
