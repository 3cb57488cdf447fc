#pragma once

#include "compiler/graph/graph.h"

namespace tilesim::probes {

/// The parts of a node's first operand that it reduces to one value each. Of windows that overlap
/// it has only some, the last among them.
class Windows {
 public:
  enum class Kind : uint8_t { sum, largest, smallest };

  /// Nothing if the node reduces nothing.
  static std::optional<Windows> of(const Graph& graph, const Node& node);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] int64_t count() const;
  /// The number of positions in each.
  [[nodiscard]] int64_t size() const;
  /// In row-major order. A position in the padding gives the nearest element.
  [[nodiscard]] int64_t element(int64_t window, int64_t position) const;

  /// Up to `most` positions, those first at which kernels go wrong most often: the first and the
  /// last, and then those on each side of where an axis is likely to be cut.
  [[nodiscard]] std::vector<int64_t> positions(int64_t most, int64_t alignment) const;

 private:
  struct Axis {
    int64_t size;
    int64_t pitch;
    int64_t taps = 1;
    int64_t dilation = 1;
    /// Windows lie `period` apart, and the last starts at `last`.
    int64_t period = taps;
    int64_t last = size - taps;
    int64_t count = size / taps;
  };

  Windows(Kind kind, std::vector<Axis> axes) : kind_(kind), axes_(std::move(axes)) {}
  static std::vector<Axis> image_axes(const Graph& graph, const Node& node);
  static std::vector<Axis> whole_axes(const Dims& shape, const std::vector<int64_t>& reduced);

  Kind kind_;
  std::vector<Axis> axes_;
};

}  // namespace tilesim::probes
