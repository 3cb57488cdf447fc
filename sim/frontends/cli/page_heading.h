#pragma once

#include "isa/base/text.h"
#include "sim/frontends/cli/commands.h"
#include "sim/observe/html/document.h"

namespace tilesim::cli {

/// A file and its folder, since so many models are called model.tflite.
inline std::string end_of_path(std::string_view path) {
  const size_t file = path.rfind('/');
  const size_t folder = file == std::string_view::npos || file == 0 ? std::string_view::npos
                                                                    : path.rfind('/', file - 1);
  return printable(path.substr(folder + 1));
}

inline PageHeading page_heading(const Arguments& arguments) {
  std::vector<std::string> machine = arguments.machine.changes;
  if (arguments.machine.config)
    machine.insert(machine.begin(), end_of_path(*arguments.machine.config));
  return {join(arguments.operands, ", ", end_of_path), join(machine, ", ", printable)};
}

}  // namespace tilesim::cli
