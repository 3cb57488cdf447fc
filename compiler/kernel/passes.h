#pragma once

// Passes in which the vector unit goes through whole tensors, wherever they lie.

#include <bitset>

#include "compiler/kernel/nest.h"

namespace tilesim {

/// Each axis follows the loop of its number. One that was broadcast goes back to size 1 instead.
Operand operand_of(std::string_view name, const Tile& tile);

/// A nest over the shape that the tensors broadcast to. Axes on which the outputs have size 1 and
/// an input does not are reduced. The estimate is for `instructions` over the widest type in use.
class VectorPass {
 public:
  using Loops = std::bitset<Dims::kCapacity>;

  VectorPass(Emission& emission, const std::vector<Tile>& outputs, std::vector<Tile> inputs,
             std::vector<Instruction> instructions = {{.opcode = Opcode::vconvert}});

  /// The loops along which an input is not merely repeated.
  [[nodiscard]] Loops loops_of(size_t input) const;

  /// These return a position in the visit's `inputs`, or in its `scratch`.
  size_t add_table(const Tile& table);
  size_t add_scratch(DataType type, Loops loops = Loops().set());
  size_t add_partial_results(DataType type);

  /// Leaves it to the body to store its results, so that the one output needs no room on chip.
  void run_without_output(const std::function<void(const Visit&, const Tile& output)>& body);
  void run(const std::function<void(const Visit&)>& body);

 private:
  Emission& emission_;
  Nest nest_;
  std::vector<Instruction> instructions_;
  DataType widest_ = DataType::int8;
};

/// output = primitive(inputs...), element by element.
void map(Emission& emission, const Primitive& primitive, const Tile& output,
         std::vector<Tile> inputs);

/// Reduces `input` over the axes on which `output` has size 1.
void reduce(Emission& emission, const Primitive& primitive, const Tile& output, const Tile& input);

/// The primitive with the accumulator and the flags for this part of a reduction.
Primitive for_part(Primitive primitive, const Visit& visit, const Tile& partial_results);

/// Keeps every bit. The input is broadcast, and the two may be laid out differently.
void copy(Emission& emission, const Tile& output, const Tile& input);

/// `value` is an integer, or the bits of a float.
void fill(Emission& emission, const Tile& output, int64_t value);

}  // namespace tilesim
