#include "isa/encoding/extensions.h"

namespace tilesim {
namespace {

struct Registry {
  std::vector<Extension> all;
  bool in_use = false;
};

Registry& registry() {
  static Registry one;
  return one;
}

void check_row(const InstructionDef& def, std::span<const InstructionDef> earlier) {
  for (const InstructionDef& other : earlier) {
    if (other.opcode != def.opcode && other.mnemonic != def.mnemonic) continue;
    const std::string_view owner = extension_of(other);
    throw InputError("{} ({:#04x}) has the {} of {} ({:#04x}), which is {}", def.mnemonic,
                     static_cast<int>(def.opcode),
                     other.opcode == def.opcode ? "opcode" : "mnemonic", other.mnemonic,
                     static_cast<int>(other.opcode),
                     owner.empty() ? "built in" : fmt::format("in the extension '{}'", owner));
  }
  if (std::ranges::count(block_layouts(), def.block, &BlockLayout::name) > 1) {
    throw InputError("{} gives its name to its parameter block, but a built-in layout has it",
                     def.mnemonic);
  }
}

}  // namespace

void add_extension(Extension extension) {
  if (registry().in_use) {
    throw InputError("the extension '{}' comes too late; accepted: an object at namespace scope",
                     printable(extension.name));
  }
  // In the order of their names, so that nothing depends on the order of linking.
  std::vector<Extension>& all = registry().all;
  const auto place = std::ranges::upper_bound(all, extension.name, {}, &Extension::name);
  all.insert(place, std::move(extension));
}

std::vector<InstructionDef> with_extensions(std::vector<InstructionDef> table) {
  registry().in_use = true;
  for (const Extension& extension : registry().all) {
    with_context(fmt::format("the extension '{}'", printable(extension.name)), [&] {
      if (extension.problem) throw InputError("{}", *extension.problem);
      if (std::ranges::count(registry().all, extension.name, &Extension::name) > 1) {
        throw InputError("another has the same name");
      }
      for (const InstructionDef& def : extension.rows) {
        check_row(def, table);
        table.push_back(def);
      }
    });
  }
  return table;
}

std::span<const Extension> extensions() {
  (void)instruction_table();
  return registry().all;
}

std::string_view extension_of(const InstructionDef& def) {
  for (const Extension& extension : registry().all) {
    if (std::ranges::count(extension.rows, def.opcode, &InstructionDef::opcode) > 0)
      return extension.name;
  }
  return "";
}

void require_extension(std::string_view name) {
  if (std::ranges::count(extensions(), name, &Extension::name) > 0) return;
  throw InputError(
      "the program needs the extension '{}'; this build has {}. To add one, build with "
      "-DTILESIM_EXTENSIONS=FILE.cpp",
      printable(name),
      extensions().empty() ? "none" : "only " + join(extensions(), ", ", &Extension::name));
}

}  // namespace tilesim
