#pragma once

// Between the codes that a tensor stores and the real numbers that they stand for, on the vector
// unit. These are the arithmetic of dequantizing and quantizing, in float32, so an operator that
// is written for floats serves every encoding.

#include "compiler/kernel/vector_expression.h"
#include "compiler/ops/support/context.h"

namespace tilesim {

/// One value for each position on the axis of a per-axis quantization, broadcast over the rest.
Value read_per_axis(VectorExpression& expression, const TensorType& type, std::string_view name,
                    DataType element, ByteView values);

/// code - zero point, as `result`.
Value centred(Value codes, const TensorType& type, DataType result);

/// Both leave floats and plain integers as they are.
Value decode(Value codes, const TensorType& type);
Value encode(Value real, const TensorType& type, Rounding rounding);

Value read_real(VectorExpression& expression, OperatorContext& op, size_t i);
/// Applies the fused activation, encodes as the first output, and runs the expression. A plain
/// integer wraps around, as it does in both formats.
void write_real(OperatorContext& op, Value real);
void write_real(OperatorContext& op, Value real, const BufferView& output);

/// The fused activation. Where the dialect has `finite_results`, the largest finite values stand
/// for no limit.
Activation finite_limits(const OpView& op);

/// An operator that is one instruction on the real numbers of its two inputs, or a sum, difference,
/// product or quotient of plain integers.
void lower_plain_binary(OperatorContext& op, Opcode opcode, Rounding rounding = Rounding::even);

/// Stores the same real numbers in `output`, which is part of the first result, with the fused
/// activation. `input` holds codes of `type`.
void recode(OperatorContext& op, const BufferView& output, const BufferView& input,
            const TensorType& type);

Value activated(Value value, const Activation& limits);

/// Clamps in place if `output` holds floats, which have no output stage.
void activate_floats(OperatorContext& op, const BufferView& output, const Activation& limits);

/// a if it passes the test against b, and otherwise b. So a NaN in a never displaces b.
inline Value first_if(Comparison test, Value a, Value b) {
  return select(compare(test, a, b), a, b);
}

/// Whether a move from `type` to the first output may leave the codes alone. It always does in a
/// dialect that `ignores_scales`.
bool keeps_codes(const OpView& op, const TensorType& type);

/// Makes the first result the elements of `view`, which is part of input `source`.
void move_to_output(OperatorContext& op, size_t source, const BufferView& view);

/// The code of a real number, or its bits in a float, as `fill` takes it.
int64_t stored_value(float real, const TensorType& type);

}  // namespace tilesim
