#include "isa/assembly/manual.h"

#include "isa/assembly/instruction_text.h"

namespace tilesim {
namespace {

constexpr std::string_view kIntroduction = R"(# Instruction reference

`tilesim isa` prints this page from the tables that the assembler and the simulator use.
[The machine](kernels/machine.md) defines `output`, `a`, `b`, the roundings and the order of events.
[Timing](design/timing.md) gives the costs.

An instruction is one or more 32-bit words, with its opcode in bits 0 to 7 of word 0. Below,
`1:8-11` means bits 8 to 11 of word 1, and `4` means all of word 4; a list has one position for each
value. An address has two: a register, and an offset that is added to it. Negative numbers are two's
complement, a choice is stored as its place in the list (from 0), and all other bits are zero.
Opcodes from 0xc0 up are reserved for [users' own instructions](design/extending.md).
)";

std::string position(const Slot& slot) {
  const int bits = slot.field->bits_at(slot.index);
  if (bits == 64) return fmt::format("{} (low), {}", slot.word, slot.word + 1);
  if (bits == 32) return std::to_string(slot.word);
  if (bits == 1) return fmt::format("{}:{}", slot.word, slot.low_bit);
  return fmt::format("{}:{}-{}", slot.word, slot.low_bit, slot.low_bit + bits - 1);
}

std::string accepted(const Field& field) {
  const auto [min, max] = field.bounds;
  switch (field.syntax) {
    case Syntax::reg: return fmt::format("r0 to r{}", max);
    case Syntax::param_reg: return fmt::format("{}p1 to p{}", min == 0 ? "none, " : "", max);
    case Syntax::choice: return join(field.choices);
    case Syntax::pointer: return "an address";
    case Syntax::target: return "a label";
    default:
      if (min == signed_bounds(field.bits).min) return fmt::format("signed, {} bits", field.bits);
      return fmt::format("{} to {}", min, max);
  }
}

std::string field_table(const InstructionDef& row) {
  if (row.fields.empty()) return "";
  std::string text = "\n| Field | Position | Default |\n|---|---|---|\n";
  for (size_t i = 0; i < row.fields.size(); ++i) {
    const Field& field = *row.fields[i];
    std::vector<Slot> slots = encoding_of(row.opcode).slots;
    std::erase_if(slots, [&](const Slot& slot) { return slot.field != &field; });
    const std::string fallback = field.syntax == Syntax::strides
                                     ? "a whole tile's"
                                     : "`" + assembly::format_value(field, {}) + "`";
    text += fmt::format("| `{}` | {} | {} |\n", field.name, join(slots, ", ", position),
                        i < row.required ? "required" : fallback);
  }
  return text;
}

/// Neighbouring rows with the same fields share one section.
std::string sections() {
  std::string text = "\n## Instructions\n";
  for (std::span rest = instruction_table(); !rest.empty();) {
    const InstructionDef& first = rest[0];
    const std::span group(rest.begin(), std::ranges::find_if(rest, [&](const InstructionDef& row) {
                            return row.fields != first.fields;
                          }));
    text +=
        fmt::format("\n### {}\n\n| | Opcode | Words | Block | Effect |\n|---|---|---|---|---|\n",
                    join(group, ", ", &InstructionDef::mnemonic));
    for (const InstructionDef& row : group) {
      text += fmt::format("| `{}` | {:#04x} | {} | {} | {} |\n", row.mnemonic,
                          static_cast<int>(row.opcode), encoding_of(row.opcode).words, row.block,
                          row.summary);
    }
    text += field_table(first);
    rest = rest.subspan(group.size());
  }
  return text;
}

std::string glossary() {
  std::string text = "\n## Fields\n\n| Field | Values | Meaning |\n|---|---|---|\n";
  std::vector<const Field*> seen;
  for (const InstructionDef& row : instruction_table()) {
    for (const Field* field : row.fields) {
      if (std::ranges::count(seen, field) > 0) continue;
      seen.push_back(field);
      text += fmt::format("| `{}` | {} | {} |\n", field->name, accepted(*field), field->meaning);
    }
  }
  return text;
}

std::string blocks() {
  std::string text =
      "\n## Parameter blocks\n\nEvery field is a little-endian int32. A *channel scale*, which "
      "lies "
      "in the scratchpad,\nis 8 bytes: an int32 multiplier, an int16 shift and an int16 weight "
      "zero "
      "point.\n";
  for (const BlockLayout& layout : block_layouts()) {
    text += fmt::format(
        "\n### {}\n\nIt has {} bytes.\n\n| Offset | Field | Default | Meaning "
        "|\n|---|---|---|---|\n",
        layout.name, bytes_of(layout.defaults).size());
    for (size_t i = 0; i < layout.fields.size(); ++i) {
      const auto& [name, meaning, bounds] = layout.fields[i];
      const bool limited = bounds.min != INT32_MIN;
      text += fmt::format("| {} | `{}` | {} | {}{} |\n", 4 * i, name, layout.defaults[i], meaning,
                          limited ? fmt::format("; {} to {}", bounds.min, bounds.max) : "");
    }
  }
  return text;
}

}  // namespace

std::string instruction_manual() {
  return std::string(kIntroduction) + sections() + glossary() + blocks();
}

}  // namespace tilesim
