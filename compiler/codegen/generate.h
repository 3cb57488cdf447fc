#pragma once

#include "compiler/memory/plan.h"

namespace tilesim {

struct CodeOptions {
  /// If not, dense tiles go row by row too.
  bool compact = true;
  std::optional<int64_t> parameter_distance;
};

/// Makes the instructions of every tile, declares all that the model has, and lets the queues and
/// the cores overlap. `plan` is of the whole `module`, whose constants the program takes. The
/// program has passed `check_program`.
///
/// Nothing if the model would have too many instructions, whose nodes are then added to `failures`.
std::optional<Program> generate_program(KernelModule module, const Plan& plan,
                                        const Settings& settings, const CodeOptions& options,
                                        Failures& failures);

}  // namespace tilesim
