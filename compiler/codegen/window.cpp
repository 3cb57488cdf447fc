#include <bit>

#include "compiler/codegen/tile_instance.h"

namespace tilesim {
namespace {

/// Neighbouring outputs of a tile whose windows have the same taps.
struct Band {
  int64_t first_output;
  int64_t outputs;
  WindowBody::Taps taps;
};

std::vector<Band> bands_of(const WindowBody& body, const TileInstance& tile,
                           WindowBody::Loop loop) {
  std::vector<Band> bands;
  for (int64_t out = tile.start[loop]; out < tile.start[loop] + tile.size[loop]; ++out) {
    const WindowBody::Taps taps = body.taps_of(loop - WindowBody::kRow, out);
    if (bands.empty() || bands.back().taps != taps) bands.push_back({out, 0, taps});
    ++bands.back().outputs;
  }
  return bands;
}

/// A band of rows by a band of columns, with one tile's share of their taps. Its members have an
/// axis for every loop.
struct Region {
  Tile windows;
  Tile output;
  Tile partial;  // dense, and kept from one share of the taps to the next
  Pair first_tap{};
  int64_t counted = 1;
  bool starts = true;
  bool finishes = true;
};

Region region_of(const WindowBody& body, const TileInstance& tile, const std::array<Band, 2>& bands,
                 Address partial) {
  Region region{tile.inputs[0], tile.outputs[0]};
  Tile& windows = region.windows;
  for (const auto& [loop, tap_loop] : {std::pair{WindowBody::kRow, WindowBody::kTapRow},
                                       {WindowBody::kColumn, WindowBody::kTapColumn}}) {
    const Slide& slide = body.window.at(loop - WindowBody::kRow);
    const auto& [first_output, outputs, taps] = bands.at(loop - WindowBody::kRow);
    const int64_t first = std::max(taps.first, tile.start[tap_loop]);
    const int64_t end = std::min(taps.end, tile.start[tap_loop] + tile.size[tap_loop]);
    region.first_tap.at(loop - WindowBody::kRow) = first;
    region.counted *= taps.counted;
    region.starts &= first == taps.first;
    region.finishes &= end == taps.end;

    region.output = region.output.slice(loop, first_output - tile.start[loop], outputs);
    region.output.shape.push_back(1);
    region.output.strides.push_back(0);
    windows.shape.push_back(std::max<int64_t>(end - first, 0));
    windows.strides.push_back(windows.strides[loop] * slide.dilation);
    windows = windows.slice(
        loop, slide.position(first_output, first) - tile.window_origin(slide, loop, tap_loop),
        outputs, slide.step);
  }
  region.partial =
      Tile::dense(Space::scratchpad, partial, tile.locals[0].type, region.output.shape);
  return region;
}

void reduce_region(InstructionSelector& selector, Primitive primitive, const Tile& dst,
                   const Region& region) {
  if (primitive.instruction.opcode == Opcode::vmean) {
    primitive.block.value().set("divisor", region.counted);
  }
  primitive.instruction.acc = region.partial.address;
  primitive.instruction.start = region.starts;
  primitive.instruction.finish = region.finishes;
  selector.reduce(std::move(primitive), dst, region.windows);
}

void average_region(InstructionSelector& selector, const WindowBody& body, const TileInstance& tile,
                    const Region& region) {
  reduce_region(selector, body.reduction, region.partial, region);
  if (!region.finishes) return;
  const Tile& divisor = tile.locals[1];
  const auto bits = std::bit_cast<int32_t>(static_cast<float>(region.counted));
  selector.elementwise(Instruction{.opcode = Opcode::vfill, .value = bits}, divisor);
  selector.elementwise(Instruction{.opcode = Opcode::vdiv}, region.output,
                       {region.partial, divisor});
}

void locate_in_region(InstructionSelector& selector, const WindowBody& body,
                      const TileInstance& tile, const Region& region) {
  const Dims pitch(body.pitch);
  const Tile& best = region.partial;
  const Tile& place = tile.locals[2];
  const Tile better =
      Tile::dense(Space::scratchpad, tile.locals[1].address, DataType::boolean, best.shape);
  for_each_index(
      region.windows.shape.part(WindowBody::kTapRow, WindowBody::kTapColumn + 1),
      [&](const Dims& tap) {
        const Tile values = region.windows.slice(WindowBody::kTapRow, tap[0], 1)
                                .slice(WindowBody::kTapColumn, tap[1], 1);
        const Instruction fill{.opcode = Opcode::vfill,
                               .value = Dims(region.first_tap).dot(pitch) + tap.dot(pitch)};
        if (region.starts && tap == Dims{0, 0}) {
          selector.transfer(best, values);
          return selector.elementwise(fill, region.output);
        }
        const Instruction select{.opcode = Opcode::vselect};
        selector.elementwise(Instruction{.opcode = Opcode::vcompare, .test = Comparison::gt},
                             better, {values, best});
        selector.elementwise(select, best, {values, best, better});
        selector.elementwise(fill, place);
        selector.elementwise(select, region.output, {place, region.output, better});
      });
}

void emit_region(InstructionSelector& selector, const WindowBody& body, const TileInstance& tile,
                 const Region& region) {
  switch (body.kind) {
    case WindowBody::Kind::reduce:
      return reduce_region(selector, body.reduction, region.output, region);
    case WindowBody::Kind::average: return average_region(selector, body, tile, region);
    case WindowBody::Kind::argmax: return locate_in_region(selector, body, tile, region);
  }
}

}  // namespace

void emit_tile(InstructionSelector& selector, const LoopNest& /*nest*/, const WindowBody& body,
               const TileInstance& tile) {
  Address partial = tile.locals[0].address;
  const std::vector<Band> column_bands = bands_of(body, tile, WindowBody::kColumn);
  for (const Band& row : bands_of(body, tile, WindowBody::kRow)) {
    for (const Band& column : column_bands) {
      const Region region = region_of(body, tile, {row, column}, partial);
      partial += region.partial.bytes();
      const bool only_padding =
          row.taps.first == row.taps.end || column.taps.first == column.taps.end;
      if (only_padding && tile.last) {
        selector.elementwise(Instruction{.opcode = Opcode::vfill, .value = body.zero},
                             region.output);
      }
      if (region.windows.elements() > 0) emit_region(selector, body, tile, region);
    }
  }
}

void extend_signature(TileSignature& signature, const WindowBody& body, const TileInstance& tile) {
  for (const auto& [loop, tap_loop] : {std::pair{WindowBody::kRow, WindowBody::kTapRow},
                                       {WindowBody::kColumn, WindowBody::kTapColumn}}) {
    const int64_t start = tile.start[tap_loop];
    // Beyond the tile's own taps, it does not matter how far a window reaches.
    const auto relative = [&, size = tile.size[tap_loop]](int64_t tap) {
      return std::clamp<int64_t>(tap - start, -1, size + 1);
    };
    for (const auto& [first_output, outputs, taps] : bands_of(body, tile, loop)) {
      signature.form.insert(signature.form.end(),
                            {outputs, relative(taps.first), relative(taps.end), taps.counted,
                             taps.first == taps.end});
    }
    if (body.kind == WindowBody::Kind::argmax) signature.form.push_back(start);
  }
}

}  // namespace tilesim
