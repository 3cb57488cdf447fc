#include "compiler/graph/shapes.h"
#include "isa/layout/tile.h"
#include "isa/types/elements.h"
#include "sim/verify/diagnose/imitations.h"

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
void reduce_rows(Step& step, bool moves = true) {
  require(step.is({"SUM", "MEAN", "REDUCE_MAX", "REDUCE_MIN"}));
  Operand& x = step.input();
  Operand& axes = step.input(1);
  require(x.type.bytes() > 0 && x.type.quantization.scales.size() <= 1 &&
          step.output().quantization.scales.size() <= 1);
  const ReducedShape shape(x.type.shape, decode_integers(axes.type.element, axes.data));
  Dims kept;
  Dims reduced;
  for (size_t axis = 0; axis < x.type.shape.size(); ++axis) {
    (shape.with_ones[axis] == 1 ? reduced : kept).push_back(static_cast<int64_t>(axis));
  }
  if (moves) permute(x, kept.followed_by(reduced));
  x.type.shape = {shape.without.product(), shape.count};
  axes = {{DataType::int32, {1}}, encoded(DataType::int32, {1}), true};
  step.output().shape = {shape.without.product()};
  step.attributes.keep_dims = false;
}

}  // namespace

Imitation starting_at(Zero zero) {
  return altered([=](Step& step) {
    require(step.is({"REDUCE_MAX", "REDUCE_MIN", "MAX_POOL_2D"}));
    auto& [type, data, constant] = step.input();
    const Bytes start = zero_of(type, zero);
    const Real limit = stored_values({type.element, {}, start})[0];
    const std::vector<Real> values = stored_values({type.element, type.shape, data});
    for (size_t i = 0; i < values.size(); ++i) {
      const bool loses = step.op == "REDUCE_MIN" ? values[i] > limit : values[i] < limit;
      if (loses) std::ranges::copy(start, &data[i * start.size()]);
    }
  });
}

Imitation border_of(Zero zero) {
  return altered([=](Step& step) {
    const bool pools = step.is({"MAX_POOL_2D", "AVERAGE_POOL_2D"});
    require(pools || (zero == Zero::code && step.is({"CONV_2D", "DEPTHWISE_CONV_2D"})));
    Operand& image = step.input();
    Attributes& attributes = step.attributes;
    require(image.type.shape.size() == 4 && image.type.bytes() > 0);
    for (const size_t i : {0, 1}) {
      const size_t axis = i + (attributes.channels_first ? 2 : 1);
      const int64_t taps = pools ? attributes.window.at(i) : step.input(1).type.shape[axis];
      const Slide slide = slide_of(image.type.shape[axis], taps, attributes, i);
      const int64_t after = slide.position(slide.output - 1, taps - 1) + 1 - slide.input;
      require(slide.pad >= 0);
      extend(image, axis, slide.pad, std::max<int64_t>(after, 0), zero_of(image.type, zero));
    }
    attributes.same_padding = attributes.ceil_mode = false;
    attributes.pad_before = attributes.pad_after = {};
  });
}

Imitation reducing_padding(uint8_t fill) {
  return altered([=](Step& step) {
    reduce_rows(step);
    const TensorType& type = step.input().type;
    const int64_t line = ceil_div(step.machine.scratchpad.alignment, size_of(type.element));
    require(type.shape[1] % line != 0);
    extend(step.input(), 1, 0, line - type.shape[1] % line, {fill});
  });
}

Imitation in_blocks(int64_t size, std::initializer_list<std::string_view> ops,
                    std::string_view outer) {
  return [=, ops = std::vector(ops)](Step step) {
    require(std::ranges::count(ops, step.op) > 0);
    reduce_rows(step);
    const Operand whole = step.input();
    const int64_t terms = whole.type.shape[1];
    constexpr int64_t kMostBlocks = 256;  // each takes a compilation
    require(terms > size && terms <= size * kMostBlocks);

    Operand partial{step.output()};
    partial.type.shape = {ceil_div(terms, size), whole.type.shape[0]};
    Results last;
    for (int64_t first = 0; first < terms; first += size) {
      const Tile block = tile_of(whole.type).slice(1, first, std::min(size, terms - first));
      step.input().type.shape = block.shape;
      step.input().data = gather(block, whole.data);
      last = step.run();
      partial.data.insert(partial.data.end(), last[0].begin(), last[0].end());
    }
    if (outer.empty()) return last;
    permute(partial, {1, 0});
    step.input() = std::move(partial);
    step.op = outer;
    return step.run();
  };
}

void reduce_neighbours(Step& step) { reduce_rows(step, /*moves=*/false); }

void skip_nan(Step& step) {
  const bool least = step.is({"REDUCE_MIN", "MINIMUM"});
  require(least || step.is({"REDUCE_MAX", "MAXIMUM", "MAX_POOL_2D"}));
  for (std::optional<Operand>& operand : step.inputs) {
    if (!operand || !is_float(operand->type.element)) continue;
    std::vector<float> values = decode_floats(operand->type.element, operand->data);
    std::ranges::replace_if(
        values, [](float value) { return std::isnan(value); }, least ? INFINITY : -INFINITY);
    encode_floats(operand->type.element, values, operand->data);
  }
}

}  // namespace tilesim::diagnosis
