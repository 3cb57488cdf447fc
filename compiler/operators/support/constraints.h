#pragma once

// What several operators require. Each function throws an InputError with what it found and what
// is accepted; `role` is the tensor's part in the operator, such as "input".

#include "compiler/lowering/window.h"
#include "compiler/operators/support/context.h"

namespace tilesim {

void require_rank(std::string_view role, const TensorType& type, size_t rank);
void require_shape(std::string_view role, const TensorType& type, const Dims& shape);
/// The first takes any number of scales, and the second just one.
void require_scales(std::string_view role, const TensorType& type,
                    std::initializer_list<DataType> accepted);
void require_quantized(std::string_view role, const TensorType& type,
                       std::initializer_list<DataType> accepted);

/// The first input and the output are both int8 or both uint8, with one scale each.
void require_8_bit(const OperatorContext& op);

/// The shape that two shapes broadcast to.
Dims broadcast_shape(const Dims& a, const Dims& b);

/// The window that the attributes describe over the first input, with `taps` rows and columns.
/// The output must have that many positions, and `channels`.
Window checked_window(const OperatorContext& op, Pair taps, int64_t channels);

}  // namespace tilesim
