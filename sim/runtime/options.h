#pragma once

// What a user can say about a session, in the words that all front ends share.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/backend/options.h"
#include "compiler/graph/open_sizes.h"
#include "isa/config/settings.h"
#include "models/interfaces/run_options.h"

namespace tilesim {

/// What a user said about the machine: a preset or a file, then KEY=VALUE changes.
struct MachineChoice {
  std::optional<std::string> config;
  std::vector<std::string> changes;

  /// A config replaces all of `base` but its numerics, which belong to a program.
  [[nodiscard]] Settings applied_to(const Settings& base = default_settings()) const;
  [[nodiscard]] std::vector<std::string> files() const;
};

struct SessionOptions {
  MachineChoice machine;
  ImportOptions importing;
  CompileOptions compiling;
  /// The path of Vela's debug database, which names the rows of a model that Vela has compiled.
  std::optional<std::string> debug_database;
};

/// `options` with the sizes of "NAME=N" arguments added. Throws an InputError for a bad one, and
/// for a name that it has already.
ImportOptions with_dims(ImportOptions options, std::span<const std::string> arguments);

/// The same for the "NAME=VALUE" arguments of -D.
ImportOptions with_defines(ImportOptions options, std::span<const std::string> arguments);

/// Throws an InputError that names `what`, unless the text is an integer within the bounds.
int64_t integer_option(std::string_view what, std::string_view text, Bounds accepted);

/// Throws an InputError if it is out of range.
std::optional<int64_t> tokens_to_generate(const std::optional<std::string>& count);

/// A limit that the user gave replaces those that stop an endless loop. Throws an InputError if it
/// is out of range.
RunOptions with_cycle_limit(RunOptions options, const std::optional<std::string>& cycles);

}  // namespace tilesim
