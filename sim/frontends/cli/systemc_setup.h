#pragma once

namespace tilesim::cli {

/// SystemC prints its reports to standard output, where they would mix with results.
void log_systemc_reports();

}  // namespace tilesim::cli
