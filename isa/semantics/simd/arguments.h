#pragma once

// What the kernels take. Arrays with an entry for each column are padded to whole groups.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace tilesim::simd {

inline constexpr int64_t kColumnGroup = 16;
inline constexpr int64_t kPixelGroup = 8;
/// A kernel may read this many bytes past an operand. They reach no result.
inline constexpr int64_t kSlack = 64;

/// How the sum s of column c becomes a result, for every rounding to the nearest:
///   v = (s + offsets[c] modulo 2^32), limited so that v * 2^lefts[c] fits 32 bits
///   p = v * 2^lefts[c] * multipliers[c], and n = 32 + rights[c]
///   result = zero + clamp(floor((p + 2^(n-1) + floor(drops[c] / 2) - d) / 2^n), min, max)
/// d is drops[c] where p is negative or, with `to_even`, where floor((p + 2^(n-1)) / 2^n) is odd.
/// So a drop of 0 sends ties up, 1 sends them away from zero or to even, and 2^31 rounds twice.
struct Scales {
  const int32_t* offsets;
  const int32_t* lefts;
  const int32_t* multipliers;
  const int32_t* rights;
  const int32_t* drops;
  bool to_even;
  int32_t min;
  int32_t max;
  int32_t zero;
};

/// Scales dense rows of kColumnGroup values.
struct Rescale {
  std::span<int32_t> values;
  Scales scales;
  /// Takes the low byte of each result. If it is null, the results replace `values`.
  uint8_t* bytes;
};

/// Pixels of adjacent channels. Each is a float32, or a byte that stands for its code less `zero`.
struct Image {
  const uint8_t* codes;
  bool is_signed;
  int32_t zero;
  int64_t height;
  int64_t width;
  int64_t channels;
  int64_t row_stride;
  int64_t pixel_stride;
};

/// The windows lie in a patch whose pixels are counted row by row. The image begins at its row
/// `top` and column `left`, which may be negative; the rest of it stands for zero.
struct Windows {
  int64_t height;
  int64_t width;
  int64_t top;
  int64_t left;
  int64_t count;
  /// The first pixel of each window, padded to a whole kPixelGroup.
  std::span<const int64_t> origins;
  /// From there to each run of `run_taps` adjacent pixels.
  std::span<const int64_t> runs;
  int64_t run_taps;
};

/// The weights of a column for one run are adjacent. Each is a float32, or a byte that stands for
/// its code less the column's zero.
struct Weights {
  const uint8_t* codes;
  bool is_signed;
  const int32_t* zeros;
  int64_t column_stride;
  int64_t run_stride;
};

/// How terms lie in a lane of 32 bits. Quads are the fastest, but can only wrap, and hold for one
/// zero point of the image. Where the host or the weights rule them out, pairs take their place.
enum class Packing : uint8_t { pairs, quads, floats };

/// Weights in the order and the form in which one kernel set multiplies them.
struct Panels {
  struct alignas(64) Line {
    std::array<int32_t, 16> lanes;
  };

  Panels(Packing form, int64_t size) : packing(form), lines(size / 16 + 1) {}
  [[nodiscard]] int32_t* lanes() { return reinterpret_cast<int32_t*>(lines.data()); }
  [[nodiscard]] const int32_t* lanes() const {
    return reinterpret_cast<const int32_t*>(lines.data());
  }

  Packing packing;
  std::vector<Line> lines;
};

/// A row of `columns` sums for each window. A depthwise column takes only the channel of its own
/// number, and has runs of one tap and adjacent columns of weights.
struct Convolution {
  Image image;
  Windows windows;
  int64_t columns;
  bool depthwise;
  /// Unless it is null, the sums begin as these dense rows of int32 or float32.
  const uint8_t* partial_sums = nullptr;
  /// With 0, integer sums are taken modulo 2^32. Otherwise they are held between this and its
  /// complement after each term. It is below 2^30.
  int32_t limit = 0;
  /// With floats only the offsets count, which are float32 and may be null.
  Scales scales{};
  /// Whether the results are scaled bytes, or sums with only the offsets added.
  bool scaled = false;
  uint8_t* results = nullptr;
  int64_t result_stride = 0;
};

/// Adjacent elements of the operands of an elementwise instruction. The results may be one of the
/// sources.
struct Row {
  std::array<const uint8_t*, 3> sources;
  /// Whether a source is one element for the whole row.
  std::array<bool, 3> repeats;
  uint8_t* results;
  int64_t count;
};

/// Host memory that is kept between instructions, to spare the allocation and the zeroing.
template <class T>
T* reuse(std::vector<T>& storage, int64_t size) {
  if (std::ssize(storage) < size) storage.resize(size);
  return storage.data();
}

/// The same on a cache line's boundary, so that no vector lies across two.
template <class T>
T* reuse_aligned(std::vector<T>& storage, int64_t size) {
  constexpr uintptr_t kLine = 64;
  T* first = reuse(storage, size + kLine / sizeof(T));
  const uintptr_t skipped = -reinterpret_cast<uintptr_t>(first) % kLine / sizeof(T);
  return first + skipped;
}

}  // namespace tilesim::simd
