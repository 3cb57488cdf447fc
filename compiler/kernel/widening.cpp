#include "compiler/kernel/widening.h"

#include "isa/timing/vector_cost.h"

namespace tilesim {
namespace {

using enum ConvolutionNest::Loop;

/// The loops that the weights follow, in the order of their axes.
Dims loops_of(const Operand& weights) {
  Dims loops;
  for (const Index& index : weights.indices) {
    for (const Index::Term& term : index.terms) loops.push_back(static_cast<int64_t>(term.loop));
  }
  return loops;
}

Dims picked(const Dims& values, const Dims& loops) {
  Dims part;
  for (const int64_t loop : loops) part.push_back(values[loop]);
  return part;
}

/// Applies the entry of `table` for each output channel and block to the weights, in place.
void apply(Emission& emission, Opcode opcode, const Convolution& conv, const Visit& visit,
           const Tile& weights, const Tile& table) {
  const int64_t block = conv.sum.widening.value().block;
  const int64_t start = visit.start[kDepth];
  const int64_t end = start + visit.size[kDepth];
  for (int64_t from = start; from < end; from = round_up(from + 1, block)) {
    const int64_t count = std::min(round_up(from + 1, block), end) - from;
    const Tile part =
        conv.depthwise ? weights : weights.slice(weights.rank() - 1, from - start, count);
    const Tile entries =
        table.slice(1, from / block, 1).permuted(conv.depthwise ? Dims{0} : Dims{0, 1, 1, 1});
    emission.elementwise(Instruction{.opcode = opcode}, part, {part, entries});
  }
}

}  // namespace

void run_convolution_nest(Emission& emission, const Convolution& conv, const ConvolutionNest& loops,
                          const std::function<void(const Visit&)>& body) {
  if (!conv.sum.widening) return run_nest(emission, loops.nest, body);
  const Widening& widening = *conv.sum.widening;
  const Settings& settings = emission.settings();
  Nest nest = loops.nest;
  const size_t scales = nest.inputs.size();
  const Index channel{{{kGroup, loops.filters}, {kFilter}}};
  nest.inputs.push_back({"weight_scales", widening.scales, {channel, {}}});
  if (widening.zeros) nest.inputs.push_back({"weight_zeros", *widening.zeros, {channel, {}}});
  const Dims own_loops = loops_of(nest.inputs[loops.weights]);
  nest.scratch.push_back({"widened", widening.type, own_loops});
  nest.compute = [&](const Dims& size) {
    const Dims shape = {picked(size, own_loops).product()};
    const Cycles pass = settings.vector.startup +
                        vector_cycles({.opcode = Opcode::vmul}, shape, widening.type, settings);
    return loops.nest.compute(size) + pass * (widening.zeros ? 3 : 2);
  };

  std::optional<Dims> widened_at;
  run_nest(emission, nest, [&](Visit visit) {
    const Tile codes = visit.inputs[loops.weights];
    const Tile weights =
        Tile::dense(Space::scratchpad, visit.scratch.back().address, widening.type, codes.shape);
    if (const Dims at = picked(visit.start, own_loops); std::exchange(widened_at, at) != at) {
      emission.elementwise({{.opcode = Opcode::vconvert}, ConvertBlock{widening.zero}}, weights,
                           {codes});
      if (widening.zeros)
        apply(emission, Opcode::vsub, conv, visit, weights, visit.inputs[scales + 1]);
      apply(emission, Opcode::vmul, conv, visit, weights, visit.inputs[scales]);
    }
    visit.inputs[loops.weights] = weights;
    body(visit);
  });
}

}  // namespace tilesim
