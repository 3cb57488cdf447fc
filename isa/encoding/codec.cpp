#include "isa/encoding/codec.h"

namespace tilesim {
namespace {

constexpr int kWordBits = 32;
constexpr int kOpcodeBits = 8;

Encoding lay_out(const InstructionDef& def) {
  std::vector<Slot> slots;
  int word = 0;
  int used = kOpcodeBits;
  for (const bool narrow : {true, false}) {
    for (const Field* field : def.fields) {
      for (int index = 0; index < field->count; ++index) {
        const int bits = field->bits_at(index);
        if ((bits < kWordBits) != narrow) continue;
        if (used + bits > kWordBits) {
          word += static_cast<int>(ceil_div(used, kWordBits));
          used = 0;
        }
        slots.push_back({field, index, word, used});
        used += bits;
      }
    }
  }
  return {slots, word + ceil_div(used, kWordBits)};
}

uint64_t mask_of(int bits) { return UINT64_MAX >> (64 - bits); }

/// Of fields that are each in range.
void check_combination(const Instruction& instruction) {
  const auto& semantics = definition_of(instruction.opcode).semantics;
  if (!semantics) return;
  if (Dims(instruction.shape).product() > kMaxTileElements) {
    throw InputError("shape is {}; accepted: up to {} elements", bracketed(instruction.shape),
                     kMaxTileElements);
  }
  semantics->check(instruction);
}

}  // namespace

const Encoding& encoding_of(Opcode opcode) {
  static const auto encodings = [] {
    std::vector<Encoding> all;
    for (const InstructionDef& def : instruction_table()) all.push_back(lay_out(def));
    return all;
  }();
  return encodings[&definition_of(opcode) - instruction_table().data()];
}

void check_value(const Field& field, int index, int64_t value) {
  const Bounds bounds = field.bounds_at(index);
  if (bounds.contains(value)) return;
  throw InputError("{}{} is {}; accepted: {}",
                   field.is_base(index)                                 ? "the register of "
                   : field.count > 1 && field.syntax != Syntax::pointer ? "a value of "
                                                                        : "",
                   field.name, value,
                   field.choices.empty() ? fmt::format("{} to {}", bounds.min, bounds.max)
                                         : join(field.choices));
}

void check_instruction(const Instruction& instruction) {
  for (const Slot& slot : encoding_of(instruction.opcode).slots) {
    check_value(*slot.field, slot.index, slot.field->get(instruction, slot.index));
  }
  check_combination(instruction);
}

void encode(const Instruction& instruction, std::vector<Word>& code) {
  check_instruction(instruction);
  const Encoding& encoding = encoding_of(instruction.opcode);
  code.resize(code.size() + encoding.words);
  const std::span<Word> words = std::span(code).last(encoding.words);
  words[0] = static_cast<Word>(instruction.opcode);
  for (const Slot& slot : encoding.slots) {
    const int bits = slot.field->bits_at(slot.index);
    const uint64_t value = slot.field->get(instruction, slot.index) & mask_of(bits);
    words[slot.word] |= static_cast<Word>(value << slot.low_bit);
    if (bits > kWordBits) words[slot.word + 1] = static_cast<Word>(value >> kWordBits);
  }
}

Instruction decode(std::span<const Word> code) {
  Instruction instruction{.opcode = static_cast<Opcode>(code.front() & mask_of(kOpcodeBits))};
  const InstructionDef& def = definition_of(instruction.opcode);
  const Encoding& encoding = encoding_of(instruction.opcode);
  if (std::ssize(code) < encoding.words) {
    throw InputError("{} takes {} words, but the code ends after {}", def.mnemonic, encoding.words,
                     code.size());
  }
  // What is left when the opcode and each field have been taken out.
  std::vector<Word> rest(code.begin(), code.begin() + encoding.words);
  rest[0] &= ~mask_of(kOpcodeBits);
  for (const Slot& slot : encoding.slots) {
    const int bits = slot.field->bits_at(slot.index);
    uint64_t raw = code[slot.word] >> slot.low_bit;
    if (bits > kWordBits) raw |= uint64_t{code[slot.word + 1]} << kWordBits;
    const bool is_signed = slot.field->bounds_at(slot.index).min < 0;
    const auto value = is_signed ? static_cast<int64_t>(raw << (64 - bits)) >> (64 - bits)
                                 : static_cast<int64_t>(raw & mask_of(bits));
    check_value(*slot.field, slot.index, value);
    slot.field->set(instruction, slot.index, value);
    rest[slot.word] &= ~(mask_of(bits) << slot.low_bit);
    if (bits > kWordBits) rest[slot.word + 1] = 0;
  }

  check_combination(instruction);
  if (std::ranges::count(rest, 0) < encoding.words) {
    throw InputError("{} has a bit set that belongs to no field", def.mnemonic);
  }
  return instruction;
}

std::optional<Instruction> try_decode(std::span<const Word> code) {
  try {
    return decode(code);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace tilesim
