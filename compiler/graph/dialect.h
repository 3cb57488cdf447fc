#pragma once

// What an importer records of its format. Formats give the same operator different arithmetic, and
// each such difference that concerns several operators is a rule here. One that concerns a single
// operator is among its attributes. Nothing after import asks which format a graph came from.

#include "compiler/graph/encodings.h"
#include "compiler/graph/op_kind.h"

namespace tilesim {

class OpView;

/// How a result becomes a code, unless `numerics.rounding` says otherwise.
enum class RoundingRule : uint8_t {
  /// Once, with ties to even.
  nearest_even,
  /// As in gemmlowp. A rescale rounds twice, and a bare shift or a float has ties away from zero. A
  /// factor under 2^-32 is 0, and a mean's count is folded into its multiplier.
  fixed_point,
};

/// What a maximum, a minimum or the position of either makes of NaN.
enum class NanRule : uint8_t {
  /// It is the extreme.
  propagates,
  /// Only a number that compares as farther out displaces the extreme so far.
  never_displaces,
};

/// The scale to which the inputs of a quantized addition are brought.
enum class CommonScale : uint8_t {
  /// A power of two times the output's, so that a tie stays exactly that.
  of_output,
  /// 2^-19 of the coarser input's, or 2^-14 for int16.
  of_inputs,
};

/// What decides whether a sum of products has 32 bits or 64.
enum class SumWidth : uint8_t {
  /// The largest value that it can reach.
  of_range,
  /// The type of its bias. A sum of 64 bits then has a multiplier of 15 bits.
  of_bias,
};

/// By default, each operator is its function of real numbers, and takes all that it can.
struct Dialect {
  /// Only to be shown.
  std::string_view name = "plain";

  RoundingRule rounding = RoundingRule::nearest_even;
  NanRule nan = NanRule::propagates;
  CommonScale common_scale = CommonScale::of_output;
  SumWidth sum_width = SumWidth::of_range;
  /// Whether `numerics.reference` chooses among runtimes whose kernels differ. It is read when the
  /// graph is compiled, so one import serves them all.
  bool has_runtime_variants = false;
  /// Whether quotients, comparisons, normalisations and nonlinear functions of codes are integer
  /// algorithms of their own, in place of the real function between two conversions.
  bool integer_kernels = false;
  /// Whether a table of a function is filled in float32, with the reciprocal of the output's scale.
  /// Otherwise the function is worked out in float64.
  bool float32_tables = false;
  /// Whether an operator that moves, picks, compares or averages elements works on the stored
  /// codes, whatever the scales say. Otherwise it keeps the real numbers.
  bool ignores_scales = false;
  /// Whether float arithmetic, convolutions, pools and extremes stop at the largest finite values.
  /// Those are then also the extremes of no elements.
  bool finite_results = false;
  /// Whether an operator's data and its result have one element type. Otherwise any encodings of
  /// real numbers mix.
  bool one_element_type = false;

  /// Whether a quantized operator is written as a float one between DEQUANTIZE and QUANTIZE.
  bool qdq_groups = false;
  /// Whether the values of weights may shape the code, as when constants are folded. Otherwise a
  /// model takes the same cycles with its weights as without them.
  bool reads_weights = true;
  /// How the images of a model usually lie.
  bool channels_first = false;

  /// What the format lets an operator's first input of data be. None, if it lacks the operator.
  Encodings (*accepts)(OpKind) = [](OpKind) { return kEveryEncoding; };
  /// Throws an InputError for a node that its operator might take, but the format does not.
  void (*check)(const OpView&) = [](const OpView&) {};
  /// Whether only the newest of the runtimes has a kernel for the node, which the default then
  /// follows.
  bool (*is_newer)(const OpView&) = [](const OpView&) { return false; };
  /// For the nodes into which the importer expands an operator, if they have other rules.
  const Dialect* of_expansions = nullptr;
};

}  // namespace tilesim
