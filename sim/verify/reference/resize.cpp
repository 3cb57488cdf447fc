#include "sim/verify/reference/recoding.h"

namespace tilesim::reference {
namespace {

using Grid = Sampling::Grid;

/// Where the outputs along one axis lie among the input's pixels, whose centres are whole numbers.
class Axis {
 public:
  Axis(const Evaluation& op, size_t axis)
      : inputs(op.image(op.input(0).type.shape).sizes[axis + 1]),
        outputs(op.image(op.output.shape).sizes[axis + 1]),
        op_(op),
        sampling_(op.attributes<ResizeAttributes>().sampling),
        grid_(sampling_.grid),
        factor_(sampling_.factors.at(axis)),
        half_(grid_ == Grid::half_pixel || grid_ == Grid::pytorch_half_pixel ? 0.5F : 0),
        ends_(grid_ == Grid::align_corners && outputs > 1 ? 1 : 0) {}

  [[nodiscard]] Real exact(int64_t output) const {
    if (outputs == 1 && (grid_ == Grid::align_corners || grid_ == Grid::pytorch_half_pixel)) {
      return 0;
    }
    const Real length = factor_ == 0 ? outputs : Real{factor_} * inputs;
    return (Real{half_} + output) * (inputs - ends_) / (length - ends_) - half_;
  }

  /// A rounded step is a float32, or for signed codes has 10 bits.
  [[nodiscard]] Real for_blending(int64_t output) const {
    if (!sampling_.rounded_step) return exact(output);
    const DataType type = op_.output.element;
    if (type != DataType::int8 && type != DataType::int16) return from_edge(output) - half_;
    const Real step = std::round(1024.0L * (inputs - ends_) / (outputs - ends_));
    return (output * step + std::floor(step * half_)) / 1024 - half_;
  }

  [[nodiscard]] int64_t nearest(int64_t output) const {
    if (sampling_.rounded_step) {
      return pixel(std::floor(from_edge(output) + (grid_ == Grid::align_corners ? 0.5L : 0)));
    }
    // A factor is a float32, and so is the position that it gives.
    const Real at =
        factor_ == 0 ? exact(output) : Real{static_cast<float>(exact(output) + half_)} - half_;
    switch (sampling_.nearest) {
      case Sampling::Nearest::floor: return pixel(std::floor(at));
      case Sampling::Nearest::ceil: return pixel(std::ceil(at));
      case Sampling::Nearest::ties_down: return pixel(std::ceil(at - 0.5L));
      default: return pixel(std::floor(at + 0.5L));
    }
  }

  [[nodiscard]] int64_t pixel(Real at) const {
    return static_cast<int64_t>(std::clamp<Real>(at, 0, inputs - 1));
  }

  const int64_t inputs;
  const int64_t outputs;

 private:
  [[nodiscard]] float from_edge(int64_t output) const {
    const float step = static_cast<float>(inputs - ends_) / static_cast<float>(outputs - ends_);
    return (static_cast<float>(output) + half_) * step;
  }

  const Evaluation& op_;
  const Sampling& sampling_;
  Grid grid_;
  float factor_;
  float half_;
  int64_t ends_;
};

/// Two neighbours, and the share of the second. Before the first centre that share is negative.
struct Blend {
  Blend(const Axis& axis, Real at)
      : pixels{axis.pixel(std::floor(at)), axis.pixel(std::ceil(at))}, share(at - pixels[0]) {}

  [[nodiscard]] Real of(Real first, Real second) const { return first + share * (second - first); }
  [[nodiscard]] Real gain() const { return std::fabs(share) + std::fabs(1 - share); }

  std::array<int64_t, 2> pixels;
  Real share;
};

/// For each output along an axis: at the real position, and at the source format's.
std::vector<std::array<Blend, 2>> blends_of(const Axis& axis) {
  std::vector<std::array<Blend, 2>> blends;
  blends.reserve(axis.outputs);
  for (int64_t i = 0; i < axis.outputs; ++i) {
    blends.push_back({Blend(axis, axis.exact(i)), Blend(axis, axis.for_blending(i))});
  }
  return blends;
}

}  // namespace

void evaluate_resize_nearest_neighbor(const Evaluation& op) {
  const Image input = op.image(op.input(0).type.shape);
  const Image output = op.image(op.output.shape);
  const Axis rows(op, 0);
  const Axis columns(op, 1);
  Positions sources(op.output.shape.product());
  for_each_index(output.sizes.part(0, 3), [&](const Dims& at) {
    const int64_t row = rows.nearest(at[1]);
    const int64_t column = columns.nearest(at[2]);
    for (int64_t channel = 0; channel < output.sizes[3]; ++channel) {
      sources[output.at(at[0], at[1], at[2], channel)] = input.at(at[0], row, column, channel);
    }
  });
  moved(op, sources);
}

/// In floats, each axis rounds a weight, its complement, the products and their sum, and the data
/// and uint8's added half round once each. That is 10 roundings of at most the largest pixel, times
/// the sizes of the weights. TFLite's signed codes are blended exactly.
void evaluate_resize_bilinear(const Evaluation& op) {
  if (op.output.shape.product() == 0) return;
  const Operand& x = op.input(0);
  const Image input = op.image(x.type.shape);
  const Image output = op.image(op.output.shape);
  const auto rows = blends_of(Axis(op, 0));
  const auto columns = blends_of(Axis(op, 1));
  const bool codes = op.dialect.ignores_scales && x.type.quantization.per_tensor();
  const bool rescales = !op.dialect.ignores_scales && x.type.quantization.per_tensor() &&
                        op.output.quantization.per_tensor();
  const Real step = rescales ? op.output.quantization.scale() : 1;
  const Real relative = (codes && x.type.element != DataType::uint8 ? 0 : 10 * kRounding) +
                        (rescales ? op.factor(x.scale() / step).relative_error() : 0);

  for_each_index(output.sizes, [&](const Dims& at) {
    Real largest = 0;
    const auto blended = [&](const Blend& row, const Blend& column) {
      const auto pixel = [&](size_t i, size_t j) {
        const int64_t from = input.at(at[0], row.pixels.at(i), column.pixels.at(j), at[3]);
        const Real value = codes ? x.stored[from] : x.centred(from) * scale_at(x.type, from);
        largest = std::isnan(value) ? kRealInfinity : std::max(largest, std::fabs(value));
        return value;
      };
      return row.of(column.of(pixel(0, 0), pixel(0, 1)), column.of(pixel(1, 0), pixel(1, 1)));
    };
    const auto& [real_row, row] = rows[at[1]];
    const auto& [real_column, column] = columns[at[2]];
    const Real ideal = blended(real_row, real_column);
    const Real value = blended(row, column);
    const Real peak = largest * row.gain() * column.gain();
    const Real error = relative * peak;

    const int64_t to = at.dot(output.strides);
    const Expected range{ideal, value - error, value + error};
    // A product may overflow, and an infinity or a NaN may or may not meet a weight of 0.
    const Real reach = peak + error < kLargestFloat ? std::fabs(value - ideal) + error + kUnderflow
                                                    : kRealInfinity;
    op.put(to, codes      ? op.from_code(op.shifted(range))
               : rescales ? op.from_steps(op.shifted(range * (1 / step)))
                          : op.from_float({ideal, reach}, to));
  });
}

}  // namespace tilesim::reference
