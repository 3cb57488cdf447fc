#include "compiler/import/blocks/term.h"

namespace tilesim {

struct Term::State {
  std::optional<TensorId> id;
  float number = 0;
  OpKind kind = OpKind::none;
  std::vector<Term> operands;
  Attributes attributes;
  Activation limits;

  [[nodiscard]] bool is_number() const { return !id && kind == OpKind::none; }
};

Term::Term(float number) : state_(std::make_shared<State>(State{.number = number})) {}

Term::Term(OpKind kind, std::vector<Term> operands, const Attributes& attributes,
           const Activation& limits)
    : state_(std::make_shared<State>(State{{}, 0, kind, std::move(operands), attributes, limits})) {
}

Term term(TensorId id) {
  Term made(0.0F);
  made.state_->id = id;
  return made;
}

TensorId Term::in(NodeBuilder& builder) const {
  auto& [id, number, kind, operands, attributes, limits] = *state_;
  if (id) return *id;
  if (state_->is_number()) return builder.scalar(number, DataType::float32);
  const bool selects = kind == OpKind::select_v2;
  DataType element = DataType::float32;
  for (size_t i = 0; const Term& operand : operands) {
    const bool is_mask = selects && i++ == 0;
    if (operand.state_->is_number()) continue;
    const TensorId made = operand.in(builder);
    if (!is_mask) element = builder.element(made);
  }
  NodeInputs inputs;
  for (const Term& operand : operands) {
    const State& own = *operand.state_;
    inputs.push_back(own.is_number() ? builder.scalar(own.number, element) : own.id);
  }
  const bool compares = is_one_of(kind, {OpKind::equal, OpKind::greater, OpKind::less});
  id = selects ? builder.selected(*inputs[0], *inputs[1], *inputs[2])
               : builder.infer(kind, inputs, {compares ? DataType::boolean : element}, attributes);
  return builder.within(limits, *id);
}

// In both, u is rounded. But log(u) / (u - 1) varies slowly, so that ratio takes the rounding out.

Term log_one_plus(const Term& x) {
  const Term u = x + 1.0F;
  const Term plain = logarithm(u);
  return choose(absolute(x) > 0.5F, plain, choose(equals(u, 1.0F), x, plain * (x / (u - 1.0F))));
}

Term exp_less_one(const Term& x) {
  const Term u = exponential(x);
  const Term plain = u - 1.0F;
  return choose(absolute(x) > 0.5F, plain, choose(equals(u, 1.0F), x, plain * (x / logarithm(u))));
}

Term log_add_exp(const Term& a, const Term& b) {
  const Term gap = choose(equals(a, b), 0.0F, absolute(a - b));  // of two infinities too
  return greater_of(a, b) + log_one_plus(exponential(-gap));
}

}  // namespace tilesim
