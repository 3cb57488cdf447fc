#pragma once

// Elementwise nodes, written as arithmetic:
//
//   const Term x = term(input);
//   const TensorId softsign = (x / (absolute(x) + 1.0F)).in(builder);
//
// A term adds its nodes only when it is asked for, from left to right. C++ leaves the order of
// operands open, and that of the nodes decides the cycles.

#include "compiler/import/blocks/node_builder.h"

namespace tilesim {

class Term {
 public:
  /// A number takes the element type of the operand beside it.
  Term(float number);
  /// A sum of two of these would be one of their positions.
  Term(TensorId) = delete;
  Term(OpKind kind, std::vector<Term> operands, const Attributes& attributes = {},
       const Activation& limits = {});
  friend Term term(TensorId id);

  /// Adds the nodes that are missing, and gives the result.
  TensorId in(NodeBuilder& builder) const;

  friend Term operator+(const Term& a, const Term& b) { return {OpKind::add, {a, b}}; }
  friend Term operator-(const Term& a, const Term& b) { return {OpKind::sub, {a, b}}; }
  friend Term operator*(const Term& a, const Term& b) { return {OpKind::mul, {a, b}}; }
  friend Term operator/(const Term& a, const Term& b) { return {OpKind::div, {a, b}}; }
  friend Term operator-(const Term& a) { return {OpKind::neg, {a}}; }
  friend Term operator<(const Term& a, const Term& b) { return {OpKind::less, {a, b}}; }
  friend Term operator>(const Term& a, const Term& b) { return {OpKind::greater, {a, b}}; }

 private:
  struct State;
  std::shared_ptr<State> state_;
};

Term term(TensorId id);

inline Term absolute(const Term& x) { return {OpKind::abs, {x}}; }
inline Term exponential(const Term& x) { return {OpKind::exp, {x}}; }
inline Term logarithm(const Term& x) { return {OpKind::log, {x}}; }
inline Term square_root(const Term& x) { return {OpKind::sqrt, {x}}; }
inline Term sigmoid(const Term& x) { return {OpKind::logistic, {x}}; }
inline Term hyperbolic_tangent(const Term& x) { return {OpKind::tanh, {x}}; }
inline Term greater_of(const Term& a, const Term& b) { return {OpKind::maximum, {a, b}}; }
inline Term lesser_of(const Term& a, const Term& b) { return {OpKind::minimum, {a, b}}; }
inline Term equals(const Term& a, const Term& b) { return {OpKind::equal, {a, b}}; }
inline Term choose(const Term& mask, const Term& chosen, const Term& other) {
  return {OpKind::select_v2, {mask, chosen, other}};
}
inline Term limited(const Term& x, const Activation& limits) {
  return limits == Activation() ? x : Term(OpKind::clamp, {x}, {}, limits);
}

/// log(1 + x) and exp(x) - 1, with a small relative error near 0 too.
Term log_one_plus(const Term& x);
Term exp_less_one(const Term& x);
/// log(exp(a) + exp(b)), where neither power need be finite.
Term log_add_exp(const Term& a, const Term& b);

}  // namespace tilesim
