#include "compiler/codegen/tile_instance.h"

namespace tilesim {
namespace {

Tile tile_of(ExpressionBody::Reference value, const LoopNest& nest, const ExpressionBody& body,
             const TileInstance& tile) {
  using enum ExpressionBody::Place;
  const auto [place, position, type] = value;
  if (place == input) return tile.inputs[position].as(type);
  if (place == output) return tile.outputs[position].as(type);
  if (place == number) {
    return tile.inputs[body.numbers].slice(0, static_cast<int64_t>(position), 1).as(type);
  }
  // With an axis for every loop, so that it broadcasts as the operands do.
  const LocalBuffer& buffer = nest.locals[position];
  Dims shape = Dims::filled(tile.size.size(), 1);
  for (const int64_t loop : buffer.loops) shape[loop] = tile.size[loop];
  return Tile::dense(Space::scratchpad, tile.locals[position].address, buffer.type, shape).as(type);
}

}  // namespace

void emit_tile(InstructionSelector& selector, const LoopNest& nest, const ExpressionBody& body,
               const TileInstance& tile) {
  const auto resolve = [&](ExpressionBody::Reference value) {
    return tile_of(value, nest, body, tile);
  };
  for (const ExpressionBody::Operation& operation : body.operations) {
    Primitive primitive = operation.primitive;
    if (operation.table) primitive.instruction.src2 = tile.inputs[*operation.table].address;
    std::vector<Tile> sources(operation.sources.size());
    std::ranges::transform(operation.sources, sources.begin(), resolve);
    selector.elementwise(std::move(primitive), resolve(operation.result), sources);
  }
  if (!body.reduction) return;
  Primitive primitive = body.reduction->primitive;
  primitive.instruction.start = tile.first;
  primitive.instruction.finish = tile.last;
  primitive.instruction.acc = tile.locals.back().address;
  selector.reduce(std::move(primitive), resolve(body.reduction->result),
                  resolve(body.reduction->sources[0]).broadcast(tile.size));
}

void emit_tile(InstructionSelector& selector, const LoopNest& /*nest*/, const CopyBody& /*body*/,
               const TileInstance& tile) {
  selector.transfer(tile.outputs[0].broadcast(tile.size), tile.inputs[0]);
}

}  // namespace tilesim
