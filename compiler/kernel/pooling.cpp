#include "compiler/kernel/pooling.h"

#include <bit>

#include "compiler/kernel/tiling.h"
#include "isa/timing/vector_cost.h"

namespace tilesim {
namespace {

enum Loop : uint8_t { kBatch, kRow, kColumn, kChannel, kTapRow, kTapColumn };

/// The taps of a window that lie inside the image, along one axis, and how many count.
struct Taps {
  int64_t first;
  int64_t end;
  int64_t counted;

  friend bool operator==(Taps, Taps) = default;
};

/// Neighbouring outputs of a tile whose windows have the same taps.
struct Band {
  int64_t first_output;
  int64_t outputs;
  Taps taps;
};

Taps taps_of(const Pooling& pooling, size_t axis, int64_t out) {
  const Slide& slide = pooling.window.at(axis);
  const auto taps_before = [&](int64_t position) {
    return std::clamp<int64_t>(ceil_div(position - slide.position(out, 0), slide.dilation), 0,
                               slide.taps);
  };
  const int64_t first = taps_before(0);
  const int64_t end = taps_before(slide.input);
  if (pooling.padding_end) return {first, end, taps_before(pooling.padding_end->at(axis))};
  if (first < end) return {first, end, end - first};
  throw InputError("the window of output {} {} holds only padding; accepted: some of the input",
                   axis == 0 ? "row" : "column", out);
}

std::vector<Band> bands_of(const Pooling& pooling, const Visit& visit, Loop loop) {
  std::vector<Band> bands;
  for (int64_t out = visit.start[loop]; out < visit.start[loop] + visit.size[loop]; ++out) {
    const Taps taps = taps_of(pooling, loop - kRow, out);
    if (bands.empty() || bands.back().taps != taps) bands.push_back({out, 0, taps});
    ++bands.back().outputs;
  }
  return bands;
}

/// A band of rows by a band of columns, with one visit's share of their taps. Each tile has an axis
/// for every loop.
struct Region {
  Tile windows;
  Tile output;
  Tile partial;  // dense, and kept from one share of the taps to the next
  Pair first_tap{};
  int64_t counted = 1;
  bool starts = true;
  bool finishes = true;
};

Region region_of(const Pooling& pooling, const Visit& visit, const std::array<Band, 2>& bands,
                 Address partial) {
  Region region{visit.inputs[0], visit.outputs[0]};
  Tile& windows = region.windows;
  for (const auto& [loop, tap_loop] : {std::pair{kRow, kTapRow}, {kColumn, kTapColumn}}) {
    const Slide& slide = pooling.window.at(loop - kRow);
    const auto& [first_output, outputs, taps] = bands.at(loop - kRow);
    const int64_t first = std::max(taps.first, visit.start[tap_loop]);
    const int64_t end = std::min(taps.end, visit.start[tap_loop] + visit.size[tap_loop]);
    region.first_tap.at(loop - kRow) = first;
    region.counted *= taps.counted;
    region.starts &= first == taps.first;
    region.finishes &= end == taps.end;

    region.output = region.output.slice(loop, first_output - visit.start[loop], outputs);
    region.output.shape.push_back(1);
    region.output.strides.push_back(0);
    windows.shape.push_back(std::max<int64_t>(end - first, 0));
    windows.strides.push_back(windows.strides[loop] * slide.dilation);
    windows = windows.slice(
        loop, slide.position(first_output, first) - window_origin(slide, visit, loop, tap_loop),
        outputs, slide.step);
  }
  region.partial =
      Tile::dense(Space::scratchpad, partial, visit.scratch[0].type, region.output.shape);
  return region;
}

/// For a tile whose every tap takes `instructions` like `each`.
Cycles pooling_time(const Pooling& pooling, const Tile& input, const Instruction& each,
                    int64_t instructions, const Dims& size, const Settings& settings) {
  const auto time = [&](const Instruction& instruction, const Dims& shape) {
    return vector_cycles(instruction, shape, input.type, settings);
  };
  Dims shape = size.part(0, kTapRow);
  const Cycles results = time({.opcode = Opcode::vconvert}, shape);
  if (!settings.vector.line_buffers || instructions > 1) {
    return settings.vector.startup + results +
           time(each, shape) * (size[kTapRow] * size[kTapColumn] * instructions);
  }
  for (const auto& [loop, taps] : {std::pair{kRow, kTapRow}, {kColumn, kTapColumn}}) {
    const Slide& slide = pooling.window.at(loop - kRow);
    const int64_t span = span_of(window_index(slide, loop, taps), size);
    // What overlaps the tile before is still held, unless it has been loaded anew.
    const bool held = input.space == Space::scratchpad && slide.output > 1;
    shape[loop] = std::min(held ? std::min(span, size[loop] * slide.step) : span, slide.input);
  }
  return settings.vector.startup + std::max(time(each, shape), results);
}

/// The first scratch tile holds partial results.
void for_each_region(Emission& emission, const Pooling& pooling, std::vector<Scratch> scratch,
                     const Instruction& each, int64_t instructions,
                     const std::function<void(const Visit&, const Region&)>& body) {
  const Settings& settings = emission.settings();
  const auto& [rows, columns] = pooling.window;
  // Line buffers know bytes by their address, so rows that windows share must stay where they are.
  constexpr int64_t kBands = 16;
  const bool shares_rows = settings.vector.line_buffers && rows.output > 1 && rows.taps > rows.step;
  Tile input = pooling.input;
  const std::optional<Home> held =
      shares_rows ? emission.bring_on_chip(input, kBands) : std::nullopt;
  const Index batch{{{kBatch}}};
  const Index channel{{{kChannel}}};
  const Nest nest{
      .extents = pooling.output.shape.followed_by({rows.taps, columns.taps}),
      .granules = {1, 1, 1, std::max(settings.vector.lanes, settings.scratchpad.alignment), 1, 1},
      .kept = {{kBatch, kRow, kColumn}, {kChannel}},
      .reduced = {kTapRow, kTapColumn},
      .inputs = {{"input",
                  input,
                  {batch, window_index(rows, kRow, kTapRow),
                   window_index(columns, kColumn, kTapColumn), channel}}},
      .outputs = {{"output", pooling.output, {batch, {{{kRow}}}, {{{kColumn}}}, channel}}},
      .scratch = std::move(scratch),
      .compute =
          [&](const Dims& size) {
            return pooling_time(pooling, input, each, instructions, size, settings);
          },
      .most_positions = kMaxTileElements};

  run_nest(emission, nest, [&](const Visit& visit) {
    Address partial = visit.scratch[0].address;
    const std::vector<Band> column_bands = bands_of(pooling, visit, kColumn);
    for (const Band& row : bands_of(pooling, visit, kRow)) {
      for (const Band& column : column_bands) {
        const Region region = region_of(pooling, visit, {row, column}, partial);
        partial += region.partial.bytes();
        const bool only_padding =
            row.taps.first == row.taps.end || column.taps.first == column.taps.end;
        if (only_padding && visit.last) {
          emission.elementwise(Instruction{.opcode = Opcode::vfill, .value = pooling.zero},
                               region.output);
        }
        if (region.windows.elements() > 0) body(visit, region);
      }
    }
  });
}

Scratch for_each_output(std::string_view name, DataType type, bool only_if_split = false) {
  return {name, type, {kBatch, kRow, kColumn, kChannel}, only_if_split};
}

void reduce_region(Emission& emission, Primitive primitive, const Tile& dst, const Region& region) {
  primitive.instruction.acc = region.partial.address;
  primitive.instruction.start = region.starts;
  primitive.instruction.finish = region.finishes;
  emission.reduce(std::move(primitive), dst, region.windows);
}

}  // namespace

void pool(Emission& emission, const Pooling& pooling,
          const std::function<Primitive(int64_t taps)>& reduction) {
  const Instruction each = reduction(1).instruction;
  for_each_region(emission, pooling, {for_each_output("partial", each.accumulator().type(), true)},
                  each, 1, [&](const Visit& /*visit*/, const Region& region) {
                    reduce_region(emission, reduction(region.counted), region.output, region);
                  });
}

void average_floats(Emission& emission, const Pooling& pooling) {
  const auto average = [&](const Visit& visit, const Region& region) {
    reduce_region(emission, Instruction{.opcode = Opcode::vreduce}, region.partial, region);
    if (!region.finishes) return;
    const Tile& divisor = visit.scratch[1];
    const auto bits = std::bit_cast<int32_t>(static_cast<float>(region.counted));
    emission.elementwise(Instruction{.opcode = Opcode::vfill, .value = bits}, divisor);
    emission.elementwise(Instruction{.opcode = Opcode::vdiv}, region.output,
                         {region.partial, divisor});
  };
  for_each_region(emission, pooling,
                  {for_each_output("sums", DataType::float32), {"divisor", DataType::float32}},
                  {.opcode = Opcode::vreduce}, 1, average);
}

void locate_maxima(Emission& emission, const Pooling& pooling, Pair pitch) {
  const auto locate = [&](const Visit& visit, const Region& region) {
    const Tile& best = region.partial;
    const Tile& place = visit.scratch[2];
    const Tile better =
        Tile::dense(Space::scratchpad, visit.scratch[1].address, DataType::boolean, best.shape);
    for_each_index(region.windows.shape.part(kTapRow, kTapColumn + 1), [&](const Dims& tap) {
      const Tile values = region.windows.slice(kTapRow, tap[0], 1).slice(kTapColumn, tap[1], 1);
      const Instruction fill{
          .opcode = Opcode::vfill,
          .value = Dims(region.first_tap).dot(Dims(pitch)) + tap.dot(Dims(pitch))};
      if (region.starts && tap == Dims{0, 0}) {
        emission.transfer(best, values);
        return emission.elementwise(fill, region.output);
      }
      const Instruction select{.opcode = Opcode::vselect};
      emission.elementwise(Instruction{.opcode = Opcode::vcompare, .test = Comparison::gt}, better,
                           {values, best});
      emission.elementwise(select, best, {values, best, better});
      emission.elementwise(fill, place);
      emission.elementwise(select, region.output, {place, region.output, better});
    });
  };
  for_each_region(emission, pooling,
                  {for_each_output("best", pooling.input.type),
                   for_each_output("better", DataType::boolean),
                   {"place", DataType::int64}},
                  {.opcode = Opcode::vselect}, 3, locate);
}

}  // namespace tilesim
