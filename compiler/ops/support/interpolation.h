#pragma once

// Functions of an int16 as TFLite computes them: straight lines between the entries of a table.

#include <functional>

#include "compiler/graph/op_view.h"
#include "compiler/kernel/vector_expression.h"

namespace tilesim {

/// The table's value at `position` / 2^bits, times 2^bits. Its entry 0 is at `first`.
Value between_entries(const BufferView& table, Value position, int32_t bits, int32_t first = 0);

/// 513 codes of a function, for every 128th code of its input. `Real` is float or double.
template <class Real>
std::vector<int16_t> sample_curve(const std::function<Real(Real)>& function, Real input_scale,
                                  int32_t input_zero, Real output_scale);
/// The int16 code for each of `codes`, from such a table.
Value follow_curve(std::span<const int16_t> table, Value codes);

/// TFLite's int16 functions have no zero points.
void require_symmetric(const OpView& op);
/// For a kernel that writes these codes whatever its output says. It allows 0.1 % in the scale.
void require_output_codes(const OpView& op, float scale, int32_t zero_point);

}  // namespace tilesim
