#pragma once

// Several vector instructions in one pass over tensors, written as arithmetic:
//
//   Formula formula(emission);
//   const Value x = formula.read(input);
//   formula.write(output, x * x + 1.0F);
//   formula.run();
//
// Each operation is one instruction for each tile, and what lies between them never leaves the
// scratchpad. Values broadcast by NumPy's rules, and are computed at their own size.

#include "compiler/kernel/emission.h"

namespace tilesim {

class Formula;
class VectorPass;
struct Visit;

struct Value {
  Formula* formula;
  size_t term;
  DataType type;

  /// The same bits as a type of the same size, or the low bytes as a narrower one. It is free.
  [[nodiscard]] Value as(DataType other) const { return {formula, term, other}; }
};

class Formula {
 public:
  explicit Formula(Emission& emission) : emission_(emission) {}
  Formula(const Formula&) = delete;
  Formula& operator=(const Formula&) = delete;

  [[nodiscard]] Emission& emission() const { return emission_; }

  Value read(const Tile& tile);
  Value real(float number);
  Value integer(int64_t number, DataType type = DataType::int32);
  /// The sources go to `src`, `src2` and `mask`.
  Value apply(const Primitive& primitive, DataType result, const std::vector<Value>& sources);
  /// table[index - first_index], for a table of one axis that fits the scratchpad.
  Value lookup(const Tile& table, Value index, int32_t first_index = 0);

  /// Converts, with saturation, if the types differ. An output may be the very tile of an input
  /// only if nothing is computed after its value.
  void write(const Tile& output, Value value);
  void run();
  /// Runs with one output instead: `value` reduced over the axes on which `output` has size 1.
  void run_reduction(const Primitive& primitive, const Tile& output, Value value);

 private:
  /// Where a value is within a visit, as a position in one of its lists.
  enum class Place : uint8_t { input, constant, scratch, output };
  struct Term {
    Place place;
    size_t position;
    DataType type;
    std::optional<Primitive> primitive;
    std::vector<Value> sources;
    std::optional<Tile> table;
    size_t table_position = 0;
    uint64_t loops = 0;  // a bit for each that it varies along
    size_t last_use = 0;
  };

  Value add(Term term);
  [[nodiscard]] std::vector<Instruction> instructions() const;
  void plan(VectorPass& pass);
  [[nodiscard]] Tile tile_of(Value value, const Visit& visit) const;
  void emit(const Visit& visit);

  Emission& emission_;
  std::vector<Term> terms_;
  std::vector<Tile> inputs_;
  std::vector<Tile> outputs_;
  std::vector<int64_t> constants_;  // each in the low bytes of its entry
  size_t constants_position_ = 0;
};

// Floats give float32. Integers give int32, or int64 if either is that, and saturate.
Value binary(Opcode opcode, Value a, Value b, Rounding rounding = Rounding::even);

inline Value operator+(Value a, Value b) { return binary(Opcode::vadd, a, b); }
inline Value operator-(Value a, Value b) { return binary(Opcode::vsub, a, b); }
inline Value operator*(Value a, Value b) { return binary(Opcode::vmul, a, b); }
inline Value operator/(Value a, Value b) { return binary(Opcode::vdiv, a, b, Rounding::trunc); }
inline Value maximum(Value a, Value b) { return binary(Opcode::vmax, a, b); }
inline Value minimum(Value a, Value b) { return binary(Opcode::vmin, a, b); }

inline Value operator+(Value a, float b) { return a + a.formula->real(b); }
inline Value operator-(Value a, float b) { return a - a.formula->real(b); }
inline Value operator*(Value a, float b) { return a * a.formula->real(b); }
inline Value operator/(Value a, float b) { return a / a.formula->real(b); }
inline Value operator-(float a, Value b) { return b.formula->real(a) - b; }
inline Value operator/(float a, Value b) { return b.formula->real(a) / b; }

/// `vabs`, `vsign`, `vround`, `vsqrt`, `vexp` and the like, without a parameter block.
Value unary(Opcode opcode, Value value, Rounding rounding = Rounding::even);
/// Saturates. A value of that type already is left alone.
Value convert(Value value, DataType type, Rounding rounding = Rounding::even);
Value compare(Comparison test, Value a, Value b);
/// `chosen` where the mask holds, else `other`. Values of two types are converted to the wider.
Value select(Value mask, Value chosen, Value other);

}  // namespace tilesim
