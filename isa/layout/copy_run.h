#pragma once

#include <cstdint>
#include <cstring>

namespace tilesim {

/// Copies from `kPiece` to twice as many bytes as two pieces, which may overlap each other.
template <int64_t kPiece>
void copy_ends(uint8_t* to, const uint8_t* from, int64_t bytes) {
  std::memcpy(to, from, kPiece);
  std::memcpy(to + bytes - kPiece, from + bytes - kPiece, kPiece);
}

/// memcpy for loops that move one element or one pixel, where the call would cost more than the
/// copy.
inline void copy_run(uint8_t* to, const uint8_t* from, int64_t bytes) {
  if (bytes >= 16) {
    if (bytes <= 32) return copy_ends<16>(to, from, bytes);
    if (bytes <= 64) return copy_ends<32>(to, from, bytes);
    std::memcpy(to, from, bytes);
  } else if (bytes >= 4) {
    return bytes >= 8 ? copy_ends<8>(to, from, bytes) : copy_ends<4>(to, from, bytes);
  } else if (bytes >= 2) {
    copy_ends<2>(to, from, bytes);
  } else if (bytes == 1) {
    *to = *from;
  }
}

}  // namespace tilesim
