#include "tests/support/small_models.h"

#include "isa/types/elements.h"

namespace tilesim::test {

Model model_in(Format format) {
  Model model;
  model.graph.dialect = dialect_of(format);
  return model;
}

TensorId given(Model& model, const TensorType& type, const Ints& values) {
  return model.input(type, array_of(type.element, type.shape, values));
}

TensorId on_chip(Model& model, TensorId id) {
  const TensorType type = model.type(id);
  return model.node("QUANTIZE", {id}, type);
}

TensorId add_reduction(Model& model, const std::string& op, TensorId input, const Ints& axes,
                       const Codes& output) {
  Dims shape = model.type(input).shape;
  for (const int64_t axis : axes) shape[axis < 0 ? axis + shape.size() : axis] = 1;
  return model.node(op, {input, model.int32s({std::ssize(axes)}, axes)}, output.of(shape),
                    ReduceAttributes{.keep_dims = true});
}

Model unary_model(Format format, const std::string& op, const Codes& input, const Ints& values,
                  const Codes& output) {
  Model model = model_in(format);
  const Dims shape = {std::ssize(values)};
  model.node(op, {given(model, input.of(shape), values)}, output.of(shape));
  return model;
}

Model reduction_model(Format format, const std::string& op, const Codes& input, const Ints& values,
                      const Codes& output) {
  Model model = model_in(format);
  add_reduction(model, op, given(model, input.of({std::ssize(values)}), values), {0}, output);
  return model;
}

std::vector<Array> inputs_of(const Model& model) {
  std::vector<Array> inputs;
  inputs.reserve(model.graph.inputs.size());
  for (const TensorId id : model.graph.inputs) {
    inputs.push_back(array_of(model.type(id).element, model.type(id).shape, model.values(id)));
  }
  return inputs;
}

Array float_array(DataType type, const Dims& shape, const std::vector<float>& values) {
  Array array{type, shape, Bytes(values.size() * size_of(type))};
  encode_floats(type, values, array.data);
  return array;
}

std::string float_text(const Array& array) {
  return bracketed(decode_floats(array.element, array.data));
}

std::vector<Instruction> instructions_of(const Program& program) {
  std::vector<Instruction> instructions;
  for (std::span<const Word> rest = program.code; !rest.empty();) {
    rest = rest.subspan(encoding_of(instructions.emplace_back(decode(rest)).opcode).words);
  }
  return instructions;
}

std::set<std::string_view> primitives_of(const Program& program) {
  std::set<std::string_view> mnemonics;
  for (const Instruction& instruction : instructions_of(program)) {
    const InstructionDef& row = definition_of(instruction.opcode);
    if (row.semantics && row.semantics->execute != nullptr) mnemonics.insert(row.mnemonic);
  }
  return mnemonics;
}

}  // namespace tilesim::test
