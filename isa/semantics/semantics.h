#pragma once

// What a tile instruction touches, computes and costs, as plain functions. They take instructions
// whose pointers already include their base registers.

#include <optional>
#include <vector>

#include "isa/config/settings.h"
#include "isa/instructions/fields.h"
#include "isa/instructions/footprint.h"
#include "isa/instructions/parameter_blocks.h"
#include "isa/semantics/simd/kernels.h"
#include "isa/timing/cost.h"
#include "isa/types/elements.h"
#include "isa/types/type_set.h"

namespace tilesim {

using ParamBytes = std::array<uint8_t, kParamRegisterBytes>;

/// The state that one instruction sees, and where its result goes.
struct Execution {
  const Instruction& instruction;
  const ParamBytes& params;
  ByteView scratchpad;
  /// The elements of the written tile, in dense order.
  ByteSpan result;
  /// Null takes the general path throughout, which tests compare the kernels with.
  const simd::KernelSet* kernels = nullptr;

  template <class Struct>
  [[nodiscard]] Struct block() const {
    return instruction.params == ParamRegister::none ? Struct{} : load_as<Struct>(params.data());
  }
  [[nodiscard]] std::vector<int64_t> integers(const Tile& tile) const {
    return decode_integers(tile.type, gather(tile, scratchpad));
  }
  [[nodiscard]] std::vector<float> floats(const Tile& tile) const {
    return decode_floats(tile.type, gather(tile, scratchpad));
  }
};

struct InstructionSemantics {
  /// Throws an InputError for a combination of fields that the hardware does not have.
  void (*check)(const Instruction&);
  Footprint (*footprint)(const Instruction&);
  Cost (*cost)(const Instruction&, const Settings&);
  /// The general path, which defines the result; `compute` in plans/plan.h may take a faster one.
  /// Null for a transfer, which only moves elements of its first source to its destination.
  void (*execute)(const Execution&);
};

using Fields = std::vector<const Field*>;

/// Everything that there is to know about one instruction.
///
/// Stored programs depend on it: never change an opcode, or the order or width of its fields. A
/// narrow field whose 0 means the old behaviour may be appended, if the spare bits hold it.
struct InstructionDef {
  Opcode opcode;
  std::string_view mnemonic;
  /// For `signal` and `wait` the operands decide instead; see `unit_of`.
  Unit unit;
  /// In the order of the assembly text and of the encoding. The first `required` have no default.
  Fields fields;
  size_t required;
  /// The layout that `params` is read with, or empty.
  std::string_view block;
  /// Empty unless the instruction works on tiles.
  std::optional<InstructionSemantics> semantics;
  std::string_view summary;

  [[nodiscard]] bool has(const Field& field) const {
    return std::ranges::count(fields, &field) > 0;
  }
};

// The instructions of each family, which are defined beside their semantics.
std::vector<InstructionDef> sequencer_instructions();
std::vector<InstructionDef> transfer_instructions();
std::vector<InstructionDef> matrix_instructions();
std::vector<InstructionDef> unary_instructions();
std::vector<InstructionDef> float_instructions();
std::vector<InstructionDef> binary_instructions();
std::vector<InstructionDef> select_instructions();
std::vector<InstructionDef> reduction_instructions();

/// Throws an InputError if floats and integers mix, or if floats come with a parameter block.
void require_one_domain(const Instruction& instruction, std::initializer_list<DataType> types);

}  // namespace tilesim
