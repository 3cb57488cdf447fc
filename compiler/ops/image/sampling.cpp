#include "compiler/ops/image/sampling.h"

#include <cmath>

#include "compiler/ops/support/movement.h"

namespace tilesim {
namespace {

using enum Sampling::Grid;

template <class TapAt>
std::vector<Tap> all_taps(const Resampling& axis, TapAt tap_at) {
  std::vector<Tap> taps;
  taps.reserve(axis.output);
  for (int64_t position = 0; position < axis.output; ++position) {
    Tap& tap = taps.emplace_back(tap_at(position));
    tap.low = std::clamp<int64_t>(tap.low, 0, axis.input - 1);
    tap.high = std::clamp<int64_t>(tap.high, 0, axis.input - 1);
  }
  return taps;
}

int64_t floor_of(double position) { return static_cast<int64_t>(std::floor(position)); }
int64_t ceil_of(double position) { return static_cast<int64_t>(std::ceil(position)); }

/// The division comes last, so that whole and half positions are exact.
double exact_position(const Resampling& axis, int64_t index) {
  const auto at = static_cast<double>(index);
  const auto input = static_cast<double>(axis.input);
  const double output = axis.factor == 0 ? static_cast<double>(axis.output) : input * axis.factor;
  if (axis.grid == asymmetric) return at * input / output;
  if (axis.grid != half_pixel && axis.output == 1) return 0;
  if (axis.grid == align_corners) return at * (input - 1) / (output - 1);
  return (at + 0.5) * input / output - 0.5;
}

/// A factor is only as exact as a float32, so a position that near to a boundary counts as on it.
int64_t exact_nearest(const Resampling& axis, int64_t index, Sampling::Nearest rule) {
  using Rule = Sampling::Nearest;
  const double half = axis.grid == half_pixel || axis.grid == pytorch_half_pixel ? 0.5 : 0;
  double position = exact_position(axis, index);
  if (axis.factor != 0) position = static_cast<float>(position + half) - half;
  if (rule == Rule::floor) return floor_of(position);
  if (rule == Rule::ceil) return ceil_of(position);
  return rule == Rule::ties_up ? floor_of(position + 0.5) : ceil_of(position - 0.5);
}

/// The lengths of input and output whose ratio is the step.
Pair spans_of(const Resampling& axis) {
  const int64_t ends = axis.grid == align_corners && axis.output > 1 ? 1 : 0;
  return {axis.input - ends, axis.output - ends};
}

/// Measured from the image's edge, rather than from the centre of its first pixel.
float stepped_position(const Resampling& axis, int64_t index) {
  const auto [input, output] = spans_of(axis);
  const float step = static_cast<float>(input) / static_cast<float>(output);
  return (static_cast<float>(index) + (axis.grid == half_pixel ? 0.5F : 0)) * step;
}

/// Before the first centre and after the last, both taps are the edge and the weight stays.
Tap float_step_tap(const Resampling& axis, int64_t index) {
  const float position = stepped_position(axis, index) - (axis.grid == half_pixel ? 0.5F : 0);
  const int64_t low = std::max<int64_t>(floor_of(position), 0);
  return {low, ceil_of(position), position - static_cast<float>(low)};
}

Tap tap_at(double position, int64_t size) {
  const double inside = std::clamp(position, 0.0, static_cast<double>(size - 1));
  return {floor_of(inside), ceil_of(inside), static_cast<float>(inside - std::floor(inside))};
}

/// The step is rounded once, so its error adds up along the axis.
Tap fixed_step_tap(const Resampling& axis, int64_t index) {
  constexpr int64_t kOne = 1 << kWeightBits;
  const auto [input, output] = spans_of(axis);
  const int64_t step = (kOne * input + output / 2) / output;
  const int64_t position = index * step + (axis.grid == half_pixel ? step / 2 - kOne / 2 : 0);
  return tap_at(static_cast<double>(position) / kOne, axis.input);
}

/// The run at `first`, with every `period`th after it for as long as they are alike.
Band band_from(std::span<const Band> runs, size_t first, size_t period) {
  Band band = runs[first];
  for (size_t next = first + period; next < runs.size(); next += period, ++band.runs) {
    const Band& run = runs[next];
    if (band.runs == 1) {
      band.output_step = run.first - band.first;
      band.input_step = run.low - band.low;
    }
    const int64_t moved = band.runs * band.input_step;
    if (run.length != band.length || run.first != band.first + band.runs * band.output_step ||
        run.low != band.low + moved || run.high != band.high + moved) {
      break;
    }
  }
  return band;
}

}  // namespace

std::vector<Tap> Resampling::nearest_taps(Sampling::Nearest rule) const {
  return all_taps(*this, [&](int64_t index) {
    const int64_t source =
        !rounded_step
            ? exact_nearest(*this, index, rule)
            : floor_of(stepped_position(*this, index) + (grid == align_corners ? 0.5 : 0));
    return Tap{source, source};
  });
}

std::vector<Tap> Resampling::linear_taps(DataType element) const {
  const bool fixed_point = element == DataType::int8 || element == DataType::int16;
  return all_taps(*this, [&](int64_t index) {
    Tap tap = !rounded_step ? tap_at(exact_position(*this, index), input)
              : fixed_point ? fixed_step_tap(*this, index)
                            : float_step_tap(*this, index);
    // A tap without weight may as well follow its neighbours, unless it could be an infinity.
    if (tap.weight == 0 && !is_float(element)) tap.high = tap.low + 1;
    return tap;
  });
}

BufferView Band::targets(const BufferView& output, size_t axis) const {
  return as_two_axes(output, axis, first, {runs, length}, {output_step, 1});
}

BufferView Band::lows(const BufferView& input, size_t axis) const {
  return as_two_axes(input, axis, low, {runs, length}, {input_step, 0});
}

BufferView Band::highs(const BufferView& input, size_t axis) const {
  return as_two_axes(input, axis, high, {runs, length}, {input_step, 0});
}

std::vector<Band> bands_of(std::span<const Tap> taps) {
  constexpr size_t kLongestPeriod = 32;
  std::vector<Band> runs;
  for (int64_t position = 0; const Tap& tap : taps) {
    if (!runs.empty() && runs.back().low == tap.low && runs.back().high == tap.high) {
      ++runs.back().length;
    } else {
      runs.push_back({position, tap.low, tap.high});
    }
    ++position;
  }

  std::vector<Band> bands;
  for (size_t first = 0; first < runs.size(); ++first) {
    if (runs[first].length == 0) continue;
    Band best = runs[first];
    size_t best_period = 1;
    for (size_t period = 1; period <= kLongestPeriod; ++period) {
      const Band band = band_from(runs, first, period);
      if (band.runs <= best.runs) continue;
      best = band;
      best_period = period;
    }
    for (int64_t i = 0; i < best.runs; ++i) runs[first + i * best_period].length = 0;  // taken
    bands.push_back(best);
  }
  return bands;
}

int SampledAxis::weight_bits() const {
  int bits = 0;
  for (const Tap& tap : taps) {
    while (bits <= kWeightBits && std::fmod(std::ldexp(tap.weight, bits), 1) != 0) ++bits;
  }
  return bits;
}

}  // namespace tilesim
