#pragma once

// What the operators that only move elements share.

#include "compiler/ops/support/context.h"

namespace tilesim {

/// Positions `first` + i steps[0] + j steps[1] of `axis`, as two axes i and j of the given sizes.
BufferView as_two_axes(BufferView view, size_t axis, int64_t first, Pair sizes, Pair steps);

/// The given positions of `axis`, if they are evenly spaced. There is one at least.
std::optional<BufferView> view_of(const BufferView& view, size_t axis,
                                  std::span<const int64_t> positions);

/// A buffer until the operator ends, with its axes lying in the same order as those of `like`.
BufferView temporary_like(OperatorContext& op, const BufferView& like, DataType type,
                          const Dims& shape);

/// 0, 1, 2, ... along `axis` of the first input, in the narrowest type that holds them.
BufferView positions_along(OperatorContext& op, size_t axis);

/// For an operator that fills a border with one code, which needs one scale at most.
void check_padded_output(const OpView& op);

/// Puts `codes` of the first input into `part` of the first result, rescaled if they must be.
void move_part(OperatorContext& op, const BufferView& part, const BufferView& codes);

/// Makes the first result the elements of `view`, which is part of the first input, in their order
/// but under its own shape. That is free if strides can express it.
void reshape_to_output(OperatorContext& op, const BufferView& view);

}  // namespace tilesim
