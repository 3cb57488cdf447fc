#pragma once

// Operators that are a function of one input, element by element.

#include <functional>

#include "compiler/ops/support/encoding.h"

namespace tilesim {

/// A function as the compiler evaluates it for a table: in float32 where the dialect has
/// `float32_tables`, which depend on each step's rounding, and otherwise in double.
struct HostFunction {
  template <class Generic>
  HostFunction(Generic function)
      : in_float([=](float x) { return static_cast<float>(function(x)); }), in_double(function) {}

  std::function<float(float)> in_float;
  std::function<double(double)> in_double;
};

/// 8-bit codes go through a table, and the int16 of an integer kernel through an interpolated one.
/// Any other encoding goes through `in_expression`.
void lower_function(OperatorContext& op, const HostFunction& on_host,
                    const std::function<Value(Value)>& in_expression);

/// Whether the first input has 256 codes, each with one result.
bool fits_table(const OpView& op);
/// Then this computes the result, by a table of the function.
void tabulate(OperatorContext& op, const HostFunction& function);
/// The same for a function from steps to steps, where a step is a code less its zero point.
void tabulate_steps(OperatorContext& op, const std::function<int64_t(int32_t)>& function);

/// Whether the first input holds codes for which the dialect has `integer_kernels`.
bool has_integer_kernel(const OpView& op);

/// 0 in the domain of `value`: float or integer.
Value zero_like(Value value);
Value is_negative(Value value);
Value both(Value mask, Value other);

/// exp(x) - 1 for x up to 0, with a small relative error near 0 too.
Value exp_minus_one(Value x);
Value float_logistic(Value x);
Value float_tanh(Value x);

}  // namespace tilesim
