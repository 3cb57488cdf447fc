#include "compiler/compile.h"
#include "compiler/graph/input_shapes.h"
#include "tests/support/onnx_text.h"
#include "tests/support/tflite_file.h"

namespace tilesim::test {
namespace {

Array zeros(const Dims& shape) { return floats(shape, Floats(shape.product())); }

Bytes onnx_with(std::string_view inputs) {
  return OnnxText{fmt::format("({}) => (float y) {{ y = Relu(a) }}", inputs)}.file();
}

Bytes tflite_with(const std::vector<int32_t>& sizes) {
  TfliteFile file;
  file.node(tfl::Builtin::RELU, {file.input(sizes)});
  return file.finish();
}

/// The output's shape and the open sizes, with a '?' after one that is assumed; or the refusal.
std::string outcome(const Bytes& file, const std::vector<Array>& arrays = {},
                    const GivenSizes& dims = {}) {
  try {
    const Graph graph = imported(file, arrays, {dims});
    return bracketed(graph.tensors[graph.outputs[0]].type.shape) + ' ' +
           join(graph.open_sizes, " ", [](const OpenSize& size) {
             return fmt::format("{}={}{}", size.name, size.value, size.assumed ? "?" : "");
           });
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(OpenSizes, ComeFromArraysOrDimsInBothFormats) {
  for (const Bytes& file : {onnx_with("float[?,?,?,3] a"), tflite_with({-1, -1, -1, 3})}) {
    EXPECT_EQ(outcome(file),
              "model: the model leaves 2 sizes open: 'a.1' (axis 1 of input 'a'), 'a.2' (axis 2 of "
              "input 'a'); give each with --dim NAME=N, or an array with -i");
    EXPECT_EQ(outcome(file, {zeros({1, 4, 5, 3})}), "[1, 4, 5, 3] a.0=1 a.1=4 a.2=5");
    EXPECT_EQ(outcome(file, {zeros({7, 1, 4, 5, 3})}), "[1, 4, 5, 3] a.0=1 a.1=4 a.2=5");
    EXPECT_EQ(outcome(file, {zeros({4, 5, 3})}), "[1, 4, 5, 3] a.0=1 a.1=4 a.2=5");
    EXPECT_EQ(outcome(file, {}, {{"a.1", 4}, {"a.2", 5}}), "[1, 4, 5, 3] a.0=1? a.1=4 a.2=5");
    EXPECT_EQ(outcome(file, {}, {{"a.0", 2}, {"a.1", 4}, {"a.2", 5}}),
              "[2, 4, 5, 3] a.0=2 a.1=4 a.2=5");
    EXPECT_THAT(outcome(file, {zeros({1, 4, 5, 3})}, {{"a.1", 6}}),
                HasSubstr("input 'a': its size 'a.1' is 4; accepted: 6, as --dim gives"));
    EXPECT_THAT(outcome(file, {}, {{"a.3", 3}}), HasSubstr("a.0, a.1, a.2"));
    EXPECT_THAT(outcome(file, {}, {{"a.1", -2}}), HasSubstr("is -2; accepted: from 0"));
    EXPECT_THAT(outcome(file, {}, {{"a.1", 1 << 20}, {"a.2", 1 << 20}}), HasSubstr("too large"));
  }
  EXPECT_THAT(outcome(tflite_with({2}), {}, {{"N", 1}}), HasSubstr("the model has no open size"));
}

TEST(OpenSizes, OnlyALeadingBatchIsAssumed) {
  EXPECT_EQ(outcome(onnx_with("float[N,3] a, float[N] b")), "[1, 3] N=1?");
  EXPECT_EQ(outcome(onnx_with("float[batch] a")), "[1] batch=1?");
  for (const std::string_view inputs :
       {"float[N,N] a", "float[N,3] a, float[3,N] b", "float[N] a", "float[sequence,8] a"}) {
    EXPECT_THAT(outcome(onnx_with(inputs)), HasSubstr("leaves 1 size open")) << inputs;
  }
  EXPECT_THAT(outcome(onnx_with("float[T,batch,8] a"), {}, {{"batch", 1}}),
              HasSubstr("'T' (axis 0"));
}

TEST(OpenSizes, AnArrayForOneInputSettlesTheOthers) {
  EXPECT_EQ(outcome(onnx_with("float[1,T] b, float[T,T] a"), {zeros({1, 4})}), "[4, 4] T=4");
}

TEST(OpenSizes, RowsThatBecomeRunsLeaveABatchOfOne) {
  EXPECT_EQ(outcome(tflite_with({-1, -1}), {zeros({5, 3})}), "[1, 3] a.0=1 a.1=3");
  EXPECT_EQ(outcome(tflite_with({-1}), {zeros({5})}), "[5] a.0=5");  // a list has no rows
}

}  // namespace
}  // namespace tilesim::test
