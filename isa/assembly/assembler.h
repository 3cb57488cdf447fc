#pragma once

#include <map>

#include "isa/program/program.h"

namespace tilesim {

struct AssemblerOptions {
  /// Names the text in errors and faults. Included files are relative to it.
  std::string path = "<text>";
  /// The settings to start from; `.machine` lines change them. Their numerics must be the
  /// defaults or the text's own, since nothing here would apply them.
  Settings settings = default_settings();
  /// Record the text's own lines even where `.source` and `.line` give others.
  bool own_lines = false;
  /// If set, receives the path of each file that the text includes.
  std::vector<std::string>* included = nullptr;
  /// Values that replace those of the text's `.equ` lines.
  std::map<std::string, int64_t> defines;
};

/// Throws an InputError that starts with "path:line:column: ".
Program assemble(std::string_view text, const AssemblerOptions& options = {});

/// Throws an InputError that lists the names, unless it is one of them.
void require_equate(std::string_view name, std::span<const std::string> equates);

}  // namespace tilesim
