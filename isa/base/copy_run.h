#pragma once

#include <cstdint>
#include <cstring>

namespace tilesim {

/// memcpy for loops that often move a single element, where the call would cost more than the copy.
inline void copy_run(uint8_t* to, const uint8_t* from, int64_t bytes) {
  switch (bytes) {
    case 1: std::memcpy(to, from, 1); break;
    case 2: std::memcpy(to, from, 2); break;
    case 4: std::memcpy(to, from, 4); break;
    case 8: std::memcpy(to, from, 8); break;
    default: std::memcpy(to, from, bytes);
  }
}

}  // namespace tilesim
