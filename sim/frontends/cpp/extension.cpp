// From a user's definition to a row of the instruction table.

#include <deque>
#include <set>

#include "isa/assembly/statement.h"
#include "isa/encoding/extensions.h"
#include "isa/instructions/user_blocks.h"
#include "sim/frontends/cpp/boundary.h"
#include "sim/frontends/cpp/user_instruction.h"

namespace tilesim {
namespace {

/// Own operands are kept in members that no other field of such a row uses.
constexpr std::array kOperandMakers = {
    field::make<&Instruction::imm>, field::make<&Instruction::value>,
    field::make<&Instruction::flag>, field::make<&Instruction::target>};

std::deque<UserInstruction>& user_instructions() {
  static std::deque<UserInstruction> all;
  return all;
}

void check_range(std::string_view what, int64_t value, Bounds bounds) {
  if (bounds.contains(value)) return;
  throw InputError("{} is {}; accepted: {} to {}", what, value, bounds.min, bounds.max);
}

void check_name(std::string_view what, const std::string& name) {
  if (assembly::is_name(name) && name[0] != '.' && lower_case(name) == name) return;
  throw InputError("{} is '{}'; accepted: small letters, digits, _ and ., from a letter on", what,
                   printable(name));
}

void take_name(std::string_view what, const std::string& name, std::set<std::string_view>& taken) {
  check_name(fmt::format("the name of {}", what), name);
  if (!taken.insert(name).second) throw InputError("{} is named '{}', which is taken", what, name);
}

int bits_for(Bounds bounds) {
  const auto largest = static_cast<uint64_t>(std::max(bounds.max, -1 - bounds.min));
  return std::max(static_cast<int>(std::bit_width(largest)) + (bounds.min < 0 ? 1 : 0), 1);
}

std::vector<Field> own_fields(const api::Instruction& definition) {
  check_range("the number of operands", std::ssize(definition.operands),
              {0, kOperandMakers.size()});
  std::set<std::string_view> taken = {
      "dst",      "src",       "src2",        "shape",       "params",       "type",  "dst_type",
      "src_type", "src2_type", "dst_strides", "src_strides", "src2_strides", "target"};
  std::vector<Field> fields;
  for (const auto& [name, meaning, min, max] : definition.operands) {
    take_name("an operand", name, taken);
    check_range(fmt::format("the max of {}", name), max, {min, INT32_MAX});
    const auto make = kOperandMakers.at(fields.size());
    fields.push_back(make(name, Syntax::number, bits_for({min, max}), {min, max}, meaning, {}));
  }
  return fields;
}

BlockLayout layout_for(const api::Instruction& definition) {
  check_range("the number of parameters", std::ssize(definition.parameters),
              {0, kParamRegisterBytes / sizeof(int32_t)});
  std::set<std::string_view> taken = {"name",  "layout",    "address",
                                      "scale", "src_scale", "src2_scale"};
  BlockLayout layout{definition.mnemonic};
  for (const auto& [name, meaning, default_value, min, max] : definition.parameters) {
    take_name("a parameter", name, taken);
    check_range(fmt::format("the default of {}", name), default_value, {min, max});
    layout.fields.push_back({name, meaning, {min, max}});
    layout.defaults.push_back(default_value);
  }
  return layout;
}

InstructionDef row_for(const api::Instruction& definition, std::span<const Field> operands) {
  InstructionDef row{
      .opcode = static_cast<Opcode>(definition.opcode),
      .mnemonic = definition.mnemonic,
      .unit = definition.unit == api::Instruction::Unit::matrix ? Unit::matrix : Unit::vector,
      .semantics = kUserSemantics,
      .summary = definition.summary};
  const auto add_for_each_tile = [&](std::array<const Field*, 3> fields) {
    row.fields.insert(row.fields.end(), fields.begin(), fields.begin() + 1 + definition.sources);
  };
  add_for_each_tile({&field::dst, &field::src, &field::src2});
  row.fields.push_back(&field::shape);
  for (const Field& operand : operands) row.fields.push_back(&operand);
  row.required = row.fields.size();
  if (!definition.parameters.empty()) {
    row.fields.push_back(&field::params);
    row.block = row.mnemonic;
  }
  add_for_each_tile({&field::dst_type, &field::src_type, &field::src2_type});
  add_for_each_tile({&field::dst_strides, &field::src_strides, &field::src2_strides});
  return row;
}

InstructionDef add_instruction(const api::Instruction& given) {
  check_name("a mnemonic", given.mnemonic);
  return with_context(given.mnemonic, [&] {
    if (!Bounds{kFirstUserOpcode, UINT8_MAX}.contains(given.opcode)) {
      throw InputError("the opcode is {:#04x}; accepted: {:#x} to 0xff", given.opcode,
                       kFirstUserOpcode);
    }
    check_range("the number of sources", given.sources, {0, 2});
    if (!given.cost || !given.execute) throw InputError("it needs both `cost` and `execute`");

    auto& [definition, operands, row] =
        user_instructions().emplace_back(UserInstruction{given, {}, {Opcode::nop}});
    operands = own_fields(definition);
    row = row_for(definition, operands);
    if (!row.block.empty()) user_block_layouts().push_back(layout_for(definition));
    return row;
  });
}

}  // namespace

const UserInstruction& user_instruction(Opcode opcode) {
  return *std::ranges::find(user_instructions(), opcode,
                            [](const UserInstruction& one) { return one.row.opcode; });
}

api::Extension::Extension(const std::string& name, const std::vector<Instruction>& instructions) {
  tilesim::Extension extension{name};
  try {
    check_name("its name", name);
    for (const Instruction& one : instructions) extension.rows.push_back(add_instruction(one));
  } catch (const InputError& error) {
    extension.problem = error.what();
  }
  with_public_errors([&] { add_extension(std::move(extension)); });
}

}  // namespace tilesim
