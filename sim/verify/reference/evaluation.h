#pragma once

// What the reference of one operator has to work with.

#include "isa/config/tflite_rules.h"
#include "sim/verify/reference/fixed_point.h"
#include "sim/verify/reference/floats.h"
#include "sim/verify/reference/indices.h"
#include "sim/verify/reference/reference.h"

namespace tilesim::reference {

struct Operand {
  TensorType type;
  StoredValues stored;
  bool constant = false;

  [[nodiscard]] bool is_plain_integer() const {
    return !is_float(type.element) && type.quantization.scales.empty();
  }
  [[nodiscard]] float scale() const { return type.quantization.scale(); }
  [[nodiscard]] Real centred(size_t i) const { return stored[i] - zero_at(type, i); }
  /// The real value, as a float program dequantizes it.
  [[nodiscard]] Float real(size_t i) const;
  /// The float32 that is its dequantized value.
  [[nodiscard]] Real dequantized(size_t i) const;
  [[nodiscard]] std::vector<int64_t> integers() const;
};

class Evaluation {
 public:
  Evaluation(const Graph& graph, const Node& node, const TensorValues& values,
             const Settings::Numerics& numerics, const ExpectedSink& sink);

  template <class Own>
  [[nodiscard]] const Own& attributes() const {
    return std::get<Own>(node_.attributes);
  }
  /// A tensor of the node with that shape, as an image.
  [[nodiscard]] Image image(const Dims& shape) const { return {shape, node_.attributes}; }
  [[nodiscard]] const Node& node() const { return node_; }

  [[nodiscard]] size_t input_count() const { return inputs_.size(); }
  [[nodiscard]] bool has_input(size_t i) const { return i < inputs_.size() && inputs_[i]; }
  [[nodiscard]] const Operand& input(size_t i) const { return inputs_.at(i).value(); }
  [[nodiscard]] size_t output_count() const { return node_.outputs.size(); }
  /// What the first output holds, if that is known. Only a recurrence may read it, as its input.
  [[nodiscard]] std::optional<Operand> fed_back() const;
  /// Whether the inputs and the output each have one scale, so that integers do all the work.
  [[nodiscard]] bool all_per_tensor() const;
  /// Whether the first input holds codes for which the dialect has `integer_kernels`.
  [[nodiscard]] bool has_integer_kernel() const {
    return dialect.integer_kernels && input(0).type.quantization.per_tensor();
  }

  [[nodiscard]] bool is_fixed_point() const {
    return dialect.rounding == RoundingRule::fixed_point;
  }

  [[nodiscard]] Rounding rounding(Rounding in_fixed_point = Rounding::twice) const {
    return numerics.rounding.value_or(is_fixed_point() ? in_fixed_point : Rounding::even);
  }
  /// A factor is worked out in float64, unless `given` says otherwise.
  [[nodiscard]] Factor factor(Real real, std::optional<Real> given = {}) const;
  /// a b / the output's scale, as an elementwise operator works it out.
  [[nodiscard]] Factor elementwise_factor(float a, float b = 1) const;
  /// a b / c, as the kernel of a nonlinear function works it out.
  [[nodiscard]] Factor function_factor(float a, float b, float c) const;
  /// The rounding of a shift by any number of bits.
  [[nodiscard]] Expected shifted(const Expected& x,
                                 Rounding in_fixed_point = Rounding::away) const {
    return rescaled(x, {1, 1, 32}, rounding(in_fixed_point));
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
  /// The same for the operators that never give an infinity where the dialect has `finite_results`.
  [[nodiscard]] Expected from_finite_float(Float x, size_t element) const;
  [[nodiscard]] Expected from_plain_integer(Wide x) const;

  /// Rounds, adds the zero point and saturates.
  [[nodiscard]] Expected quantized(Float steps, Real zero) const;

  /// Gives the result for one element. That of an output which the node lacks is dropped.
  void put(size_t element, const Expected& expected, size_t to_output = 0) const {
    if (to_output < output_count()) sink_(to_output, element, expected);
  }

  /// The first output, from a function of the element's position.
  template <class Function>
  void each(Function function) const {
    const size_t count = output.shape.product();
    for (size_t i = 0; i < count; ++i) put(i, function(i));
  }

  /// The same, from its position and those of the first two inputs.
  template <class Function>
  void each_pair(Function function) const {
    const Broadcast a(input(0).type.shape, output.shape);
    const Broadcast b(input(1).type.shape, output.shape);
    each([&](size_t i) { return function(i, a[i], b[i]); });
  }

  /// The same, for a function of the first input's element alone. Equal codes share one call.
  template <class Function>
  void each_distinct(Function function) const {
    const Operand& x = input(0);
    if (!all_per_tensor() || !is_8_bit(x.type.element)) return each(function);
    std::vector<std::optional<Expected>> known(256);
    each([&](size_t i) {
      std::optional<Expected>& result = known[static_cast<uint8_t>(small_integer(x.stored[i]))];
      if (!result) result = function(i);
      return *result;
    });
  }

  const Dialect& dialect;
  const TfliteRules rules;
  const Activation activation;
  const Settings::Numerics& numerics;
  const TensorType& output;

 private:
  const Graph& graph_;
  const Node& node_;
  const TensorValues& values_;
  const ExpectedSink& sink_;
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
Real wrapped(Wide x, DataType type);

/// An integer in a type that holds any sum or product of two.
inline Wide exact_integer(Real x) { return static_cast<int64_t>(x); }

}  // namespace tilesim::reference
