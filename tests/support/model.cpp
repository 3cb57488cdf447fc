#include "tests/support/model.h"

#include <cmath>

#include "compiler/compile.h"
#include "compiler/graph/problems.h"
#include "compiler/import/onnx/dialect.h"
#include "compiler/ops/op_def.h"

namespace tilesim::test {

const Dialect& dialect_of(Format format) {
  return format == Format::tflite ? tflite::dialect() : onnx::dialect();
}

OpKind kind_named(std::string_view name) {
  for (const OpDef& definition : operator_table()) {
    if (name_of(definition.kind) == name) return definition.kind;
  }
  return OpKind::none;
}

TensorId Model::add(const TensorType& type, Ints values) {
  const std::string id = std::to_string(graph.tensors.size());
  graph.tensors.push_back({"t" + id, id, type});
  values_.push_back(std::move(values));
  return graph.tensors.size() - 1;
}

TensorId Model::input(const TensorType& type) {
  return input(
      type, array_of(type.element, type.shape, random_.codes(type.element, type.shape.product())));
}

TensorId Model::input(const TensorType& type, Array values) {
  graph.inputs.push_back(add(type, values_of(values)));
  inputs_.push_back(std::move(values));
  return graph.inputs.back();
}

TensorId Model::constant(const TensorType& type, const Ints& values) {
  const TensorId id = add(type, values);
  graph.tensors[id].data = graph.keep(array_of(type.element, type.shape, values).data);
  return id;
}

TensorId Model::constant(const TensorType& type) {
  const DataType range = type.element == DataType::int32 ? DataType::int16 : type.element;
  return constant(type, random_.codes(range, type.shape.product()));
}

TensorId Model::node(const std::string& op, const std::vector<TensorId>& inputs,
                     const TensorType& result, const NodeOptions& given) {
  const TensorId id = add(result, {});
  const OpKind kind = kind_named(op);
  Node& node = graph.nodes.emplace_back(kind == OpKind::none
                                            ? Node{.problem = kUnknownOperator, .source_op = op}
                                            : make_node(kind, given.attributes));
  node.name = graph.tensors[id].name;
  node.inputs = {inputs.begin(), inputs.end()};
  node.outputs = {id};
  node.activation = given.activation;
  graph.outputs = {id};
  return id;
}

Program Model::compile(const Changes& changes) const {
  return tilesim::compile(graph, machine(changes), options);
}

RunResult Model::run(const Changes& changes, const RunRequest& request) const {
  RunResult result = run_program(compile(changes), inputs_, request);
  if (has_bounds(changes)) {
    EXPECT_EQ(comparison(changes).failure(), "") << join(changes);
  }
  return result;
}

ReferenceComparison Model::comparison(const Changes& changes) const {
  TensorValues values;
  for (size_t i = 0; i < inputs_.size(); ++i) values[graph.inputs[i]] = inputs_[i];
  return compare_with_reference(graph, values, machine(changes), options);
}

void Model::expect_everywhere(const Ints& expected, const Changes& common) const {
  const std::vector<Changes> machines = {
      {},
      {"scratchpad.size=1400", "sequencer.queue_depth=1"},
      {"scratchpad.size=3KiB", "scratchpad.alignment=64", "params.near_reach=0",
       "memory.latency=300"},
      {"scratchpad.size=2KiB", "matrix.depthwise=false", "vector.lanes=4",
       "memory.bytes_per_cycle=64"},
      {"scratchpad.size=8KiB", "scratchpad.alignment=1", "matrix.rows=3", "matrix.cols=5"},
      {"matrix.depthwise=false", "memory.bytes_per_cycle=1"},
      {"scratchpad.size=6KiB", "schedule.keep_tensors=false", "schedule.overlap_loads=false",
       "matrix.pipelined=true", "matrix.startup=90", "vector.line_buffers=true",
       "constants.latency=200"}};
  uint8_t fill = 0x7F;
  for (Changes changes : machines) {
    changes.insert(changes.end(), common.begin(), common.end());
    fill ^= 0xFF;
    EXPECT_EQ(
        values_of(
            run(changes, {.options = {.scratchpad_fill = fill}, .sanitize = true}).outputs.at(0)),
        expected)
        << join(changes);
  }
}

int64_t tflite_rescale(int64_t value, double factor) {
  int exponent = 0;
  const int64_t multiplier = std::llround(std::frexp(factor, &exponent) * 0x1p31);
  const int64_t high = ((value << std::max(exponent, 0)) * multiplier + (1 << 30)) >> 31;
  return std::llround(std::ldexp(static_cast<double>(high), std::min(exponent, 0)));
}

int64_t to_code(int64_t steps, const TensorType& type) {
  const int64_t lowest = type.element == DataType::uint8 ? 0 : -128;
  return std::clamp(steps + type.quantization.zero_points[0], lowest, lowest + 255);
}

}  // namespace tilesim::test
