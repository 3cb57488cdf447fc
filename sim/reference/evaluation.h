#pragma once

// What the reference of one operator has to work with.

#include "sim/reference/fixed_point.h"
#include "sim/reference/floats.h"
#include "sim/reference/reference.h"

namespace tilesim::reference {

/// One for each output that the operator can have.
using Results = std::vector<Expectation>;

struct Operand {
  TensorType type;
  std::vector<Real> stored;

  [[nodiscard]] bool is_plain_integer() const {
    return !is_float(type.element) && type.quantization.scales.empty();
  }
  [[nodiscard]] float scale() const { return type.quantization.scale(); }
  [[nodiscard]] Real centred(size_t i) const { return stored[i] - zero_at(type, i); }
  /// The real value, as a float program dequantizes it.
  [[nodiscard]] Float real(size_t i) const;
  [[nodiscard]] std::vector<int64_t> integers() const { return {stored.begin(), stored.end()}; }
};

/// For each element of `whole`, the element of `part` that broadcasts to it.
std::vector<size_t> broadcast_positions(const Dims& part, const Dims& whole);

class Evaluation {
 public:
  Evaluation(const Graph& graph, const Node& node, const TensorValues& values,
             const Settings::Numerics& numerics);

  [[nodiscard]] bool has_input(size_t i) const { return i < inputs_.size() && inputs_[i]; }
  [[nodiscard]] const Operand& input(size_t i) const { return inputs_.at(i).value(); }
  /// Whether the inputs and the output each have one scale, so that integers do all the work.
  [[nodiscard]] bool all_per_tensor() const;

  [[nodiscard]] Rounding rounding(Rounding in_tflite = Rounding::twice) const {
    return numerics.rounding.value_or(tflite ? in_tflite : Rounding::even);
  }
  /// Both formats work a factor out in float64, unless `given` says otherwise.
  [[nodiscard]] Factor factor(Real real, std::optional<Real> given = {}) const;
  /// a b / the output's scale, which TFLite's elementwise operators work out in float32.
  [[nodiscard]] Factor elementwise_factor(float a, float b = 1) const;

  // The three ways to an element of the first output. Each applies the fused activation.

  /// Rescales to steps of the output, adds the zero point and saturates.
  [[nodiscard]] Expected from_integer(Expected x, const Factor& factor, Rounding rounding,
                                      Real divisor = 1) const;
  /// Rounds to the output's float type, or quantizes.
  [[nodiscard]] Expected from_float(Float x, size_t element) const;
  [[nodiscard]] Expected from_plain_integer(Real x) const;

  /// Divides by the scale, rounds, adds the zero point and saturates.
  [[nodiscard]] Expected quantized(Float x, Real scale, Real zero) const;

  /// The first output, from a function of the element's position.
  template <class Function>
  [[nodiscard]] Results each(Function function) const {
    Results results(1, Expectation(output.shape.product()));
    for (size_t i = 0; i < results[0].size(); ++i) results[0][i] = function(i);
    return results;
  }

  const bool tflite;
  const Attributes& attributes;
  const Settings::Numerics& numerics;
  const TensorType& output;

 private:
  std::vector<std::optional<Operand>> inputs_;
};

/// Modulo 2^bits, into the range of the type.
Real wrapped(Real x, DataType type);

}  // namespace tilesim::reference
