#include "compiler/lowering/passes.h"

#include "isa/instructions/vector_cost.h"

namespace tilesim {
namespace {

/// An axis that was broadcast goes back to size 1, and follows no loop.
Operand operand_of(std::string_view name, const Tile& tile) {
  Operand operand{name, tile, std::vector<Index>(tile.rank())};
  for (size_t axis = 0; axis < tile.rank(); ++axis) {
    if (tile.strides[axis] == 0 && tile.shape[axis] > 1) {
      operand.whole.shape[axis] = 1;
    } else {
      operand.indices[axis].terms = {{axis}};
    }
  }
  return operand;
}

Dims common_shape(std::span<const Tile> tiles) {
  Dims shape;
  for (const Tile& tile : tiles) {
    shape = shape.widened(tile.rank(), 1);
    const Dims own = tile.shape.widened(shape.size(), 1);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (own[axis] != 1) shape[axis] = own[axis];
    }
  }
  return shape;
}

DataType wider(DataType a, DataType b) { return size_of(a) >= size_of(b) ? a : b; }

}  // namespace

VectorPass::VectorPass(Emission& emission, const Tile& output, std::vector<Tile> inputs,
                       int64_t instructions)
    : emission_(emission), instructions_(instructions), widest_(output.type) {
  std::vector<Tile> tiles = std::move(inputs);
  tiles.push_back(output);
  const Dims shape = common_shape(tiles);
  for (Tile& tile : tiles) {
    tile = tile.broadcast(shape);
    widest_ = wider(widest_, tile.type);
  }
  merge_axes(tiles);

  const Settings& settings = emission.settings();
  nest_.extents = tiles[0].shape;
  nest_.granules = Dims{std::max(settings.vector.lanes, settings.scratchpad.alignment)}.widened(
      nest_.extents.size(), 1);
  for (const Tile& tile : std::span(tiles).first(tiles.size() - 1)) {
    nest_.inputs.push_back(operand_of("input", tile));
  }
  const Operand& result = nest_.output.emplace(operand_of("output", tiles.back()));
  Dims& kept = nest_.kept.emplace_back();
  for (size_t loop = 0; loop < nest_.extents.size(); ++loop) {
    (result.indices[loop].terms.empty() ? nest_.reduced : kept)
        .push_back(static_cast<int64_t>(loop));
  }
}

size_t VectorPass::add_table(const Tile& table) {
  nest_.inputs.push_back({"table", table, std::vector<Index>(table.rank())});
  return nest_.inputs.size() - 1;
}

size_t VectorPass::add_scratch(DataType type) {
  Scratch& scratch = nest_.scratch.emplace_back(Scratch{"scratch", type});
  while (scratch.loops.size() < nest_.extents.size()) {
    scratch.loops.push_back(std::ssize(scratch.loops));
  }
  widest_ = wider(widest_, type);
  return nest_.scratch.size() - 1;
}

size_t VectorPass::add_partial_results(DataType type) {
  // A window of more than two axes takes several instructions even within one tile.
  nest_.scratch.push_back({"partial", type, nest_.kept[0], nest_.reduced.size() <= 2});
  return nest_.scratch.size() - 1;
}

void VectorPass::run(const std::function<void(const Visit&)>& body) {
  const Settings& settings = emission_.settings();
  nest_.compute = [&](const Dims& size) {
    return (settings.vector.startup + vector_cycles(size, widest_, settings)) * instructions_;
  };
  run_nest(emission_, nest_, body);
}

void VectorPass::run_without_output(const std::function<void(const Visit&, const Tile&)>& body) {
  const Tile whole = std::exchange(nest_.output, std::nullopt).value().whole;
  run([&](const Visit& visit) {
    body(visit, {whole.space, whole.address + visit.start.dot(whole.strides), whole.type,
                 visit.size, whole.strides});
  });
}

void map(Emission& emission, const Primitive& primitive, const Tile& output,
         std::vector<Tile> inputs) {
  VectorPass(emission, output, std::move(inputs)).run([&](const Visit& visit) {
    emission.elementwise(primitive, visit.output, visit.inputs);
  });
}

Primitive for_part(Primitive primitive, const Visit& visit, const Tile& partial_results) {
  primitive.instruction.start = visit.first;
  primitive.instruction.finish = visit.last;
  primitive.instruction.acc = partial_results.address;
  return primitive;
}

void reduce(Emission& emission, const Primitive& primitive, const Tile& output, const Tile& input) {
  VectorPass pass(emission, output, {input});
  const size_t partial = pass.add_partial_results(primitive.instruction.accumulator().type());
  pass.run([&](const Visit& visit) {
    emission.reduce(for_part(primitive, visit, visit.scratch[partial]), visit.output,
                    visit.inputs[0]);
  });
}

void copy(Emission& emission, const Tile& output, const Tile& input) {
  if (output.space == Space::scratchpad || input.space == Space::scratchpad) {
    return emission.transfer(output, input);
  }
  VectorPass(emission, output, {input})
      .run_without_output(
          [&](const Visit& visit, const Tile& part) { emission.transfer(part, visit.inputs[0]); });
}

QuantizationTiles quantization_tiles(Emission& emission, const TensorType& type) {
  const auto& [scales, zero_points, axis] = type.quantization;
  Dims shape = Dims::filled(type.shape.size(), 1);
  if (scales.size() > 1) shape[axis] = std::ssize(scales);
  QuantizationTiles tiles{emission.constant("scales", DataType::float32, shape, bytes_of(scales))};
  if (std::ranges::count(zero_points, zero_points[0]) == std::ssize(zero_points)) return tiles;
  const std::vector<int32_t> zeros(zero_points.begin(), zero_points.end());
  tiles.zero_points = emission.constant("zero_points", DataType::int32, shape, bytes_of(zeros));
  return tiles;
}

}  // namespace tilesim
