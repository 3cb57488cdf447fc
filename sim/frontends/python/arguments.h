#pragma once

// What Python passes. Files are their bytes, and arrays are .npy files.

#include <tuple>

#include "sim/runtime/session.h"

namespace tilesim::python {

/// A path, which names it and places the files that it includes, and its contents.
using File = std::pair<std::string, Bytes>;
/// A preset or a path, and "KEY=VALUE" changes.
using Machine = std::pair<std::optional<std::string>, std::vector<std::string>>;
/// They all have names, or none has.
using Inputs = std::vector<std::pair<std::optional<std::string>, Bytes>>;
using Words = std::vector<std::string>;
/// "NAME=N" for open sizes, a signature, a weight format, where a part begins and ends, and
/// "NAME=VALUE" for a kernel's constants.
using Importing =
    std::tuple<Words, std::optional<std::string>, std::optional<std::string>, Words, Words, Words>;
/// Whether to stream, how many tokens to generate, and "INPUT=OUTPUT" for state.
using Stepping = std::tuple<bool, std::optional<std::string>, Words>;
/// Whether to dump the tensors, profile the lines, measure the accuracy and rank the resources; and
/// the labels.
using Extras = std::tuple<bool, bool, bool, bool, std::optional<Bytes>>;
/// Whether to fuse, whether to compact, and how to import.
using Compiling = std::tuple<bool, bool, Importing>;
/// What was run, and on what.
using Heading = std::pair<std::string, std::string>;

inline MachineChoice choice_of(const Machine& machine) { return {machine.first, machine.second}; }

ImportOptions importing_of(const Importing& importing);
inline SessionOptions options_of(const Machine& machine, const Compiling& compiling) {
  const auto& [fuse, compact, importing] = compiling;
  return {choice_of(machine), importing_of(importing), {.fuse = fuse, .compact = compact}};
}

/// For text that need not be UTF-8, since it may hold names from a file.
inline Bytes raw(std::string_view text) { return copy_of(bytes_of(text)); }

/// What stands for an input's path in messages.
std::string place_of(const Inputs& inputs, size_t index);

/// The inputs must outlive it.
InputSource arrays_from(const Inputs& inputs);

/// As "KEY=VALUE", for all keys.
std::vector<std::string> changes_to(const Settings& machine);

}  // namespace tilesim::python
