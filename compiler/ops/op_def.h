#pragma once

// The definition of an operator. A source file under compiler/ops adds one by holding a function
// `OpDef define_KIND()`, at the start of a line. The build gathers those into `OpKind` and the
// table, so there is no list to edit.

#include <span>

#include "compiler/graph/op_view.h"

namespace tilesim {

class OperatorContext;

/// Which of the DEQUANTIZE nodes before it, and the QUANTIZE after it, an operator takes in.
enum class Grouping : uint8_t {
  none,
  /// Those before it. Its result is an index or a truth value.
  reads,
  /// Each that is there, since it reads and writes any encoding.
  any,
  /// The same, and an activation before the QUANTIZE.
  activated,
  /// Its result is some of the input's codes, so it stays quantized even with no QUANTIZE.
  moves,
  /// Its result is -1, 0 or 1 in a type of its own.
  sign,
  /// All or none, with an activation: it sums codes, or it sums floats.
  window,
  /// As `window`, with weights that may have a scale for each output channel, and a bias.
  product,
};

/// Which positions an operator mixes or reorders. An axis whose size does not reach the result, as
/// in a sum or a product, needs no mention.
enum class Mixing : uint8_t {
  none,
  last_axis,
  /// Those within an image.
  image,
  /// It keeps the order of the elements, whatever their axes; or that of its weights' rows.
  reshapes,
  weighs_rows,
  /// Those that its other inputs name.
  reverses,
  slices,
  gathers,
  any,
};

/// One for each output.
using Shapes = std::vector<Dims>;

inline constexpr size_t kAnyNumber = SIZE_MAX;

inline bool has_bit(uint32_t bits, size_t i) { return i < 32 && ((bits >> i) & 1) != 0; }

/// The three functions throw an InputError with what they found and what is accepted.
struct OpDef {
  struct TfliteName {
    std::string_view builtin;
    /// The newest that LiteRT 2.4 runs. Up to there, what a version adds is a type or an option,
    /// and each of those is checked.
    int32_t version = 0;
    /// For the manual: what of it is refused.
    std::string_view limits;
  };

  /// What its first input of data may be. A dialect may allow less.
  Encodings accepts;
  size_t most_inputs = 1;
  /// A bit for each input that decides a shape, and so must be known when compiling.
  uint32_t shape_inputs = 0;
  size_t most_outputs = 1;
  /// The type of its attributes, with their defaults.
  Attributes attributes;

  /// Whatever else it requires of its types and attributes, if anything.
  void (*check)(const OpView&) = nullptr;
  /// An importer calls it before any check, so it trusts nothing.
  Shapes (*infer)(const OpView&);
  /// For a node that has passed both. It may still refuse what the kernel that it picks cannot do.
  void (*lower)(OperatorContext&);

  Grouping grouping = Grouping::none;
  Mixing mixing = Mixing::none;

  /// Its names in the file formats. That in ONNX is for an operator with no attributes, whose
  /// inputs and result have one type; any other has a translation in the importer.
  TfliteName tflite;
  std::string_view onnx;

  /// The table fills it in.
  OpKind kind = OpKind::none;

  [[nodiscard]] bool decides_shape(size_t input) const { return has_bit(shape_inputs, input); }
};

/// In the order of the kinds, which is that of their names.
std::span<const OpDef> operator_table();
/// For any kind but `none`.
const OpDef& definition_of(OpKind kind);
/// What both the operator and the dialect take. None, if the dialect lacks the operator.
Encodings accepted_encodings(const Dialect& dialect, OpKind kind);

/// A node of that kind with its default attributes, unless others are given.
Node make_node(OpKind kind, const Attributes& attributes = {});

// Each throws an InputError.

/// The node has no more inputs and outputs than its operator.
void check_arity(const OpView& op);
/// Its outputs have the shapes that its operator infers.
void check_shapes(const OpView& op);
/// Those two, and all else that the operator and the dialect require.
void check_node(const OpView& op);
/// Checks the node, and lowers it.
void lower(OperatorContext& op);

}  // namespace tilesim
