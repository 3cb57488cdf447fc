// Moves that rearrange axes, join tensors or follow indices.

#include "sim/verify/reference/recoding.h"

namespace tilesim::reference {
namespace {

/// From a function of the index in the output that gives the index in the first input.
template <class Function>
void rearranged(const Evaluation& op, Function source_of) {
  const Recoding x(op, op.input(0));
  size_t to = 0;
  for_each_index(op.output.shape, [&](const Dims& at) {
    op.put(to, x.moved(position_of(source_of(at), op.input(0).type.shape), to));
    ++to;
  });
}

/// For each element of a batch of blocks, its position in the image. The batch counts the places
/// within a block, and then the images.
Positions unbatched(const Evaluation& op, const Dims& batched, const Dims& image) {
  const Positions sides = op.input(1).integers();
  const Positions margins = op.input(2).integers();
  Positions positions;
  for_each_index(batched, [&](Dims at) {
    int64_t place = at[0] / image[0];
    at[0] %= image[0];
    bool inside = true;
    for (size_t axis = sides.size(); axis-- > 0; place /= sides[axis]) {
      int64_t& index = at[axis + 1];
      index = index * sides[axis] + place % sides[axis] - margins[2 * axis];
      inside = inside && index >= 0 && index < image[axis + 1];
    }
    positions.push_back(inside ? position_of(at, image) : kOutside);
  });
  return positions;
}

/// TFLite's uint8 concatenation works out q g - z g in float32, with g = sx (1 / sy).
Expected rescaled_byte(const Evaluation& op, const Operand& x, size_t i) {
  const Float gain = Float{x.scale()} * (Float{1} / Float{op.output.quantization.scale()});
  const Float steps = Float{x.stored[i]} * gain - Float{zero_at(x.type, 0)} * gain;
  return op.from_steps(rounded(steps.range(), op.rounding(Rounding::away)));
}

/// A run faults at an index that is out of range, so only values from elsewhere can have one.
int64_t checked_index(Real index, int64_t size) {
  if (index < -size || index >= size) {
    throw InputError("an index is {}; accepted: {} to {}", index, -size, size - 1);
  }
  return static_cast<int64_t>(index < 0 ? index + size : index);
}

}  // namespace

/// A run that is checked starts from the initial values.
void evaluate_read_variable(const Evaluation& op) {
  op.each([&](size_t i) { return Expected::exactly(op.input(0).stored[i]); });
}

void evaluate_assign_variable(const Evaluation& op) {
  op.each([&](size_t i) { return Expected::exactly(op.input(1).stored[i]); });
}

void evaluate_reshape(const Evaluation& op) {
  const Recoding x(op, op.input(0));
  op.each([&](size_t i) { return x.moved(i, i); });
}

void evaluate_expand_dims(const Evaluation& op) { evaluate_reshape(op); }
void evaluate_squeeze(const Evaluation& op) { evaluate_reshape(op); }

void evaluate_transpose(const Evaluation& op) {
  const Positions order = op.input(1).integers();
  rearranged(op, [&](const Dims& at) {
    Dims source = at;
    for (size_t axis = 0; axis < at.size(); ++axis) source[axis_in(at, order[axis])] = at[axis];
    return source;
  });
}

void evaluate_depth_to_space(const Evaluation& op) {
  const int64_t side = op.attributes<BlockAttributes>().block_size;
  rearranged(op, [&](const Dims& at) {
    const int64_t place = at[1] % side * side + at[2] % side;
    return Dims{at[0], at[1] / side, at[2] / side, place * op.output.shape[3] + at[3]};
  });
}

void evaluate_space_to_depth(const Evaluation& op) {
  const int64_t side = op.attributes<BlockAttributes>().block_size;
  const int64_t depth = op.input(0).type.shape[3];
  rearranged(op, [&](const Dims& at) {
    const int64_t place = at[3] / depth;
    return Dims{at[0], at[1] * side + place / side, at[2] * side + place % side, at[3] % depth};
  });
}

void evaluate_space_to_batch_nd(const Evaluation& op) {
  const Operand& x = op.input(0);
  const Positions sources = unbatched(op, op.output.shape, x.type.shape);
  op.each([&](size_t i) {
    return Expected::exactly(sources[i] == kOutside ? zero_at(op.output, i) : x.stored[sources[i]]);
  });
}

void evaluate_batch_to_space_nd(const Evaluation& op) {
  Positions sources(op.output.shape.product());
  for (int64_t from = 0;
       const int64_t to : unbatched(op, op.input(0).type.shape, op.output.shape)) {
    if (to != kOutside) sources[to] = from;
    ++from;
  }
  moved(op, sources);
}

/// For packing too: the inputs take turns, each with all that it has from the axis on.
void evaluate_concatenation(const Evaluation& op) {
  const Dims& shape = op.output.shape;
  const int64_t turns =
      shape.part(0, axis_in(shape, op.attributes<AxisAttributes>().axis)).product();
  if (shape.product() == 0) return;
  const size_t period = shape.product() / turns;
  size_t first = 0;
  for (size_t input = 0; input < op.input_count(); ++input) {
    const Operand& x = op.input(input);
    const Recoding recoding(op, x);
    const Quantization& target = op.output.quantization;
    const bool by_table =
        op.dialect.ignores_scales && x.type.element == DataType::uint8 &&
        x.type.quantization.per_tensor() && target.per_tensor() &&
        (x.scale() != target.scale() || zero_at(x.type, 0) != target.zero_point());
    const size_t length = x.stored.size() / turns;
    for (size_t from = 0; from < x.stored.size(); ++from) {
      const size_t to = from / length * period + first + from % length;
      op.put(to, by_table ? rescaled_byte(op, x, from) : recoding.moved(from, to));
    }
    first += length;
  }
}

void evaluate_pack(const Evaluation& op) { evaluate_concatenation(op); }

void evaluate_gather(const Evaluation& op) {
  const Dims& shape = op.input(0).type.shape;
  const Operand& indices = op.input(1);
  const size_t axis = axis_in(shape, op.attributes<GatherAttributes>().axis);
  const size_t batch = axis_in(indices.type.shape, op.attributes<GatherAttributes>().batch_axes);
  const size_t end = axis + indices.type.shape.size() - batch;  // of the output's axes that pick
  rearranged(op, [&](const Dims& at) {
    const Dims pick = at.part(0, batch).followed_by(at.part(axis, end));
    const Real index = indices.stored[position_of(pick, indices.type.shape)];
    return at.part(0, axis)
        .followed_by({checked_index(index, shape[axis])})
        .followed_by(at.part(end, at.size()));
  });
}

void evaluate_tensor_scatter(const Evaluation& op) {
  const size_t axis = op.attributes<ScatterAttributes>().axis;
  const Operand& past = op.input(0);
  const Operand& update = op.input(1);
  std::vector<Real> cache(op.output.shape.product());
  size_t from = 0;
  for_each_index(past.type.shape, [&](const Dims& at) {
    cache[position_of(at, op.output.shape)] = past.stored[from++];
  });
  from = 0;
  for_each_index(update.type.shape, [&](Dims at) {
    const Real index = op.input(2).stored[at[0] * update.type.shape[axis] + at[axis]];
    at[axis] = checked_index(index, op.output.shape[axis]);
    cache[position_of(at, op.output.shape)] = update.stored[from++];
  });
  op.each([&](size_t i) { return Expected::exactly(cache[i]); });
}

void evaluate_gather_nd(const Evaluation& op) {
  const Operand& indices = op.input(1);
  const Dims lists = indices.type.shape.part(0, indices.type.shape.size() - 1);
  const int64_t length = indices.type.shape.back();
  rearranged(op, [&](const Dims& at) {
    Dims source;
    for (const int64_t i : counting(length, position_of(at, lists) * length)) {
      source.push_back(checked_index(indices.stored[i], op.input(0).type.shape[source.size()]));
    }
    return source.followed_by(at.part(lists.size(), at.size()));
  });
}

}  // namespace tilesim::reference
