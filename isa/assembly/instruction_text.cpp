#include "isa/assembly/instruction_text.h"

#include "isa/assembly/regions.h"
#include "isa/assembly/views.h"

namespace tilesim::assembly {
namespace {

int64_t parse_register(Tokens tokens, const Field& field, const Symbols& symbols) {
  const char prefix = field.syntax == Syntax::reg ? 'r' : 'p';
  const bool optional = &field == &field::params;
  const std::string text = text_of(tokens);
  if (optional && lower_case(text) == "none") return 0;
  const int64_t first = prefix == 'r' ? 0 : 1;
  const std::optional<int64_t> number = symbols.register_of(tokens[0], prefix);
  if (number && *number >= first && *number <= field.bounds.max) return *number;
  throw TextError(tokens[0], "{} is '{}'; accepted: {}{} to {}{}{}, or a name from .reg",
                  field.name, printable(text), prefix, first, prefix, field.bounds.max,
                  optional ? ", none" : "");
}

/// A shape, a window or strides may leave out outer axes.
std::vector<int64_t> parse_list(Tokens tokens, const Field& field, const Symbols& symbols) {
  std::vector<int64_t> values = symbols.integers(tokens);
  const bool exact = &field == &field::step || &field == &field::dilation || &field == &field::pad;
  const int64_t missing = field.count - std::ssize(values);
  if (!tokens[0].is('[') || values.empty() || missing < 0 || (exact && missing > 0)) {
    throw TextError(tokens[0], "{} takes a list of {}{} values in brackets", field.name,
                    exact ? "" : "1 to ", field.count);
  }
  values.insert(values.begin(), missing, field.syntax == Syntax::strides ? 0 : 1);
  return values;
}

int64_t parse_number(Tokens tokens, const Field& field, const Symbols& symbols, DataType dst_type) {
  if (&field == &field::value && is_float(dst_type)) {
    Bytes bits;
    symbols.append_element(tokens, dst_type, bits);
    bits.resize(sizeof(int64_t));
    return load_as<int64_t>(bits.data());
  }
  const int64_t value = symbols.integer(tokens);
  const bool upper_half =
      &field == &field::imm && value > INT32_MAX && std::in_range<uint32_t>(value);
  return upper_half ? static_cast<int32_t>(value) : value;
}

std::vector<int64_t> parse_values(Tokens tokens, const Field& field, const Symbols& symbols,
                                  DataType dst_type) {
  switch (field.syntax) {
    case Syntax::reg:
    case Syntax::param_reg: return {parse_register(tokens, field, symbols)};
    case Syntax::choice:
      return {static_cast<int64_t>(choice_of(tokens, field.choices, field.name))};
    case Syntax::sizes:
    case Syntax::strides: return parse_list(tokens, field, symbols);
    case Syntax::pointer: {
      const Pointer pointer = symbols.pointer(tokens);
      return {static_cast<int64_t>(pointer.base), pointer.offset.value};
    }
    default: return {parse_number(tokens, field, symbols, dst_type)};
  }
}

void assign(Instruction& instruction, const Field& field, Tokens tokens, const Symbols& symbols) {
  const std::vector<int64_t> values = parse_values(tokens, field, symbols, instruction.dst_type);
  for (int i = 0; i < field.count; ++i) {
    at_token(tokens[0], [&] { check_value(field, i, values[i]); });
    field.set(instruction, i, values[i]);
  }
}

/// `type` stands for the types that are not given.
void take_types(Instruction& instruction, const Operands& operands, const Symbols& symbols) {
  const InstructionDef& def = definition_of(instruction.opcode);
  const std::optional<Tokens> common = operands.find(field::type.name);
  if (common && def.has(field::bias_type)) {
    const auto type = static_cast<DataType>(choice_of(*common, kDataTypeNames, field::type.name));
    if (is_float(type)) instruction.bias_type = type;  // an integer bias is wider than the rest
  }
  take_tensor_types(instruction, operands, symbols);
  for (const Field* type :
       {&field::dst_type, &field::src_type, &field::src2_type, &field::weight_type}) {
    const std::optional<Tokens> own = operands.find(type->name);
    const std::optional<Tokens> tokens = own ? own : common;
    if (tokens && def.has(*type)) assign(instruction, *type, *tokens, symbols);
  }
}

std::string format_pointer(int64_t base, int64_t offset) {
  return base == 0 ? fmt::format("{:#x}", offset) : fmt::format("r{}+{:#x}", base, offset);
}

}  // namespace

const InstructionDef& definition_named(const Token& mnemonic) {
  static const auto names = names_of(instruction_table(), &InstructionDef::mnemonic);
  return instruction_table()[choice_of({&mnemonic, 1}, names, "mnemonic")];
}

Instruction parse_instruction(const Statement& statement, const Symbols& symbols,
                              ProgramBuilder& builder) {
  const InstructionDef& def = definition_named(statement.head);
  std::vector<std::string_view> names = names_of(def.fields, &Field::name);
  if (def.has(field::dst_type) || def.has(field::src_type)) names.push_back(field::type.name);
  const Operands operands(statement, names);
  Views views(def, operands, symbols);
  for (size_t i = 0; i < def.required; ++i) {
    if (!views.may_give(*def.fields[i])) (void)operands[names[i]];
  }

  Instruction instruction{.opcode = def.opcode};
  take_types(instruction, operands, symbols);  // first, since a value is read by its type
  instruction.add_bias = operands.find(field::bias.name).has_value();
  instruction.per_channel = operands.find(field::scales.name).has_value();
  instruction.has_zeros = operands.find(field::weight_zeros.name).has_value();
  for (const Field* field : def.fields) {
    if (const std::optional<Tokens> tokens = operands.find(field->name)) {
      assign(instruction, *field, *tokens, symbols);
    }
  }
  if (!instruction.start || !instruction.finish) (void)operands[field::acc.name];

  views.give_shapes(instruction);
  for (const Field* field : def.fields) {
    if (field->syntax != Syntax::strides || operands.find(field->name)) continue;
    const Instruction whole = builder.with_default_strides(instruction);
    for (int i = 0; i < field->count; ++i) field->set(instruction, i, field->get(whole, i));
  }
  views.give_strides(instruction);
  check_instruction(instruction);
  check_regions(instruction, operands, symbols);
  for (const Field* address : def.fields) {
    if (const auto named = region_of(*address, operands, symbols)) {
      builder.name_operand(std::string(address->name), std::string(named->name.text));
    }
  }
  return instruction;
}

std::string format_value(const Field& field, const Instruction& instruction) {
  const int64_t first = field.get(instruction, 0);
  switch (field.syntax) {
    case Syntax::reg: return fmt::format("r{}", first);
    case Syntax::param_reg: return first == 0 ? "none" : fmt::format("p{}", first);
    case Syntax::choice: return std::string(field.choices[first]);
    case Syntax::pointer: return format_pointer(first, field.get(instruction, 1));
    case Syntax::sizes:
    case Syntax::strides: {
      std::string text = "[" + std::to_string(first);
      for (int i = 1; i < field.count; ++i)
        (text += ',') += std::to_string(field.get(instruction, i));
      return text += ']';
    }
    default:
      if (&field == &field::value && is_float(instruction.dst_type)) {
        return fmt::format("{:#x}", first);
      }
      // The digits of the lowest integer alone would not fit.
      return first == INT64_MIN ? fmt::format("{}-1", first + 1) : std::to_string(first);
  }
}

std::string format_instruction(const Instruction& instruction, std::string_view target_label) {
  const InstructionDef& def = definition_of(instruction.opcode);
  const bool ordering = def.has(field::flag);
  const size_t unnamed = def.semantics.has_value() || ordering ? 0 : def.required;
  std::string text(def.mnemonic);
  text.reserve(24 * def.fields.size());
  for (size_t i = 0; i < def.fields.size(); ++i) {
    const Field& field = *def.fields[i];
    text += i == 0 ? " " : ", ";
    if (i >= unnamed) text.append(field.name) += '=';
    const bool labelled = field.syntax == Syntax::target && !target_label.empty();
    text += labelled ? std::string(target_label) : format_value(field, instruction);
  }
  return text;
}

}  // namespace tilesim::assembly
