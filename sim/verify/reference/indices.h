#pragma once

// Which elements go with which. A position counts a tensor's elements in row-major order.

#include <vector>

#include "compiler/graph/attributes.h"
#include "isa/types/dims.h"

namespace tilesim::reference {

using Positions = std::vector<int64_t>;

/// In place of a position: an element of padding.
inline constexpr int64_t kOutside = -1;

/// A negative axis counts from the end.
inline size_t axis_in(const Dims& shape, int64_t axis) {
  return axis < 0 ? axis + shape.size() : axis;
}

/// From one element to the next along `axis`.
inline int64_t pitch_of(const Dims& shape, size_t axis) {
  return shape.part(axis + 1, shape.size()).product();
}

int64_t position_of(const Dims& index, const Dims& shape);

/// first, first + step, ...
Positions counting(int64_t count, int64_t first = 0, int64_t step = 1);

/// The elements at every combination of the indices that `indices` lists for each axis.
Positions crossed(const Dims& shape, const std::vector<Positions>& indices);

/// For each element of `whole`, the element of `part` that broadcasts to it.
class Broadcast {
 public:
  Broadcast(const Dims& part, const Dims& whole);

  [[nodiscard]] size_t size() const { return sizes_.product(); }
  int64_t operator[](size_t element) const;

 private:
  Dims sizes_;
  Dims pitches_;
  bool same_;
};

/// The elements of each row along an axis. The rows are in the order of the other axes.
class Rows {
 public:
  Rows(const Dims& shape, size_t axis)
      : length_(shape[axis]),
        pitch_(pitch_of(shape, axis)),
        count_(length_ == 0 ? 0 : shape.product() / length_) {}

  [[nodiscard]] int64_t size() const { return count_; }
  Positions operator[](int64_t row) const {
    return counting(length_, row / pitch_ * pitch_ * length_ + row % pitch_, pitch_);
  }

 private:
  int64_t length_;
  int64_t pitch_;
  int64_t count_;
};

/// An image or a filter as batch or output channel, rows, columns and channels.
struct Image {
  /// `axes` says where each of the four is in `shape`, or -1 if it is not there.
  Image(const Dims& shape, const Dims& axes);
  Image(const Dims& shape, const Attributes& attributes);

  [[nodiscard]] int64_t at(int64_t batch, int64_t row, int64_t column, int64_t channel) const {
    return first + batch * strides[0] + row * strides[1] + column * strides[2] +
           channel * strides[3];
  }

  Dims sizes;
  Dims strides;
  int64_t first = 0;
};

/// A tap of a window, and the row or column of the image that it meets.
struct Tap {
  int64_t index;
  int64_t place;
};

/// A window along the rows (`axis` 0) or the columns (1) of an image.
struct WindowAxis {
  WindowAxis(int64_t size, int64_t taps, const Sliding& sliding, size_t axis);

  /// It may be outside the image.
  [[nodiscard]] int64_t place(int64_t output, int64_t tap) const {
    return output * step + tap * dilation - before;
  }
  /// For each output, the taps that lie inside the image.
  [[nodiscard]] std::vector<std::vector<Tap>> inside(int64_t outputs) const;

  int64_t size;
  int64_t taps;
  int64_t step;
  int64_t dilation;
  int64_t before;
};

}  // namespace tilesim::reference
