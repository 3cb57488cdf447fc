#pragma once

// What a kernel computes at each position of its loops. A body names operands and locals by their
// positions in the nest's lists.

#include <variant>

#include "compiler/graph/shapes.h"
#include "compiler/kernel/loop_nest.h"
#include "isa/instructions/parameter_blocks.h"

namespace tilesim {

/// An instruction without its tiles, and the parameter block that it reads.
struct Primitive {
  Instruction instruction;
  std::optional<ParameterBlock> block;

  Primitive(const Instruction& fields) : instruction(fields) {}
  template <class Struct>
  Primitive(const Instruction& fields, const Struct& parameters)
      : instruction(fields), block(ParameterBlock::from(parameters)) {}
};

/// Vector instructions, element by element, and perhaps a reduction of their last value.
struct ExpressionBody {
  /// A number is an element of the input `numbers`.
  enum class Place : uint8_t { input, number, local, output };
  struct Reference {
    Place place;
    size_t position;
    DataType type;  // which the bits are taken as
  };
  struct Operation {
    Primitive primitive;
    Reference result;
    std::vector<Reference> sources;
    std::optional<size_t> table;  // the input that a `vlookup` reads
  };

  std::vector<Operation> operations;
  /// It keeps partial results in the last local.
  std::optional<Operation> reduction;
  size_t numbers = 0;
  /// Of all its values. It sets the pace of the lanes.
  DataType widest = DataType::int8;
};

/// A sum of products over a window and channels. A group has its own input channels (the depth)
/// and output channels (the filters). The first local holds the partial sums.
struct ContractionBody {
  enum Loop : uint8_t { kBatch, kRow, kColumn, kGroup, kFilter, kTapRow, kTapColumn, kDepth };
  static constexpr size_t kWeights = 0;

  /// The weights are codes, which the matrix unit widens: weight = (code - zero) * scale, with a
  /// scale for each `block` of input channels.
  struct Widening {
    int64_t block;
    size_t scales;
    std::optional<size_t> zeros;
    int32_t zero;  // without `zeros`
  };

  /// The vector unit takes a depthwise convolution a tap at a time, and has a second local.
  Unit unit = Unit::matrix;
  Window window;
  /// Whether the weights are rows, columns and output channels, without a depth.
  bool depthwise = false;
  /// Whether one instruction covers many groups.
  bool across_groups = false;
  bool weights_per_image = false;
  size_t input = 0;
  std::optional<size_t> bias;
  std::optional<size_t> scales;
  std::optional<Widening> widening;
  /// The weights' type, if the operand is bytes: with two in each, or in sparse blocks.
  std::optional<DataType> packed;
  Sparsity sparsity = Sparsity::none;

  // Sums of floats use none of these.
  bool weight_zeros_differ = false;
  MatrixBlock block;
  Rounding rounding = Rounding::even;
  Accumulator accumulator;
};

/// A window over each channel of an image. The first local holds partial results.
struct WindowBody {
  enum Loop : uint8_t { kBatch, kRow, kColumn, kChannel, kTapRow, kTapColumn };
  enum class Kind : uint8_t {
    /// By `reduction`. The divisor of a `vmean` becomes the number of taps that count.
    reduce,
    /// A float sum, divided by the number of taps that count.
    average,
    /// The row and column of the first maximum within its window, each times its `pitch`.
    argmax,
  };

  /// The taps of one window along one axis that lie inside the image, and how many count.
  struct Taps {
    int64_t first;
    int64_t end;
    int64_t counted;

    friend bool operator==(Taps, Taps) = default;
  };

  Kind kind;
  Primitive reduction;
  Pair pitch{};
  Window window;
  /// With this, taps in the padding count as zeros, up to these positions.
  std::optional<Pair> padding_end;
  int64_t zero = 0;  // as the output stores it

  [[nodiscard]] Taps taps_of(size_t axis, int64_t output) const;
};

/// At each position p, either output[p] = table[indices[p], p], or table[indices[p], p] = input[p].
/// The inputs are the indices and then the source. The table is the operand that is `direct`.
struct IndexedBody {
  static constexpr size_t kIndices = 0;
  static constexpr size_t kSource = 1;

  static bool stores(const LoopNest& nest) { return nest.outputs[0].direct; }
  static const KernelOperand& table(const LoopNest& nest) {
    return stores(nest) ? nest.outputs[0] : nest.inputs[kSource];
  }
};

/// The input's bits go to the output unchanged.
struct CopyBody {};

using KernelBody = std::variant<ExpressionBody, ContractionBody, WindowBody, IndexedBody, CopyBody>;

}  // namespace tilesim
