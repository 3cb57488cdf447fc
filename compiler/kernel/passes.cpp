#include "compiler/kernel/passes.h"

#include "isa/layout/axis_order.h"
#include "isa/timing/vector_cost.h"

namespace tilesim {
namespace {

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

/// The order in which the largest tile lies. But the axes that are reduced into the first keep
/// their own order, since a float sum depends on it.
Dims loop_order(std::span<const Tile> tiles, const Dims& shape) {
  const Dims order =
      storage_order(std::ranges::max_element(tiles, {}, &Tile::elements)->broadcast(shape));
  const Dims result = tiles[0].shape.widened(shape.size(), 1);
  size_t next = 0;
  Dims loops;
  for (const int64_t axis : order) {
    const bool reduced = result[axis] != shape[axis];
    while (reduced && result[next] == shape[next]) ++next;
    loops.push_back(reduced ? static_cast<int64_t>(next++) : axis);
  }
  return loops;
}

/// Whether the two have different axes innermost.
bool transposes(const Tile& output, const Tile& input) {
  std::array tiles = {output, input.broadcast(output.shape)};
  merge_axes(tiles);
  return storage_order(tiles[0]).back() != storage_order(tiles[1]).back();
}

}  // namespace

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

VectorPass::VectorPass(Emission& emission, const std::vector<Tile>& outputs,
                       std::vector<Tile> inputs, std::vector<Instruction> instructions)
    : emission_(emission), instructions_(std::move(instructions)) {
  std::vector<Tile> tiles = std::move(inputs);
  tiles.insert(tiles.begin(), outputs.begin(), outputs.end());
  const Dims shape = common_shape(tiles);
  const Dims order = loop_order(tiles, shape);
  for (Tile& tile : tiles) {
    tile = tile.broadcast(shape).permuted(order);
    widest_ = wider(widest_, tile.type);
  }
  emission.merge(tiles);

  const Settings& settings = emission.settings();
  nest_.extents = tiles[0].shape;
  nest_.skewed = true;
  nest_.granules = Dims{std::max(settings.vector.lanes, settings.scratchpad.alignment)}.widened(
      nest_.extents.size(), 1);
  for (const Tile& tile : std::span(tiles).first(outputs.size())) {
    nest_.outputs.push_back(operand_of("output", tile));
  }
  for (const Tile& tile : std::span(tiles).subspan(outputs.size())) {
    nest_.inputs.push_back(operand_of("input", tile));
  }
  Dims& kept = nest_.kept.emplace_back();
  for (const int64_t loop : plain_order(nest_.extents.size())) {
    (nest_.outputs[0].indices[loop].terms.empty() ? nest_.reduced : kept).push_back(loop);
  }
}

VectorPass::Loops VectorPass::loops_of(size_t input) const {
  Loops loops;
  for (size_t loop = 0; loop < nest_.extents.size(); ++loop) {
    loops[loop] = !nest_.inputs[input].indices[loop].terms.empty();
  }
  return loops;
}

size_t VectorPass::add_table(const Tile& table) {
  nest_.inputs.push_back({"table", table, std::vector<Index>(table.rank())});
  return nest_.inputs.size() - 1;
}

size_t VectorPass::add_scratch(DataType type, Loops loops) {
  Scratch& scratch = nest_.scratch.emplace_back(Scratch{"scratch", type});
  for (const int64_t loop : plain_order(nest_.extents.size())) {
    if (loops[loop]) scratch.loops.push_back(loop);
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
    Cycles cycles;
    for (const Instruction& instruction : instructions_) {
      cycles += settings.vector.startup + vector_cycles(instruction, size, widest_, settings);
    }
    if (nest_.reduced.empty() || nest_.kept[0].empty()) return cycles;
    // The results take steps too, at the width of partial ones if the reduction is cut.
    const DataType type = nest_.is_split(size) ? wider(widest_, DataType::int32) : widest_;
    return cycles + vector_cycles({.opcode = Opcode::vconvert}, in_order(size, nest_.kept[0]), type,
                                  settings);
  };
  run_nest(emission_, nest_, body);
}

void VectorPass::run_without_output(const std::function<void(const Visit&, const Tile&)>& body) {
  const Tile whole = std::exchange(nest_.outputs, {}).at(0).whole;
  run([&](const Visit& visit) {
    body(visit, {whole.space, whole.address + visit.start.dot(whole.strides), whole.type,
                 visit.size, whole.strides});
  });
}

void map(Emission& emission, const Primitive& primitive, const Tile& output,
         std::vector<Tile> inputs) {
  VectorPass(emission, {output}, std::move(inputs), {primitive.instruction})
      .run([&](const Visit& visit) {
        emission.elementwise(primitive, visit.outputs[0], visit.inputs);
      });
}

Primitive for_part(Primitive primitive, const Visit& visit, const Tile& partial_results) {
  primitive.instruction.start = visit.first;
  primitive.instruction.finish = visit.last;
  primitive.instruction.acc = partial_results.address;
  return primitive;
}

void reduce(Emission& emission, const Primitive& primitive, const Tile& output, const Tile& input) {
  VectorPass pass(emission, {output}, {input}, {primitive.instruction});
  const size_t partial = pass.add_partial_results(primitive.instruction.accumulator().type());
  pass.run([&](const Visit& visit) {
    emission.reduce(for_part(primitive, visit, visit.scratch[partial]), visit.outputs[0],
                    visit.inputs[0].broadcast(visit.size));
  });
}

void copy(Emission& emission, const Tile& output, const Tile& input) {
  if (output.elements() == 0) return;
  if (transposes(output, input)) {  // which a DMA engine would do with a burst for each element
    return VectorPass(emission, {output}, {input}).run([&](const Visit& visit) {
      emission.transfer(visit.outputs[0], visit.inputs[0]);
    });
  }
  if (output.space == Space::scratchpad || input.space == Space::scratchpad) {
    return emission.transfer(output, input);
  }
  VectorPass(emission, {output}, {input})
      .run_without_output(
          [&](const Visit& visit, const Tile& part) { emission.transfer(part, visit.inputs[0]); });
}

void fill(Emission& emission, const Tile& output, int64_t value) {
  map(emission, Instruction{.opcode = Opcode::vfill, .value = value}, output, {});
}

}  // namespace tilesim
