#pragma once

// Which file each run of a batch came from.

#include "sim/io/output_files.h"
#include "sim/runtime/session.h"

namespace tilesim {

/// As CSV, with a column for each input that a folder gave. Empty if there is none.
std::string run_list(const Session& session);

/// Writes it beside the outputs in `folder`. An empty one only removes an earlier list.
void add_run_list(OutputFiles& files, const std::string& folder, const std::string& list);

}  // namespace tilesim
