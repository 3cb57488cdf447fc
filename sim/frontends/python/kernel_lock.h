#pragma once

// SystemC has one kernel for the whole process, so Python's threads take turns with it.

#include <functional>

namespace tilesim::python {

/// Once, when the module is imported.
void set_up_turns();

/// Does the work when its turn comes, without the GIL, and throws what it throws. Returns false,
/// with Python's error set, if a signal's handler raised one; the work has then been ended.
[[nodiscard]] bool take_turn(const std::function<void()>& work);

}  // namespace tilesim::python
