#include "compiler/import/tflite/builtins.h"

namespace tilesim::tflite {

const OpDef* find_builtin(std::string_view name) {
  const auto found = std::ranges::find(
      operator_table(), name, [](const OpDef& definition) { return definition.tflite.builtin; });
  return name.empty() || found == operator_table().end() ? nullptr : &*found;
}

std::optional<int32_t> newest_version(std::string_view name) {
  if (const OpDef* definition = find_builtin(name)) return definition->tflite.version;
  const auto* found = std::ranges::find(kShapeArithmetic, name, &OpDef::TfliteName::builtin);
  return found == kShapeArithmetic.end() ? std::nullopt : std::optional(found->version);
}

}  // namespace tilesim::tflite
