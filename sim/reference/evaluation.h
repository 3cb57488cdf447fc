#pragma once

// What the reference of one operator has to work with.

#include "sim/reference/fixed_point.h"
#include "sim/reference/floats.h"
#include "sim/reference/indices.h"
#include "sim/reference/reference.h"

namespace tilesim::reference {

/// One for each output that the operator can have.
using Results = std::vector<Expectation>;

struct Operand {
  TensorType type;
  std::vector<Real> stored;
  bool constant = false;

  [[nodiscard]] bool is_plain_integer() const {
    return !is_float(type.element) && type.quantization.scales.empty();
  }
  [[nodiscard]] float scale() const { return type.quantization.scale(); }
  [[nodiscard]] Real centred(size_t i) const { return stored[i] - zero_at(type, i); }
  /// The real value, as a float program dequantizes it.
  [[nodiscard]] Float real(size_t i) const;
  /// The float32 that both formats define as its dequantized value.
  [[nodiscard]] Real dequantized(size_t i) const;
  [[nodiscard]] std::vector<int64_t> integers() const { return {stored.begin(), stored.end()}; }
};

class Evaluation {
 public:
  Evaluation(const Graph& graph, const Node& node, const TensorValues& values,
             const Settings::Numerics& numerics);

  [[nodiscard]] size_t input_count() const { return inputs_.size(); }
  [[nodiscard]] bool has_input(size_t i) const { return i < inputs_.size() && inputs_[i]; }
  [[nodiscard]] const Operand& input(size_t i) const { return inputs_.at(i).value(); }
  [[nodiscard]] size_t output_count() const { return node_.outputs.size(); }
  /// What the first output holds, if that is known. Only a recurrence may read it, as its input.
  [[nodiscard]] std::optional<Operand> fed_back() const;
  /// Whether the inputs and the output each have one scale, so that integers do all the work.
  [[nodiscard]] bool all_per_tensor() const;
  /// Whether it is one of TFLite's integer kernels.
  [[nodiscard]] bool has_tflite_codes() const {
    return tflite && input(0).type.quantization.per_tensor();
  }

  [[nodiscard]] Rounding rounding(Rounding in_tflite = Rounding::twice) const {
    return numerics.rounding.value_or(tflite ? in_tflite : Rounding::even);
  }
  /// Both formats work a factor out in float64, unless `given` says otherwise.
  [[nodiscard]] Factor factor(Real real, std::optional<Real> given = {}) const;
  /// a b / the output's scale, which TFLite's elementwise operators work out in float32.
  [[nodiscard]] Factor elementwise_factor(float a, float b = 1) const;
  /// The rounding of a shift by any number of bits.
  [[nodiscard]] Expected shifted(const Expected& x, Rounding in_tflite = Rounding::away) const {
    return rescaled(x, {1, 1, 32}, rounding(in_tflite));
  }

  // The ways to an element of the first output. Each applies the fused activation.

  /// Rescales to steps of the output, adds the zero point and saturates.
  [[nodiscard]] Expected from_integer(const Expected& x, const Factor& factor, Rounding rounding,
                                      Real divisor = 1) const {
    return from_steps(rescaled(x, factor, rounding, divisor));
  }
  [[nodiscard]] Expected from_steps(const Expected& steps) const {
    return from_code(steps + zero_);
  }
  [[nodiscard]] Expected from_code(const Expected& code) const {
    return clamped(clamped(code, least_, most_), lowest_, highest_);
  }
  /// Rounds to the output's float type, or quantizes.
  [[nodiscard]] Expected from_float(Float x, size_t element) const;
  [[nodiscard]] Expected from_plain_integer(Real x) const;

  /// Divides by the scale, rounds, adds the zero point and saturates.
  [[nodiscard]] Expected quantized(Float x, Real scale, Real zero) const;

  /// The first output, from a function of the element's position.
  template <class Function>
  [[nodiscard]] Results each(Function function) const {
    const size_t count = output.shape.product();
    Results results(1);
    results[0].reserve(count);
    for (size_t i = 0; i < count; ++i) results[0].push_back(function(i));
    return results;
  }

  /// The same, from its position and those of the first two inputs.
  template <class Function>
  [[nodiscard]] Results each_pair(Function function) const {
    const Positions a = broadcast_positions(input(0).type.shape, output.shape);
    const Positions b = broadcast_positions(input(1).type.shape, output.shape);
    return each([&](size_t i) { return function(i, a[i], b[i]); });
  }

  /// The same, for a function of the first input's element alone. Equal codes share one call.
  template <class Function>
  [[nodiscard]] Results each_distinct(Function function) const {
    const Operand& x = input(0);
    if (!all_per_tensor() || !is_8_bit(x.type.element)) return each(function);
    std::vector<std::optional<Expected>> known(256);
    return each([&](size_t i) {
      std::optional<Expected>& result = known[static_cast<uint8_t>(small_integer(x.stored[i]))];
      if (!result) result = function(i);
      return *result;
    });
  }

  /// For results that come in another order.
  [[nodiscard]] Results blank() const {
    Results results;
    results.emplace_back(output.shape.product());
    return results;
  }

  const bool tflite;
  const Attributes& attributes;
  const Settings::Numerics& numerics;
  const TensorType& output;

 private:
  const Graph& graph_;
  const Node& node_;
  const TensorValues& values_;
  std::vector<std::optional<Operand>> inputs_;
  // For an output with one scale: its zero point, and the codes at the limits of the activation and
  // of the type.
  Real zero_ = 0;
  Expected least_;
  Expected most_;
  Real lowest_;
  Real highest_;
};

/// Modulo 2^bits, into the range of the type.
Real wrapped(Real x, DataType type);

}  // namespace tilesim::reference
