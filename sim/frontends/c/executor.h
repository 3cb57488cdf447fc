#pragma once

// The two phases, as far as they are the same for every operator.

#include "sim/frontends/c/call.h"
#include "sim/frontends/c/include/tilesim.h"

namespace tilesim::c_api {

/// Compiles the call. `function` is the second phase that may run it.
void prepare(std::string_view function, Call call, uint64_t* workspace_size,
             tilesimOpExecutor** executor);

/// Simulates, with the workspace as the machine's external memory. A refused argument leaves the
/// executor as it was.
tilesimStatus launch(const char* function, void* workspace, uint64_t workspace_size,
                     tilesimOpExecutor* executor, tilesimStream stream) noexcept;

}  // namespace tilesim::c_api
