#pragma once

// How a host that must outlive a Ctrl-C, such as Python, gets long work to end early.

namespace tilesim {

/// It is no std::exception, so that nothing takes it for a failure of the work.
struct Interrupted {};

/// Such a host sets this once, before any work.
inline bool (*wants_interrupt)() = nullptr;

inline void leave_if_interrupted() {
  if (wants_interrupt != nullptr && wants_interrupt()) throw Interrupted();
}

}  // namespace tilesim
