#pragma once

// Passes in which the vector unit goes through whole tensors, wherever they lie.

#include "compiler/lowering/nest.h"

namespace tilesim {

/// A nest over the shape that the tensors broadcast to. Axes on which the output has size 1 and an
/// input does not are reduced. The estimate is for `instructions` over the widest type in use.
class VectorPass {
 public:
  VectorPass(Emission& emission, const Tile& output, std::vector<Tile> inputs,
             int64_t instructions = 1);

  /// These return a position in the visit's `inputs`, or in its `scratch`.
  size_t add_table(const Tile& table);
  size_t add_scratch(DataType type);
  size_t add_partial_results(DataType type);

  /// Leaves it to the body to store its results, so that the output needs no room on chip.
  void run_without_output(const std::function<void(const Visit&, const Tile& output)>& body);
  void run(const std::function<void(const Visit&)>& body);

 private:
  Emission& emission_;
  Nest nest_;
  int64_t instructions_;
  DataType widest_;
};

/// output = primitive(inputs...), element by element.
void map(Emission& emission, const Primitive& primitive, const Tile& output,
         std::vector<Tile> inputs);

/// Reduces `input` over the axes on which `output` has size 1.
void reduce(Emission& emission, const Primitive& primitive, const Tile& output, const Tile& input);

/// The primitive with the accumulator and the flags for this part of a reduction.
Primitive for_part(Primitive primitive, const Visit& visit, const Tile& partial_results);

void copy(Emission& emission, const Tile& output, const Tile& input);

/// A tensor's quantization as constants that broadcast over it. Zero points that are all equal are
/// left out, since a parameter block can hold them.
struct QuantizationTiles {
  Tile scales;
  std::optional<Tile> zero_points;

  /// The inputs of a pass: `data`, the scales, and the zero points if there are any.
  [[nodiscard]] std::vector<Tile> after(const Tile& data) const {
    return zero_points ? std::vector{data, scales, *zero_points} : std::vector{data, scales};
  }
};

QuantizationTiles quantization_tiles(Emission& emission, const TensorType& type);

}  // namespace tilesim
