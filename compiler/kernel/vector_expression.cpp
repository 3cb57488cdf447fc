#include "compiler/kernel/vector_expression.h"

#include <bit>

#include "compiler/kernel/elementwise.h"

namespace tilesim {
namespace {

DataType result_type(DataType a, DataType b) {
  if (is_float(a)) return DataType::float32;
  return a == DataType::int64 || b == DataType::int64 ? DataType::int64 : DataType::int32;
}

/// Whether the instruction may as well round its float32 result to the type that is wanted.
bool rounds_to_any_float(Opcode opcode) {
  return opcode != Opcode::vselect && opcode != Opcode::vlookup;
}

/// A bit for each loop along which an operand is not merely repeated.
uint64_t loops_of(const KernelOperand& operand) {
  uint64_t loops = 0;
  for (size_t loop = 0; loop < operand.map.size(); ++loop) {
    if (operand.follows(loop)) loops |= uint64_t{1} << loop;
  }
  return loops;
}

Dims listed(uint64_t bits) {
  Dims loops;
  for (; bits != 0; bits &= bits - 1) loops.push_back(std::countr_zero(bits));
  return loops;
}

size_t add_table(LoopNest& nest, const BufferView& table) {
  return nest.add_input({"table", table, std::vector<AffineIndex>(table.rank())});
}

}  // namespace

Value VectorExpression::add(Term term) {
  term.last_use = terms_.size();
  for (const Value source : term.sources) terms_[source.term].last_use = terms_.size();
  terms_.push_back(std::move(term));
  return {this, terms_.size() - 1, terms_.back().type};
}

Value VectorExpression::read(const BufferView& view) {
  const size_t position = std::ranges::find(inputs_, view) - inputs_.begin();
  if (position == inputs_.size()) inputs_.push_back(view);
  return add({Place::input, position, view.type});
}

Value VectorExpression::real(float number) {
  return integer(std::bit_cast<int32_t>(number)).as(DataType::float32);
}

Value VectorExpression::integer(int64_t number, DataType type) {
  const size_t position = std::ranges::find(numbers_, number) - numbers_.begin();
  if (position == numbers_.size()) numbers_.push_back(number);
  return add({Place::number, position, type});
}

Value VectorExpression::apply(const Primitive& primitive, DataType result,
                              const std::vector<Value>& sources) {
  return add({Place::local, 0, result, primitive, sources});
}

Value VectorExpression::lookup(const BufferView& table, Value index, int32_t first_index) {
  const Instruction instruction{.opcode = Opcode::vlookup, .entries = table.elements()};
  const Primitive primitive =
      first_index == 0 ? Primitive(instruction) : Primitive(instruction, LookupBlock{first_index});
  return add({Place::local, 0, table.type, primitive, {index}, table});
}

void VectorExpression::write(const BufferView& output, Value value) {
  const Term& term = terms_[value.term];
  const bool computed = term.place == Place::local && term.type == value.type;
  const bool retypes = computed && is_float(term.type) && is_float(output.type) &&
                       value.term + 1 == terms_.size() &&
                       rounds_to_any_float(term.primitive->instruction.opcode);
  const bool direct = retypes || (computed && term.type == output.type);
  if (!direct) {
    value = apply(Instruction{.opcode = Opcode::vconvert}, output.type, {value});
  }
  terms_[value.term].place = Place::output;
  terms_[value.term].position = outputs_.size();
  outputs_.push_back(output);
}

ExpressionBody::Reference VectorExpression::reference_to(Value value) const {
  const Term& term = terms_[value.term];
  const bool as_written = term.place == Place::output && value.type == term.type;
  return {term.place, term.position, as_written ? outputs_[term.position].type : value.type};
}

/// Values of equal size and extent share locals, from one's last use to another's making.
void VectorExpression::assign_locals(LoopNest& nest) {
  std::vector<const Term*> holders;
  for (size_t i = 0; i < terms_.size(); ++i) {
    Term& term = terms_[i];
    if (term.place == Place::input) term.loops = loops_of(nest.inputs[term.position]);
    for (const Value source : term.sources) term.loops |= terms_[source.term].loops;
    if (term.place != Place::local) continue;

    const auto free = std::ranges::find_if(holders, [&](const Term* other) {
      return other->last_use <= i && other->loops == term.loops &&
             size_of(other->type) == size_of(term.type);
    });
    if (free == holders.end()) {
      term.position = nest.add_local({"scratch", term.type, listed(term.loops)});
      holders.push_back(&term);
    } else {
      term.position = std::exchange(*free, &term)->position;
    }
  }
}

/// Adds to the nest the locals and the tables that the body needs.
ExpressionBody VectorExpression::make_body(LoopNest& nest) {
  ExpressionBody body{.widest = widest_operand(nest)};
  assign_locals(nest);
  for (const LocalBuffer& local : nest.locals) body.widest = wider(body.widest, local.type);
  if (!numbers_.empty()) {
    body.numbers = add_table(nest, builder_.constant("numbers", DataType::int64,
                                                     {std::ssize(numbers_)}, bytes_of(numbers_)));
  }
  std::map<std::pair<BufferId, int64_t>, size_t> tables;
  body.operations.reserve(terms_.size());
  for (size_t i = 0; i < terms_.size(); ++i) {
    const Term& term = terms_[i];
    if (!term.primitive) continue;
    ExpressionBody::Operation operation{*term.primitive, reference_to({this, i, term.type})};
    for (const Value source : term.sources) operation.sources.push_back(reference_to(source));
    if (term.table) {
      const auto [entry, is_new] = tables.try_emplace({term.table->buffer, term.table->offset});
      if (is_new) entry->second = add_table(nest, *term.table);
      operation.table = entry->second;
    }
    body.operations.push_back(std::move(operation));
  }
  return body;
}

void VectorExpression::build() {
  LoopNest nest = elementwise_nest(builder_, outputs_, inputs_);
  ExpressionBody body = make_body(nest);
  builder_.add(std::move(nest), std::move(body));
}

void VectorExpression::build_reduction(const Primitive& primitive, const BufferView& output,
                                       Value value) {
  terms_[value.term].last_use = terms_.size();
  LoopNest nest = elementwise_nest(builder_, {&output, 1}, inputs_);
  ExpressionBody body = make_body(nest);
  body.reduction = {primitive, {Place::output, 0, output.type}, {reference_to(value)}};
  // A window of more than two axes takes several instructions even within one tile.
  nest.add_local({"partial", primitive.instruction.accumulator().type(), nest.parallel[0],
                  nest.reduction.size() <= 2});
  builder_.add(std::move(nest), std::move(body));
}

Value binary(Opcode opcode, Value a, Value b, Rounding rounding) {
  const DataType type = result_type(a.type, b.type);
  const Instruction instruction{.opcode = opcode,
                                .round = is_float(type) ? Rounding::even : rounding};
  return a.expression->apply(instruction, type, {a, b});
}

Value unary(Opcode opcode, Value value, Rounding rounding) {
  return value.expression->apply(Instruction{.opcode = opcode, .round = rounding},
                                 result_type(value.type, value.type), {value});
}

Value convert(Value value, DataType type, Rounding rounding) {
  if (value.type == type) return value;
  return value.expression->apply(Instruction{.opcode = Opcode::vconvert, .round = rounding}, type,
                                 {value});
}

Value compare(Comparison test, Value a, Value b) {
  return a.expression->apply(Instruction{.opcode = Opcode::vcompare, .test = test},
                             DataType::boolean, {a, b});
}

Value select(Value mask, Value chosen, Value other) {
  const DataType type =
      chosen.type == other.type ? chosen.type : result_type(chosen.type, other.type);
  return mask.expression->apply(Instruction{.opcode = Opcode::vselect}, type,
                                {convert(chosen, type), convert(other, type), mask});
}

}  // namespace tilesim
