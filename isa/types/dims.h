#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <stdexcept>

namespace tilesim {

/// A shape, strides or an index, outermost axis first. It never allocates, since the simulator
/// makes several for every instruction and the tiling search for every candidate.
class Dims {
 public:
  static constexpr size_t kCapacity = 8;

  Dims() = default;
  Dims(std::initializer_list<int64_t> values) : Dims(std::span(values.begin(), values.size())) {}
  explicit Dims(std::span<const int64_t> values) {
    for (const int64_t value : values) push_back(value);
  }
  static Dims filled(size_t size, int64_t value) {
    Dims dims;
    while (dims.size() < size) dims.push_back(value);
    return dims;
  }

  void push_back(int64_t value) {
    if (size_ == kCapacity) throw std::length_error("too many axes");
    values_[size_++] = value;
  }

  /// Keeps the first `size` values.
  void truncate(size_t size) {
    while (size_ > size) values_[--size_] = 0;  // equality compares them all
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const int64_t* data() const { return values_.data(); }
  [[nodiscard]] const int64_t* begin() const { return data(); }
  [[nodiscard]] const int64_t* end() const { return data() + size_; }
  [[nodiscard]] int64_t back() const { return values_[size_ - 1]; }
  int64_t& back() { return values_[size_ - 1]; }
  int64_t operator[](size_t axis) const { return values_[axis]; }
  int64_t& operator[](size_t axis) { return values_[axis]; }

  /// The axes from `first` up to, but not including, `last`.
  [[nodiscard]] Dims part(size_t first, size_t last) const {
    return Dims(std::span(begin() + first, begin() + last));
  }
  [[nodiscard]] Dims followed_by(const Dims& inner) const {
    Dims joined = *this;
    for (const int64_t value : inner) joined.push_back(value);
    return joined;
  }
  /// The same values with `filler` in front, up to `rank` in all.
  [[nodiscard]] Dims widened(size_t rank, int64_t filler) const {
    return filled(rank - std::min(rank, size_), filler).followed_by(*this);
  }

  /// Saturates, so that a size check cannot be passed by overflowing.
  [[nodiscard]] int64_t product() const {
    int64_t product = 1;
    for (const int64_t value : *this) {
      if (__builtin_mul_overflow(product, value, &product)) product = INT64_MAX;
    }
    return product;
  }
  [[nodiscard]] int64_t dot(const Dims& other) const {
    int64_t sum = 0;
    for (size_t axis = 0; axis < size_; ++axis) sum += values_[axis] * other[axis];
    return sum;
  }

  friend bool operator==(const Dims&, const Dims&) = default;

 private:
  std::array<int64_t, kCapacity> values_{};
  size_t size_ = 0;
};

/// Steps `index` to the next position within `shape`, last axis fastest. After the last position
/// it returns false, with `index` back at zero.
inline bool advance(Dims& index, const Dims& shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

/// The position that `advance` reaches after so many steps.
inline Dims index_at(int64_t steps, const Dims& shape) {
  Dims index = shape;
  for (size_t axis = shape.size(); axis-- > 0; steps /= shape[axis]) {
    index[axis] = steps % shape[axis];
  }
  return index;
}

template <class Visit>
void for_each_index(const Dims& shape, Visit visit) {
  if (shape.product() == 0) return;
  Dims index = Dims::filled(shape.size(), 0);
  for (bool more = true; more; more = advance(index, shape)) visit(index);
}

}  // namespace tilesim
