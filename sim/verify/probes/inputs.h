#pragma once

#include <random>

#include "isa/program/program.h"
#include "sim/verify/reference/reference.h"

namespace tilesim::probes {

/// The engine's output is fixed by the standard; that of the distributions is not.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits() % (high - low + 1));
  }
  /// From 0 up to 1.
  Real unit() { return static_cast<Real>(bits()) * 0x1p-64L; }
  template <class Items>
  auto one_of(const Items& items) {
    return items[between(0, std::ssize(items) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

/// An input of the model.
struct Input {
  TensorId id;
  /// As the first operator that reads it sees it.
  TensorType type;
  const Node* reader = nullptr;
  /// If it decides a shape.
  std::optional<ByteView> fixed;
  /// If it holds indices.
  std::optional<Bounds> range;

  /// A search gives each element a whole number, its level. That is the code, or a float in steps
  /// of `unit`.
  Bounds levels;
  float unit = 1;
  /// Where its elements start in a `Point`.
  int64_t first = 0;

  [[nodiscard]] int64_t size() const { return fixed ? 0 : type.shape.product(); }
  /// The level at 0 is a real zero, and those at -1 and 1 are the lowest and the highest.
  [[nodiscard]] int64_t level(int64_t element, double fraction) const;
};

/// The levels of all the inputs' elements, one input after another.
using Point = std::vector<int64_t>;

class Inputs {
 public:
  /// The ranges that the kernel declares narrow those of the model.
  Inputs(const Graph& graph, const Program& kernel);

  [[nodiscard]] const std::vector<Input>& all() const { return inputs_; }
  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] const Input& owner_of(int64_t position) const;
  [[nodiscard]] std::vector<Array> arrays(const Point& point) const;

  /// From a function that gives the `fraction` for each position.
  template <class Fraction>
  [[nodiscard]] Point point(Fraction fraction) const {
    Point levels;
    levels.reserve(size_);
    for (const Input& input : inputs_) {
      for (int64_t i = 0, size = input.size(); i < size; ++i) {
        levels.push_back(input.level(i, fraction(input.first + i)));
      }
    }
    return levels;
  }

  /// Of all that is random in the probes.
  uint64_t seed = 1;

 private:
  std::vector<Input> inputs_;
  int64_t size_ = 0;
};

}  // namespace tilesim::probes
