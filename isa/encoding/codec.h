#pragma once

// Instructions as 32-bit words. The opcode is the low byte of the first. Values narrower than a
// word follow it in the row's order, from low bits to high, moving on to the next word when one
// would not fit. Then each remaining value takes a word of its own (two for 64 bits, low first).
// Bits that no field uses are zero.

#include "isa/encoding/table.h"

namespace tilesim {

using Word = uint32_t;

/// Where one value of a field lies.
struct Slot {
  const Field* field;
  int index;
  int word;
  int low_bit;
};

struct Encoding {
  std::vector<Slot> slots;
  int64_t words;
};

const Encoding& encoding_of(Opcode opcode);

/// Throws an InputError that names the field, its value and the accepted ones.
void check_value(const Field& field, int index, int64_t value);

/// Throws an InputError unless every field is in range and they go together.
void check_instruction(const Instruction& instruction);

/// Appends the instruction's words. Throws an InputError, and appends nothing, if it is not legal.
void encode(const Instruction& instruction, std::vector<Word>& code);

/// Decodes the instruction that `code` starts with. Throws an InputError if it is not legal.
Instruction decode(std::span<const Word> code);

/// The same, but empty if it is not legal.
std::optional<Instruction> try_decode(std::span<const Word> code);

}  // namespace tilesim
