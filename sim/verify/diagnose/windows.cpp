#include "compiler/graph/shapes.h"
#include "isa/layout/tile.h"
#include "isa/types/elements.h"
#include "sim/verify/diagnose/fault_models.h"

namespace tilesim::diagnosis {
namespace {

Tile tile_of(const TensorType& type) {
  return Tile::dense(Space::memory, Address(0), type.element, type.shape);
}

/// As one element of the type.
Bytes zero_of(const TensorType& type, Zero zero) {
  if (zero == Zero::code) return Bytes(size_of(type.element));
  require(type.quantization.scales.size() <= 1);
  if (!type.quantization.per_tensor()) return Bytes(size_of(type.element));
  return encoded(type.element, type.quantization.zero_points);
}

/// Adds positions on an axis, which hold `filler` over and over.
void extend(Operand& operand, size_t axis, int64_t before, int64_t after, const Bytes& filler) {
  const int64_t size = operand.type.shape[axis];
  operand.type.shape[axis] += before + after;
  Bytes extended(operand.type.bytes());
  for (size_t i = 0; i < extended.size(); ++i) extended[i] = filler[i % filler.size()];
  scatter(tile_of(operand.type).slice(axis, before, size), operand.data, extended);
  operand.data = std::move(extended);
}

/// Makes a reduction one over the rows of a matrix. Unless it `moves` the data there, the rows are
/// whatever lies side by side.
void reduce_rows(IsolatedNode& node, bool moves = true) {
  require(node.is({OpKind::sum, OpKind::mean, OpKind::reduce_max, OpKind::reduce_min}));
  Operand& x = node.input();
  Operand& axes = node.input(1);
  require(x.type.bytes() > 0 && x.type.quantization.scales.size() <= 1 &&
          node.output().quantization.scales.size() <= 1);
  const ReducedShape shape(x.type.shape, decode_integers(axes.type.element, axes.data));
  Dims kept;
  Dims reduced;
  for (size_t axis = 0; axis < x.type.shape.size(); ++axis) {
    (shape.with_ones[axis] == 1 ? reduced : kept).push_back(static_cast<int64_t>(axis));
  }
  if (moves) permute(x, kept.followed_by(reduced));
  x.type.shape = {shape.without.product(), shape.count};
  axes = {{DataType::int32, {1}}, encoded(DataType::int32, {1}), true};
  node.output().shape = {shape.without.product()};
  node.attributes = ReduceAttributes{.keep_dims = false};
}

}  // namespace

FaultModel starting_at(Zero zero) {
  return altered([=](IsolatedNode& node) {
    require(node.is({OpKind::reduce_max, OpKind::reduce_min, OpKind::max_pool_2d}));
    auto& [type, data, constant] = node.input();
    const Bytes start = zero_of(type, zero);
    const Real limit = stored_values({type.element, {}, start})[0];
    const std::vector<Real> values = stored_values({type.element, type.shape, data});
    for (size_t i = 0; i < values.size(); ++i) {
      const bool loses = node.kind == OpKind::reduce_min ? values[i] > limit : values[i] < limit;
      if (loses) std::ranges::copy(start, &data[i * start.size()]);
    }
  });
}

FaultModel border_of(Zero zero) {
  return altered([=](IsolatedNode& node) {
    const bool pools = node.is({OpKind::max_pool_2d, OpKind::average_pool_2d});
    require(pools || (zero == Zero::code && node.is({OpKind::conv_2d, OpKind::depthwise_conv_2d})));
    Operand& image = node.input();
    Sliding& sliding = sliding_of(node.attributes);
    require(image.type.shape.size() == 4 && image.type.bytes() > 0);
    for (const size_t i : {0, 1}) {
      const size_t axis = i + (sliding.channels_first ? 2 : 1);
      const int64_t taps = pools ? std::get<PoolAttributes>(node.attributes).window.at(i)
                                 : node.input(1).type.shape[axis];
      const Slide slide = slide_of(image.type.shape[axis], taps, sliding, i);
      const int64_t after = slide.position(slide.output - 1, taps - 1) + 1 - slide.input;
      require(slide.pad >= 0);
      extend(image, axis, slide.pad, std::max<int64_t>(after, 0), zero_of(image.type, zero));
    }
    sliding.same_padding = sliding.ceil_mode = false;
    sliding.pad_before = sliding.pad_after = {};
  });
}

FaultModel reducing_padding(uint8_t fill) {
  return altered([=](IsolatedNode& node) {
    reduce_rows(node);
    const TensorType& type = node.input().type;
    const int64_t line = ceil_div(node.machine.scratchpad.alignment, size_of(type.element));
    require(type.shape[1] % line != 0);
    extend(node.input(), 1, 0, line - type.shape[1] % line, {fill});
  });
}

FaultModel in_blocks(int64_t size, std::initializer_list<OpKind> kinds,
                     std::optional<OpKind> outer) {
  return [=, kinds = std::vector(kinds)](IsolatedNode node) {
    require(std::ranges::count(kinds, node.kind) > 0);
    reduce_rows(node);
    const Operand whole = node.input();
    const int64_t terms = whole.type.shape[1];
    constexpr int64_t kMostBlocks = 256;  // each takes a compilation
    require(terms > size && terms <= size * kMostBlocks);

    Operand partial{node.output()};
    partial.type.shape = {ceil_div(terms, size), whole.type.shape[0]};
    Results last;
    for (int64_t first = 0; first < terms; first += size) {
      const Tile block = tile_of(whole.type).slice(1, first, std::min(size, terms - first));
      node.input().type.shape = block.shape;
      node.input().data = gather(block, whole.data);
      last = node.run();
      partial.data.insert(partial.data.end(), last[0].begin(), last[0].end());
    }
    if (!outer) return last;
    permute(partial, {1, 0});
    node.input() = std::move(partial);
    node.kind = *outer;
    return node.run();
  };
}

void reduce_neighbours(IsolatedNode& node) { reduce_rows(node, /*moves=*/false); }

void skip_nan(IsolatedNode& node) {
  const bool least = node.is({OpKind::reduce_min, OpKind::minimum});
  require(least || node.is({OpKind::reduce_max, OpKind::maximum, OpKind::max_pool_2d}));
  for (std::optional<Operand>& operand : node.inputs) {
    if (!operand || !is_float(operand->type.element)) continue;
    std::vector<float> values = decode_floats(operand->type.element, operand->data);
    std::ranges::replace_if(
        values, [](float value) { return std::isnan(value); }, least ? INFINITY : -INFINITY);
    encode_floats(operand->type.element, values, operand->data);
  }
}

}  // namespace tilesim::diagnosis
