#pragma once

#include <optional>

#include "sim/io/stored_array.h"

namespace tilesim {

/// The inputs of one run or several. An input's shape is read by the first rule that fits:
///  1. the tensor's own shape serves every run;
///  2. N in front of that shape makes N runs, and every output gains that axis;
///  3. N in place of a leading 1 makes N runs, with outputs joined along their own leading 1;
///  4. the shape without its leading 1 serves every run.
class Batch {
 public:
  /// Whether one of the rules fits.
  static bool accepts(const Dims& wanted, const Dims& given);

  /// Adds the next input. Throws an InputError if its type or shape does not suit.
  void add(const TensorType& wanted, Array given, PartReader reader = {});

  [[nodiscard]] int64_t runs() const { return runs_.value_or(1); }
  /// "run 2 of 5" for run 1.
  [[nodiscard]] std::string title_of(int64_t run) const;
  /// Valid until the next call.
  [[nodiscard]] std::vector<ByteView> inputs_of(int64_t run) const;
  /// The shape that all runs' values of an output have together.
  [[nodiscard]] Dims joined_shape(const Dims& output) const;

 private:
  struct Input {
    /// With a reader, that of one run.
    mutable Bytes data;
    bool varies;
    PartReader reader;
  };

  std::vector<Input> inputs_;
  std::optional<int64_t> runs_;
  bool adds_axis_ = false;
};

}  // namespace tilesim
