// Moves that treat each axis by itself: slices, splits, repeats and padding.

#include "sim/verify/reference/recoding.h"

namespace tilesim::reference {
namespace {

/// From a function that lists the indices that each axis takes.
template <class Function>
Positions by_axis(const Dims& shape, Function indices_of) {
  std::vector<Positions> indices(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) indices[axis] = indices_of(axis);
  return crossed(shape, indices);
}

bool has(int32_t mask, size_t i) { return ((mask >> i) & 1) != 0; }

/// What entry `i` of a strided slice takes of an axis.
Positions taken(const Evaluation& op, size_t i, int64_t size) {
  const Real step = op.input(3).stored[i];
  const Real before = step > 0 ? 0 : -1;
  const auto bound = [&](size_t input, bool ignored, Real otherwise) {
    const Real given = ignored ? otherwise : op.input(input).stored[i];
    return std::clamp(given < 0 ? given + size : given, before, before + size);
  };
  const auto& masks = op.attributes<SliceMasks>();
  const Real begin = bound(1, has(masks.begin, i), -step * kRealInfinity);
  const Real end = bound(2, has(masks.end, i), step * kRealInfinity);
  if (has(masks.shrink, i)) return {static_cast<int64_t>(begin)};
  Positions positions;
  while ((end - begin) / step > positions.size()) {
    positions.push_back(static_cast<int64_t>(begin + step * positions.size()));
  }
  return positions;
}

/// Only TFLite has splits, so the codes stay as they are.
void parts(const Evaluation& op, const Operand& x, int64_t named_axis, const Positions& lengths) {
  const Dims& shape = x.type.shape;
  const size_t cut = axis_in(shape, named_axis);
  int64_t first = 0;
  for (size_t output = 0; output < lengths.size(); ++output) {
    const int64_t length = lengths[output];
    const Positions sources = by_axis(shape, [&](size_t axis) {
      return axis == cut ? counting(length, first) : counting(shape[axis]);
    });
    for (size_t i = 0; i < sources.size(); ++i)
      op.put(i, Expected::exactly(x.stored[sources[i]]), output);
    first += length;
  }
}

void equal_parts(const Evaluation& op, const Operand& x, int64_t axis) {
  const auto count = static_cast<int64_t>(op.output_count());
  parts(op, x, axis, Positions(count, x.type.shape[axis_in(x.type.shape, axis)] / count));
}

/// The one of `size` elements that stands at `index`, which may be beyond either end.
int64_t continued(int64_t index, int64_t size, PadMode mode) {
  if (index >= 0 && index < size) return index;
  if (mode == PadMode::constant) return kOutside;
  if (mode == PadMode::edge || size == 1) return index < 0 ? 0 : size - 1;
  const int64_t period = mode == PadMode::wrap      ? size
                         : mode == PadMode::reflect ? 2 * size - 2
                                                    : 2 * size;
  const int64_t phase = (index % period + period) % period;
  return phase < size ? phase : period - phase - (mode == PadMode::symmetric ? 1 : 0);
}

/// A constant is quantized when compiling, to the nearest code whatever the settings are.
Expected padding_value(const Evaluation& op) {
  if (!op.has_input(2)) return Expected::exactly(zero_at(op.output, 0));
  const Operand& value = op.input(2);
  const Recoding recoding(op, value);
  if (recoding.keeps_codes() || !value.constant || is_float(op.output.element)) {
    return recoding.moved(0, 0);
  }
  const Float steps = value.real(0) / Float{op.output.quantization.scale()};
  return op.from_steps(rounded(steps.range(), Rounding::even));
}

}  // namespace

void evaluate_strided_slice(const Evaluation& op) {
  const Dims& shape = op.input(0).type.shape;
  const auto& masks = op.attributes<SliceMasks>();

  // The entry for each axis. Those after an ellipsis count from the last axis.
  std::vector<std::optional<size_t>> entries;
  std::optional<size_t> gap;
  for (size_t i = 0; i < op.input(1).stored.size(); ++i) {
    if (has(masks.ellipsis, i)) gap = entries.size();
    if (!has(masks.ellipsis | masks.new_axis, i)) entries.emplace_back(i);
  }
  entries.insert(entries.begin() + gap.value_or(entries.size()), shape.size() - entries.size(),
                 std::nullopt);
  moved(op, by_axis(shape, [&](size_t axis) {
          return entries[axis] ? taken(op, *entries[axis], shape[axis]) : counting(shape[axis]);
        }));
}

void evaluate_slice(const Evaluation& op) {
  const Positions begins = op.input(1).integers();
  const auto indices = [&](size_t axis) { return counting(op.output.shape[axis], begins[axis]); };
  moved(op, by_axis(op.input(0).type.shape, indices));
}

void evaluate_split(const Evaluation& op) {
  equal_parts(op, op.input(1), op.input(0).integers().at(0));
}

void evaluate_unpack(const Evaluation& op) {
  equal_parts(op, op.input(0), op.attributes<AxisAttributes>().axis);
}

void evaluate_split_v(const Evaluation& op) {
  const Dims& shape = op.input(0).type.shape;
  const int64_t axis = op.input(2).integers().at(0);
  Positions lengths = op.input(1).integers();
  int64_t rest = shape[axis_in(shape, axis)];
  for (const int64_t length : lengths) rest -= std::max<int64_t>(length, 0);
  std::ranges::replace(lengths, -1, rest);
  parts(op, op.input(0), axis, lengths);
}

void evaluate_reverse_v2(const Evaluation& op) {
  const Dims& shape = op.output.shape;
  const Positions named = op.input(1).integers();
  const auto indices = [&](size_t axis) {
    const auto is_it = [&](int64_t one) { return axis_in(shape, one) == axis; };
    const int64_t size = shape[axis];
    return std::ranges::any_of(named, is_it) ? counting(size, size - 1, -1) : counting(size);
  };
  moved(op, by_axis(shape, indices));
}

/// For broadcasting too.
void evaluate_tile(const Evaluation& op) {
  const Dims shape = op.input(0).type.shape.widened(op.output.shape.size(), 1);
  const auto indices = [&](size_t axis) {
    Positions all = counting(op.output.shape[axis]);
    for (int64_t& index : all) index %= shape[axis];
    return all;
  };
  moved(op, by_axis(shape, indices));
}

void evaluate_broadcast_to(const Evaluation& op) { evaluate_tile(op); }

/// A border continues what negative paddings leave.
void evaluate_pad(const Evaluation& op) {
  const Dims& shape = op.input(0).type.shape;
  const Positions pads = op.input(1).integers();
  const Positions sources = by_axis(shape, [&](size_t axis) {
    const int64_t cropped = std::max<int64_t>(-pads[2 * axis], 0);
    const int64_t kept = shape[axis] - cropped + std::min<int64_t>(pads[2 * axis + 1], 0);
    Positions all = counting(op.output.shape[axis], -pads[2 * axis] - cropped);
    for (int64_t& index : all) {
      index = continued(index, kept, op.attributes<PadAttributes>().mode);
      if (index != kOutside) index += cropped;
    }
    return all;
  });
  const Recoding x(op, op.input(0));
  const Expected value = padding_value(op);
  op.each([&](size_t i) { return sources[i] == kOutside ? value : x.moved(sources[i], i); });
}

void evaluate_mirror_pad(const Evaluation& op) { evaluate_pad(op); }
void evaluate_padv2(const Evaluation& op) { evaluate_pad(op); }

}  // namespace tilesim::reference
