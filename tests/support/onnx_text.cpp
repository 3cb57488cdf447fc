#include "tests/support/onnx_text.h"

#include <onnx/defs/parser.h>

#include "compiler/compile.h"
#include "compiler/import/onnx/import.h"
#include "isa/types/elements.h"
#include "sim/runtime/random_inputs.h"

namespace tilesim::test {

Array floats(const Dims& shape, const Floats& values) {
  return {DataType::float32, shape, copy_of(bytes_of(values))};
}

Floats floats_of(const Array& array) { return decode_floats(array.element, array.data); }

Bytes OnnxText::file() const {
  const std::string text =
      fmt::format(R"(<ir_version: 8, opset_import: ["" : {}]> model {})", opset, graph);
  ::onnx::ModelProto model;
  const auto status = ::onnx::OnnxParser::Parse(model, text.c_str());
  if (!status.IsOK()) throw std::logic_error(status.ErrorMessage());
  for (::onnx::ValueInfoProto& output : *model.mutable_graph()->mutable_output()) {
    if (!declares_outputs) output.clear_type();
  }
  return copy_of(bytes_of(model.SerializeAsString()));
}

Graph OnnxText::imported() const {
  std::vector<const Array*> given;
  given.reserve(inputs.size());
  for (const Array& input : inputs) given.push_back(&input);
  return onnx::import_model(onnx::read_model(file(), "model.onnx"), given);
}

Program OnnxText::compile(const Changes& changes) const {
  return tilesim::compile(imported(), machine(changes), options);
}

RunResult OnnxText::run(const Changes& changes) const {
  RunResult result = run_program(compile(changes), inputs);
  if (has_bounds(changes)) {
    EXPECT_EQ(comparison(changes).failure(), "") << join(changes);
  }
  return result;
}

ReferenceComparison OnnxText::comparison(const Changes& changes) const {
  const Graph model = imported();
  TensorValues values;
  for (size_t i = 0; const TensorId id : model.inputs) {
    values[id] = i < inputs.size() ? inputs[i] : random_array(model.tensors[id].type, i);
    ++i;
  }
  return compare_with_reference(model, values, machine(changes), options);
}

std::string OnnxText::rows() const { return join(compile().operators, " ", &OperatorDecl::op); }

std::string OnnxText::refusal() const {
  return error_of([&] { return compile(); });
}

}  // namespace tilesim::test
