#include "sim/observe/report/isa_json.h"

#include <nlohmann/json.hpp>

#include "isa/encoding/codec.h"
#include "isa/encoding/extensions.h"

namespace tilesim {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::string_view, 8> kSyntaxNames = {
    "number", "choice", "register", "parameter_register", "address", "target", "sizes", "strides"};
static_assert(static_cast<size_t>(Syntax::strides) + 1 == kSyntaxNames.size());

Json or_null(std::string_view name) { return name.empty() ? Json() : Json(name); }

Json field_json(const InstructionDef& def, size_t position) {
  const Field& field = *def.fields[position];
  const bool required = position < def.required;
  Json values = Json::array();
  for (const Slot& slot : encoding_of(def.opcode).slots) {
    if (slot.field != &field) continue;
    const auto [min, max] = field.bounds_at(slot.index);
    const bool fixed_default = !required && field.syntax != Syntax::strides;
    values.push_back({{"word", slot.word},
                      {"bit", slot.low_bit},
                      {"bits", field.bits_at(slot.index)},
                      {"min", min},
                      {"max", max},
                      {"default", fixed_default ? Json(field.get({}, slot.index)) : Json()}});
  }
  return {{"name", field.name},
          {"kind", kSyntaxNames.at(static_cast<size_t>(field.syntax))},
          {"meaning", field.meaning},
          {"choices", std::vector(field.choices.begin(), field.choices.end())},
          {"values", values}};
}

Json instruction_json(const InstructionDef& def) {
  Json fields = Json::array();
  for (size_t i = 0; i < def.fields.size(); ++i) fields.push_back(field_json(def, i));
  return {{"mnemonic", def.mnemonic},
          {"opcode", static_cast<int>(def.opcode)},
          {"words", encoding_of(def.opcode).words},
          {"unit", Instruction{def.opcode}.is_ordering() ? Json() : Json(name_of(def.unit))},
          {"block", or_null(def.block)},
          {"extension", or_null(extension_of(def))},
          {"summary", def.summary},
          {"fields", fields}};
}

Json block_json(const BlockLayout& layout) {
  Json fields = Json::array();
  for (size_t i = 0; i < layout.fields.size(); ++i) {
    const auto& [name, meaning, bounds] = layout.fields[i];
    fields.push_back({{"name", name},
                      {"meaning", meaning},
                      {"offset", i * sizeof(int32_t)},
                      {"min", bounds.min},
                      {"max", bounds.max},
                      {"default", layout.defaults[i]}});
  }
  return {{"name", layout.name}, {"bytes", bytes_of(layout.defaults).size()}, {"fields", fields}};
}

}  // namespace

std::string isa_json() {
  Json all = {{"schema", 1}, {"instructions", Json::array()}, {"blocks", Json::array()}};
  for (const InstructionDef& def : instruction_table())
    all["instructions"].push_back(instruction_json(def));
  for (const BlockLayout& layout : block_layouts()) all["blocks"].push_back(block_json(layout));
  return all.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace tilesim
