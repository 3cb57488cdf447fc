#pragma once

// From the flags with one prefix, such as --x and --x-scale, to a tensor.

#include "isa/types/tensor.h"
#include "sim/frontends/op/flags.h"

namespace tilesim {

/// Whether a flag's text is a path rather than values.
bool names_a_file(std::string_view text);

/// Unlike Dims, it may have any number of axes.
using Shape = std::vector<int64_t>;

struct GivenTensor {
  std::string name;
  DataType element;
  Shape shape;
  /// One element stands for all of them.
  std::optional<Bytes> values;
};

DataType type_flag(const OpFlags& flags, const std::string& name, DataType otherwise);
bool asks_for_codes(const OpFlags& flags, const std::string& tensor);

/// `element` and `shape` apply where the flags and the values do not say.
GivenTensor given_tensor(const OpFlags& flags, const std::string& name, DataType element,
                         const std::optional<Shape>& shape);

/// Which axes of size 1 are left out, so that the rest are few enough. Shapes line up at their
/// ends, as they do in broadcasting.
class KeptAxes {
 public:
  explicit KeptAxes(std::span<const GivenTensor> tensors);

  [[nodiscard]] Shape kept(const Shape& shape) const;
  /// Of an axis of a tensor of `rank`, the number of those before it that are kept.
  [[nodiscard]] int64_t position(int64_t axis, int64_t rank) const;
  [[nodiscard]] bool keeps(int64_t axis, int64_t rank) const {
    return position(axis + 1, rank) > position(axis, rank);
  }
  [[nodiscard]] int64_t rank() const { return std::ssize(dropped_); }
  /// With the ones back in, if an array can have that many axes.
  [[nodiscard]] Dims restored(const Dims& shape) const;

 private:
  std::vector<bool> dropped_;
};

/// The axes that a flag names, counted from the first.
std::vector<int64_t> axes_flag(const OpFlags& flags, const std::string& name, int64_t rank);

/// From --NAME-scale, --NAME-zero and --NAME-axis. `rank` counts the axes that were left out too.
Quantization quantization_flags(const OpFlags& flags, const std::string& name, const Dims& shape,
                                Bounds zeros, const KeptAxes& axes, int64_t rank,
                                DataType scale_type = DataType::float32);

}  // namespace tilesim
