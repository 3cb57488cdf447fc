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

void check_row(const Row& row, std::span<const Row> earlier) {
  for (const Row& other : earlier) {
    if (other.opcode != row.opcode && other.mnemonic != row.mnemonic) continue;
    const std::string_view owner = extension_of(other);
    throw InputError("{} ({:#04x}) has the {} of {} ({:#04x}), which is {}", row.mnemonic,
                     static_cast<int>(row.opcode),
                     other.opcode == row.opcode ? "opcode" : "mnemonic", other.mnemonic,
                     static_cast<int>(other.opcode),
                     owner.empty() ? "built in" : fmt::format("in the extension '{}'", owner));
  }
  if (std::ranges::count(block_layouts(), row.block, &BlockLayout::name) > 1) {
    throw InputError("{} gives its name to its parameter block, but a built-in layout has it",
                     row.mnemonic);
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

std::vector<Row> with_extensions(std::vector<Row> table) {
  registry().in_use = true;
  for (const Extension& extension : registry().all) {
    with_context(fmt::format("the extension '{}'", printable(extension.name)), [&] {
      if (extension.problem) throw InputError("{}", *extension.problem);
      if (std::ranges::count(registry().all, extension.name, &Extension::name) > 1) {
        throw InputError("another has the same name");
      }
      for (const Row& row : extension.rows) {
        check_row(row, table);
        table.push_back(row);
      }
    });
  }
  return table;
}

std::span<const Extension> extensions() {
  (void)instruction_table();
  return registry().all;
}

std::string_view extension_of(const Row& row) {
  for (const Extension& extension : registry().all) {
    if (std::ranges::count(extension.rows, row.opcode, &Row::opcode) > 0) return extension.name;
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
