#pragma once

// The functions of `tilesim._core`, in plain C++. `_core.pyi` gives their types in Python.

#include <tuple>

#include "sim/frontends/python/arguments.h"

namespace tilesim::python {

std::vector<std::string> settings(const Machine& machine);

/// Unless `model_only`, it also takes whatever else can be run.
Bytes compile(File file, const Machine& machine, const Inputs& inputs, const Compiling& compiling,
              bool model_only);
Bytes assemble(const File& file, const Machine& machine, const Words& defines);
Bytes disassemble(const Bytes& program);
/// A program: all of it, or nothing.
void save(const std::string& path, const Bytes& contents);

/// The name, NumPy's element type, shape, scales, zero points and axis.
using Declared = std::tuple<Bytes, std::string, std::vector<int64_t>, std::vector<float>,
                            std::vector<int64_t>, int64_t>;
/// The inputs and the outputs.
std::pair<std::vector<Declared>, std::vector<Declared>> interface(const File& program);

/// The outputs; each dumped tensor's name, id and values; the report as JSON and as a table; and
/// the page and the profile, which are empty unless asked for.
using Ran = std::tuple<std::vector<Bytes>, std::vector<std::tuple<Bytes, Bytes, Bytes>>, Bytes,
                       Bytes, Bytes, Bytes>;
Ran run(File file, const Machine& machine, const Inputs& inputs, const Compiling& compiling,
        const std::optional<std::string>& max_cycles, bool values, std::optional<bool> sanitize,
        const Extras& extras, const std::optional<Heading>& page,
        const std::optional<std::string>& debug_db, const Stepping& stepping);

/// Each gives its result as JSON and as a table.
std::pair<Bytes, Bytes> calibrate(const std::string& table, const Words& axes,
                                  const Machine& machine, const Compiling& compiling,
                                  const std::optional<std::string>& folds);
std::pair<Bytes, Bytes> traffic(const Words& streams, const Machine& machine);

std::vector<Bytes> find_checks(const std::string& path, bool whole_folder);

/// Whether it passed, the summary, the details, the report, and each finding's file, line and
/// message.
using Checked =
    std::tuple<bool, Bytes, Bytes, Bytes, std::vector<std::tuple<Bytes, int64_t, Bytes>>>;
Checked check(const std::string& path, const Machine& machine, const Words& input_arguments,
              const std::optional<std::string>& against, std::optional<bool> sanitize,
              const Importing& importing, const std::string& save_to,
              const std::optional<std::string>& runs, const std::optional<std::string>& seed);

}  // namespace tilesim::python
