#pragma once

// Operators of both formats that go along an axis, as nodes of simpler ones.

#include "compiler/import/blocks/term.h"

namespace tilesim {

/// An associative operation, and the number that changes nothing under it.
struct Combination {
  Term (*of)(const Term&, const Term&);
  float identity;
};
inline constexpr Combination kAddition{[](const Term& a, const Term& b) { return a + b; }, 0};
inline constexpr Combination kMultiplication{[](const Term& a, const Term& b) { return a * b; }, 1};

/// Over `axes`. Each round multiplies one half of what is left by the other.
TensorId product_over(NodeBuilder& builder, TensorId x, const Ints& axes, bool keep_dims);

/// Of truth values: whether any holds, or else all.
TensorId truth_over(NodeBuilder& builder, TensorId x, const Ints& axes, bool keep_dims, bool any);

/// Running sums, or the like. With `exclusive`, each leaves out its own element.
TensorId running(NodeBuilder& builder, TensorId x, size_t axis, Combination combination,
                 bool reverse = false, bool exclusive = false);

/// Sums of squares over the positions from `before` back to `after` ahead.
TensorId neighbouring_squares(NodeBuilder& builder, TensorId x, size_t axis, int64_t before,
                              int64_t after);

/// With a new axis of `depth` positions, which is `on` at the index and `off` elsewhere.
TensorId one_hot(NodeBuilder& builder, TensorId indices, int64_t depth, int64_t axis, TensorId on,
                 TensorId off);

}  // namespace tilesim
