#pragma once

// The folders of -o and --dump. Either also retires the other's files, if the dump there is of
// another program.

#include "sim/io/output_files.h"
#include "sim/observe/report/dump.h"

namespace tilesim::cli {

/// Retires the outputs that are there, and gives the paths of the program's. Throws an InputError
/// if the folder is a case, whose outputs are its answers.
std::vector<std::string> claim_outputs(OutputFiles& files, const std::string& folder,
                                       const Program& program);

/// Retires the dump that is there. Throws an InputError for a tensor that is no part of it.
void claim_dump(OutputFiles& files, const std::string& folder, const Program& program);
void add_dump(OutputFiles& files, const std::string& folder, const Program& program,
              std::span<const DumpedTensor> dump);

}  // namespace tilesim::cli
