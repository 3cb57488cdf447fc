#include "compiler/kernel/formula.h"

#include <bit>

#include "compiler/kernel/passes.h"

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

}  // namespace

Value Formula::add(Term term) {
  term.last_use = terms_.size();
  for (const Value source : term.sources) terms_[source.term].last_use = terms_.size();
  terms_.push_back(std::move(term));
  return {this, terms_.size() - 1, terms_.back().type};
}

Value Formula::read(const Tile& tile) {
  const size_t position = std::ranges::find(inputs_, tile) - inputs_.begin();
  if (position == inputs_.size()) inputs_.push_back(tile);
  return add({Place::input, position, tile.type});
}

Value Formula::real(float number) {
  return integer(std::bit_cast<int32_t>(number)).as(DataType::float32);
}

Value Formula::integer(int64_t number, DataType type) {
  const size_t position = std::ranges::find(constants_, number) - constants_.begin();
  if (position == constants_.size()) constants_.push_back(number);
  return add({Place::constant, position, type});
}

Value Formula::apply(const Primitive& primitive, DataType result,
                     const std::vector<Value>& sources) {
  return add({Place::scratch, 0, result, primitive, sources});
}

Value Formula::lookup(const Tile& table, Value index, int32_t first_index) {
  const Instruction instruction{.opcode = Opcode::vlookup, .entries = table.elements()};
  const Primitive primitive =
      first_index == 0 ? Primitive(instruction) : Primitive(instruction, LookupBlock{first_index});
  return add({Place::scratch, 0, table.type, primitive, {index}, table});
}

void Formula::write(const Tile& output, Value value) {
  const Term& term = terms_[value.term];
  const bool computed = term.place == Place::scratch && term.type == value.type;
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

std::vector<Instruction> Formula::instructions() const {
  std::vector<Instruction> all;
  for (const Term& term : terms_) {
    if (term.primitive) all.push_back(term.primitive->instruction);
  }
  return all;
}

/// Values of equal size and extent share scratch tiles, from one's last use to another's making.
void Formula::plan(VectorPass& pass) {
  if (!constants_.empty()) {
    constants_position_ = pass.add_table(emission_.constant(
        "numbers", DataType::int64, {std::ssize(constants_)}, bytes_of(constants_)));
  }
  std::vector<const Term*> holders;
  std::map<Address, size_t> tables;
  for (size_t i = 0; i < terms_.size(); ++i) {
    Term& term = terms_[i];
    if (term.place == Place::input) term.loops = pass.loops_of(term.position).to_ulong();
    for (const Value source : term.sources) term.loops |= terms_[source.term].loops;
    if (term.table) {
      const auto [entry, is_new] = tables.try_emplace(term.table->address);
      if (is_new) entry->second = pass.add_table(*term.table);
      term.table_position = entry->second;
    }
    if (term.place != Place::scratch) continue;

    const auto free = std::ranges::find_if(holders, [&](const Term* other) {
      return other->last_use <= i && other->loops == term.loops &&
             size_of(other->type) == size_of(term.type);
    });
    if (free == holders.end()) {
      term.position = pass.add_scratch(term.type, term.loops);
      holders.push_back(&term);
    } else {
      term.position = std::exchange(*free, &term)->position;
    }
  }
}

Tile Formula::tile_of(Value value, const Visit& visit) const {
  const Term& term = terms_[value.term];
  if (term.place == Place::input) return visit.inputs[term.position].as(value.type);
  if (term.place == Place::constant) {
    const Tile& all = visit.inputs[constants_position_];
    return all.slice(0, static_cast<int64_t>(term.position), 1).as(value.type);
  }
  if (term.place == Place::output) {
    const Tile& output = visit.outputs[term.position];
    return value.type == term.type ? output : output.as(value.type);
  }
  Dims shape = visit.size;
  for (size_t loop = 0; loop < shape.size(); ++loop) {
    if (!VectorPass::Loops(term.loops)[loop]) shape[loop] = 1;
  }
  const Address address = visit.scratch[term.position].address;
  return Tile::dense(Space::scratchpad, address, term.type, shape).as(value.type);
}

void Formula::emit(const Visit& visit) {
  for (size_t i = 0; i < terms_.size(); ++i) {
    const Term& term = terms_[i];
    if (!term.primitive) continue;
    Primitive primitive = *term.primitive;
    if (term.table) primitive.instruction.src2 = visit.inputs[term.table_position].address;
    std::vector<Tile> sources;
    sources.reserve(term.sources.size());
    for (const Value source : term.sources) sources.push_back(tile_of(source, visit));
    emission_.elementwise(std::move(primitive), tile_of({this, i, term.type}, visit), sources);
  }
}

void Formula::run() {
  VectorPass pass(emission_, outputs_, inputs_, instructions());
  plan(pass);
  pass.run([&](const Visit& visit) { emit(visit); });
}

void Formula::run_reduction(const Primitive& primitive, const Tile& output, Value value) {
  terms_[value.term].last_use = terms_.size();
  std::vector<Instruction> all = instructions();
  all.push_back(primitive.instruction);
  VectorPass pass(emission_, {output}, inputs_, std::move(all));
  plan(pass);
  const size_t partial = pass.add_partial_results(primitive.instruction.accumulator().type());
  pass.run([&](const Visit& visit) {
    emit(visit);
    emission_.reduce(for_part(primitive, visit, visit.scratch[partial]), visit.outputs[0],
                     tile_of(value, visit).broadcast(visit.size));
  });
}

Value binary(Opcode opcode, Value a, Value b, Rounding rounding) {
  const DataType type = result_type(a.type, b.type);
  const Instruction instruction{.opcode = opcode,
                                .round = is_float(type) ? Rounding::even : rounding};
  return a.formula->apply(instruction, type, {a, b});
}

Value unary(Opcode opcode, Value value, Rounding rounding) {
  return value.formula->apply(Instruction{.opcode = opcode, .round = rounding},
                              result_type(value.type, value.type), {value});
}

Value convert(Value value, DataType type, Rounding rounding) {
  if (value.type == type) return value;
  return value.formula->apply(Instruction{.opcode = Opcode::vconvert, .round = rounding}, type,
                              {value});
}

Value compare(Comparison test, Value a, Value b) {
  return a.formula->apply(Instruction{.opcode = Opcode::vcompare, .test = test}, DataType::boolean,
                          {a, b});
}

Value select(Value mask, Value chosen, Value other) {
  const DataType type =
      chosen.type == other.type ? chosen.type : result_type(chosen.type, other.type);
  return mask.formula->apply(Instruction{.opcode = Opcode::vselect}, type,
                             {convert(chosen, type), convert(other, type), mask});
}

}  // namespace tilesim
