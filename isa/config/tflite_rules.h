#pragma once

// Where the runtimes that `numerics.reference` names differ. docs/operators/references.md gives the
// arithmetic. An operator that a runtime lacks follows the rules of the operators that it has.

#include "isa/config/settings.h"

namespace tilesim {

/// None of them holds for a model whose format has no such variants.
struct TfliteRules {
  /// The factors of ABS, MUL, DIV, RSQRT, the rectifiers, uint8 convolutions and matrix products
  /// with one scale are worked out in float32.
  bool float32_factors = false;
  /// So are those of HARD_SWISH, int16 SOFTMAX and LSTM.
  bool float32_function_factors = false;
  /// LEAKY_RELU rescales by the size of a negative slope, and then negates.
  bool negates_after_slope = false;
  /// FULLY_CONNECTED multiplies each sum by its factor in float64, and rounds that.
  bool float64_fully_connected = false;
  /// RELU6 clamps the input's codes, whatever the output's scale says.
  bool relu6_keeps_codes = false;
  /// int8 LOGISTIC and TANH, and int16 RSQRT, are fixed-point kernels rather than tables.
  bool fixed_point_functions = false;
  /// The tables of int16 SOFTMAX are filled in float32.
  bool float32_softmax_tables = false;
  /// An integer LSTM is made of the int16 kernels of FULLY_CONNECTED, LOGISTIC, TANH and MUL.
  bool lstm_of_operators = false;
  /// A float extreme over all axes starts from the first element, not from the last finite value.
  bool whole_extreme_starts_at_first = false;
  /// EQUAL and NOT_EQUAL rescale int16 codes, as all comparisons do 8-bit ones.
  bool rescales_int16_equality = false;
};

inline constexpr std::array<TfliteRules, kTfliteReferenceNames.size()> kTfliteRules = {{
    // tflite-2.19
    {.float32_factors = true,
     .float32_function_factors = true,
     .whole_extreme_starts_at_first = true},
    // litert
    {.float32_function_factors = true,
     .negates_after_slope = true,
     .float64_fully_connected = true,
     .whole_extreme_starts_at_first = true,
     .rescales_int16_equality = true},
    // tflite-micro
    {.negates_after_slope = true,
     .relu6_keeps_codes = true,
     .fixed_point_functions = true,
     .float32_softmax_tables = true,
     .lstm_of_operators = true},
}};

}  // namespace tilesim
