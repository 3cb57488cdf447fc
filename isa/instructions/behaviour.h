#pragma once

// What a tile instruction touches, computes and costs, as plain functions. They take instructions
// whose pointers already include their base registers.

#include <vector>

#include "isa/base/limits.h"
#include "isa/data/elements.h"
#include "isa/instructions/blocks.h"
#include "isa/instructions/cost.h"
#include "isa/kernels/kernels.h"
#include "isa/settings/settings.h"

namespace tilesim {

/// The bytes that an instruction reads and writes. Each writes exactly one tile.
struct Footprint {
  Tile write;
  std::vector<Tile> reads;
};

using ParamBytes = std::array<uint8_t, kParamRegisterBytes>;

/// The state that one instruction sees, and where its result goes.
struct Execution {
  const Instruction& instruction;
  const ParamBytes& params;
  ByteView scratchpad;
  /// The elements of the written tile, in dense order.
  ByteSpan result;
  /// Null takes the general path throughout, which tests compare the kernels with.
  const kernels::KernelSet* kernels = nullptr;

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

struct Behaviour {
  /// Throws an InputError for a combination of fields that the hardware does not have.
  void (*check)(const Instruction&);
  Footprint (*footprint)(const Instruction&);
  Cost (*cost)(const Instruction&, const Settings&);
  /// Null for a transfer, which only moves elements of its first source to its destination.
  void (*execute)(const Execution&);
};

extern const Behaviour kTransfer, kIndexedLoad;
extern const Behaviour kMatrix;
extern const Behaviour kFill, kConvert, kAbs, kSign, kClz, kLookup;
extern const Behaviour kRound, kSqrt, kExp, kLog;
extern const Behaviour kCompare, kSelect;
extern const Behaviour kAdd, kSub, kMul, kDiv, kMax, kMin, kShl, kShr, kScale, kMac;
extern const Behaviour kReduce, kMean;

// Checks that several instructions share. Each throws an InputError that names the field.
void require_integer(std::string_view field, DataType type);
void require_type(std::string_view field, DataType type, std::initializer_list<DataType> accepted);
/// Floats and integers do not mix, and float arithmetic takes no parameter block.
void require_one_domain(const Instruction& instruction, std::initializer_list<DataType> types);

Footprint unary_footprint(const Instruction& instruction);
Footprint binary_footprint(const Instruction& instruction);

/// The partial sums of an instruction with `start` and `finish` flags: dense, shaped like `dst`.
Tile partial_sums(const Instruction& instruction);

/// Adds the partial sums to what is read unless the instruction starts them, and writes them
/// unless it finishes them.
Footprint accumulating_footprint(const Instruction& instruction, std::vector<Tile> reads);

/// Faults if a tile in the scratchpad leaves it, or is larger than any instruction may touch.
void check_footprint(const Footprint& footprint, int64_t scratchpad_size);

}  // namespace tilesim
