#pragma once

// SystemC has one kernel for the whole process, so Python's threads take turns with it.

#include <functional>

namespace tilesim::python {

/// Once, when the module is imported.
void set_up_kernel_lock();

/// Does the work once it has the lock, without the GIL, and throws what it throws. Returns false,
/// with Python's error set, if a signal's handler raised one; the work has then been ended.
[[nodiscard]] bool with_kernel_lock(const std::function<void()>& work);

}  // namespace tilesim::python
