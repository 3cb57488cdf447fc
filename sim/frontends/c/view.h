#pragma once

#include "isa/types/tensor.h"

namespace tilesim::c_api {

/// A caller's tensor: elements at regular steps in the caller's memory.
struct View {
  /// The argument that it came in.
  std::string name;
  TensorType type;
  /// In bytes. They are 0 where they are never used: on an axis of size 1, and in an empty tensor.
  Dims strides;
  uint8_t* first = nullptr;

  [[nodiscard]] bool empty() const { return type.bytes() == 0; }
  [[nodiscard]] bool is_quantized() const { return !type.quantization.scales.empty(); }
  [[nodiscard]] bool has_scales_along(size_t axis) const;
  /// Whether each stride steps past all that the smaller ones reach, so that no two elements meet.
  [[nodiscard]] bool has_distinct_elements() const;

  /// The elements in dense order.
  [[nodiscard]] Bytes read() const;
  void write(ByteView elements) const;
};

/// What an operator does along an axis.
enum class AxisUse : uint8_t { plain, reduced, channel };
using AxisUses = std::vector<AxisUse>;

/// The result of a reduction, with the reduced axes put back in with size 1.
View with_reduced_axes(const View& result, const AxisUses& uses);

/// Drops the axes of size 1, and merges neighbours that have one use and that every view steps
/// through as one. The views have the first's shape, but for size 1 where it is reduced. Returns
/// the uses of the axes that are left.
AxisUses fold_axes(std::span<View> views, const AxisUses& uses);

}  // namespace tilesim::c_api
