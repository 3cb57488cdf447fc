#pragma once

// SystemC simulates in one thread, so work goes in parallel as processes.

#include <functional>
#include <string>

namespace tilesim {

struct ProcessResult {
  /// What the work returned. It is empty if there is a `failure`.
  std::string output;
  /// How the process ended, if the work did not return: "signal 11 (Segmentation fault)".
  std::string failure;
  double seconds = 0;
};

/// How many processors this process may use.
size_t usable_processors();

/// For a host that may not fork, such as Python: the work is done in turn, in the caller.
inline constexpr size_t kNoProcesses = 0;

/// Calls `work` for each index below `count`, each in a copy of this process and up to `at_once` at
/// a time. `done` gets the results in this process, as they come. The caller has one thread.
void run_in_processes(size_t count, size_t at_once, const std::function<std::string(size_t)>& work,
                      const std::function<void(size_t, ProcessResult)>& done);

}  // namespace tilesim
