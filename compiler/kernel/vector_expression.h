#pragma once

// A kernel of several vector instructions, written as arithmetic:
//
//   VectorExpression expression(builder);
//   const Value x = expression.read(input);
//   expression.write(output, x * x + 1.0F);
//   expression.build();
//
// Each operation is one instruction for each tile, and what lies between them never leaves the
// scratchpad. Values broadcast by NumPy's rules, and are computed at their own size.

#include "compiler/kernel/kernel_builder.h"

namespace tilesim {

class VectorExpression;

struct Value {
  VectorExpression* expression;
  size_t term;
  DataType type;

  /// The same bits as a type of the same size, or the low bytes as a narrower one. It is free.
  [[nodiscard]] Value as(DataType other) const { return {expression, term, other}; }
};

class VectorExpression {
 public:
  explicit VectorExpression(KernelBuilder& builder) : builder_(builder) {}
  VectorExpression(const VectorExpression&) = delete;
  VectorExpression& operator=(const VectorExpression&) = delete;

  [[nodiscard]] KernelBuilder& builder() const { return builder_; }

  Value read(const BufferView& view);
  Value real(float number);
  Value integer(int64_t number, DataType type = DataType::int32);
  /// The sources go to `src`, `src2` and `mask`.
  Value apply(const Primitive& primitive, DataType result, const std::vector<Value>& sources);
  /// table[index - first_index], for a table of one axis that fits the scratchpad.
  Value lookup(const BufferView& table, Value index, int32_t first_index = 0);

  /// Converts, with saturation, if the types differ. An output may be the very view of an input
  /// only if nothing is computed after its value.
  void write(const BufferView& output, Value value);
  /// Adds the kernel to the builder.
  void build();
  /// The same with one output instead: `value` reduced over the axes on which `output` has size 1.
  void build_reduction(const Primitive& primitive, const BufferView& output, Value value);

 private:
  using Place = ExpressionBody::Place;
  struct Term {
    Place place;
    size_t position;
    DataType type;
    std::optional<Primitive> primitive;
    std::vector<Value> sources;
    std::optional<BufferView> table;
    uint64_t loops = 0;  // a bit for each that it varies along
    size_t last_use = 0;
  };

  Value add(Term term);
  [[nodiscard]] ExpressionBody::Reference reference_to(Value value) const;
  void assign_locals(LoopNest& nest);
  ExpressionBody make_body(LoopNest& nest);

  KernelBuilder& builder_;
  std::vector<Term> terms_;
  std::vector<BufferView> inputs_;
  std::vector<BufferView> outputs_;
  std::vector<int64_t> numbers_;  // each in the low bytes of its entry
};

// Floats give float32. Integers give int32, or int64 if either is that, and saturate.
Value binary(Opcode opcode, Value a, Value b, Rounding rounding = Rounding::even);

inline Value operator+(Value a, Value b) { return binary(Opcode::vadd, a, b); }
inline Value operator-(Value a, Value b) { return binary(Opcode::vsub, a, b); }
inline Value operator*(Value a, Value b) { return binary(Opcode::vmul, a, b); }
inline Value operator/(Value a, Value b) { return binary(Opcode::vdiv, a, b, Rounding::trunc); }
inline Value maximum(Value a, Value b) { return binary(Opcode::vmax, a, b); }
inline Value minimum(Value a, Value b) { return binary(Opcode::vmin, a, b); }

inline Value operator+(Value a, float b) { return a + a.expression->real(b); }
inline Value operator-(Value a, float b) { return a - a.expression->real(b); }
inline Value operator*(Value a, float b) { return a * a.expression->real(b); }
inline Value operator/(Value a, float b) { return a / a.expression->real(b); }
inline Value operator-(float a, Value b) { return b.expression->real(a) - b; }
inline Value operator/(float a, Value b) { return b.expression->real(a) / b; }

/// `vabs`, `vsign`, `vround`, `vsqrt`, `vexp` and the like, without a parameter block.
Value unary(Opcode opcode, Value value, Rounding rounding = Rounding::even);
/// Saturates. A value of that type already is left alone.
Value convert(Value value, DataType type, Rounding rounding = Rounding::even);
Value compare(Comparison test, Value a, Value b);
/// `chosen` where the mask holds, else `other`. Values of two types are converted to the wider.
Value select(Value mask, Value chosen, Value other);

}  // namespace tilesim
