#pragma once

#include "isa/program/program.h"

namespace tilesim {

struct AssemblerOptions {
  /// Names the text in errors and faults. Included files are relative to it.
  std::string path = "<text>";
  /// The settings to start from; `.machine` lines change them.
  Settings settings = default_settings();
  /// Record the text's own lines even where `.source` and `.line` give others.
  bool own_lines = false;
};

/// Throws an InputError that starts with "path:line:column: ".
Program assemble(std::string_view text, const AssemblerOptions& options = {});

}  // namespace tilesim
