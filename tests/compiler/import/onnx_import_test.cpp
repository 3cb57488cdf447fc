// Reading ONNX files: sizes, inputs that decide a shape, external data and refusals.

#include <onnx/onnx_pb.h>

#include <filesystem>

#include "compiler/compile.h"
#include "compiler/import/onnx/import.h"
#include "tests/support/onnx_text.h"

namespace tilesim::test {
namespace {

using enum DataType;

TEST(OnnxImport, ASymbolicBatchIsTheInputsOrElseOne) {
  OnnxText model{"(float[N,2] a, float[N,2] b) => (float y) { y = Add(a, b) }"};
  EXPECT_EQ(model.output().shape, (Dims{1, 2}));
  model.inputs = {floats({3, 2}, {1, 2, 3, 4, 5, 6}), floats({3, 2}, Floats(6, 1))};
  const RunResult result = model.run();
  EXPECT_EQ(result.report.runs, 1);
  EXPECT_EQ(result.outputs[0], floats({3, 2}, {2, 3, 4, 5, 6, 7}));
  model.inputs[1] = floats({2, 2}, Floats(4));
  EXPECT_THAT(model.refusal(), HasSubstr("input 'b': its size 'N' is 2; accepted: 3"));
}

TEST(OnnxImport, ArithmeticOnShapesLeavesNoInstruction) {
  const OnnxText model{
      R"((float[N,2,3] x) => (float y) <int64[1] first = {0}, int64[1] rest = {-1}> {
      all = Shape(x) n = Gather(all, first) shape = Concat <axis = 0> (n, rest)
      y = Reshape(x, shape) })",
      {floats({2, 2, 3}, Floats(12))}};
  EXPECT_EQ(model.rows(), "Reshape");
  EXPECT_EQ(model.output().shape, (Dims{2, 6}));
}

TEST(OnnxImport, AnInputThatDecidesAShapeIsFixedAndAScaleIsNot) {
  OnnxText model{R"((float[2,2] x, int64[1] axes, float scale) => (uint8 y) {
      sum = ReduceSum(x, axes) y = QuantizeLinear(sum, scale) })"};
  EXPECT_THAT(model.refusal(), HasSubstr("input 'axes' decides a shape"));
  model.inputs = {floats({2, 2}, {1, 2, 3, 4}), array_of(int64, {1}, {0}), floats({}, {1})};
  const Program program = model.compile();
  model.inputs[2] = floats({}, {0.5});
  EXPECT_EQ(values_of(run_program(program, model.inputs).outputs[0]), (Ints{8, 12}));
  model.inputs[1] = array_of(int64, {1}, {1});
  EXPECT_THAT(error_of([&] { run_program(program, model.inputs); }),
              HasSubstr("input 'axes' is [1]; accepted: [0]"));
}

TEST(OnnxImport, OneMessageNamesEveryNodeThatIsRefused) {
  const OnnxText model{
      R"((float[1,1,2,2] x, int8[2] q) => (float a, float b, float c, float d, float e, float f, float g)
      <float negative = {-0.5}, double wide = {1.0}, float[2,2] unknown> {
      unknown = Det(x) more = Relu <slope = 2.0> (unknown) a = NonZero(more)
      b = DequantizeLinear(q, negative)
      c = Mul(x, wide)
      size = ArgMax(x) d = Reshape(x, size)
      e = Resize <mode = "cubic"> (x)
      f = ReduceSum <axes = [0]> (x)
      g = Sqrt(q) })"};
  const std::string message = model.refusal();
  for (const std::string_view line :
       {"Det at 'unknown': this operator is not supported",
        "Relu at 'more': it has the attribute 'slope'", "NonZero at 'a'",
        "DequantizeLinear at 'b': tensor 'negative': a scale is -0.5",
        "Mul at 'c': tensor 'wide': its type is 11 (double)",
        "Reshape at 'd': the shape tensor depends on data",
        "Resize at 'e': mode is 'cubic'; accepted: nearest, linear",
        "ReduceSum at 'f': it has the attribute 'axes'; accepted in opset 17",
        "Sqrt at 'g': the input is int8 (plain integer)"}) {
    EXPECT_THAT(message, HasSubstr(line));
  }
}

TEST(OnnxImport, NamesATypeThatIsNewerThanTheLibrary) {
  EXPECT_THAT(error_of([] { onnx::element_type(18); }), HasSubstr("18 (float8e4m3fnuz);"));
  EXPECT_THAT(error_of([] { onnx::element_type(26); }), HasSubstr("26 (int2);"));
  EXPECT_THAT(error_of([] { onnx::element_type(99); }), HasSubstr("its type is 99;"));
}

TEST(OnnxImport, RefusesWhatTheSpecificationForbids) {
  for (const auto& [node, reason] : std::vector<std::pair<std::string, std::string>>{
           {"MaxPool <kernel_shape = [3, 3]> (x)", "a window of 3 taps does not fit"},
           {"ConvTranspose <output_shape = [9, 9]> (x, x)", "size 9; accepted: up to 3"},
           {"ConvTranspose <output_padding = [1, 1]> (x, x)", "output_padding is 1"},
           {"MatMulInteger(q, q, x)", "a zero point is float32; accepted: int8"},
           {"ConvInteger(q, q, q)", "accepted: a scalar"},
           {"Add(truth, truth)", "the input is bool"},
           {"DequantizeLinear <block_size = -2> (q, x)", "block_size is -2"}}) {
    const std::string inputs = "(float[1,1,2,2] x, int8[1,1,2,2] q, bool truth)";
    EXPECT_THAT(OnnxText{fmt::format("{} => (float y) {{ y = {} }}", inputs, node)}.refusal(),
                HasSubstr(reason));
  }
}

TEST(OnnxImport, LongNamesGetShortFilesThatDiffer) {
  const std::string name(300, 'n');
  const Program program =
      OnnxText{fmt::format("(float x) => (float {0}2) {{ {0}1 = Neg(x) {0}2 = Abs({0}1) }}", name)}
          .compile();
  const RunResult result = run_program(program, {}, {.dump = true});
  ASSERT_EQ(result.dump.size(), 2);
  EXPECT_LT(result.dump[0].file_name().size(), 230);
  EXPECT_NE(result.dump[0].file_name(), result.dump[1].file_name());
}

TEST(OnnxImport, AnUnsoundGraphIsRefused) {
  EXPECT_THAT(OnnxText{"(float x) => (float y) { y = Neg(z) }"}.refusal(),
              HasSubstr("'z' is used before it has a value"));
  EXPECT_THAT(OnnxText{"(float x) => (float y) { y = Neg(x) y = Abs(x) }"}.refusal(),
              HasSubstr("'y' gets a value twice"));
  EXPECT_THAT((OnnxText{"(float x) => (float y) { y = Neg(x) }", {}, 6}.refusal()),
              HasSubstr("the ONNX opset is 6; accepted: from 7"));
}

TEST(OnnxImport, AResultMustBeWhatTheFileDeclares) {
  const auto refusal = [](std::string_view output, std::string_view inner = "float[7]") {
    return OnnxText{
        .graph = fmt::format("(float[2,3] x) => ({} y) <{} t> {{ t = Neg(x) y = Abs(t) }}", output,
                             inner),
        .declares_outputs = true}
        .refusal();
  };
  EXPECT_EQ(refusal("float[N,3]"), "(nothing was thrown)");
  EXPECT_EQ(refusal("int8[2,3]"),
            "output 'y' is computed as float32[2, 3], but the model declares int8[2, 3]");
  EXPECT_THAT(refusal("float[N,4]"), HasSubstr("declares float32[N, 4]"));
  EXPECT_THAT(refusal("float[6]"), HasSubstr("declares float32[6]"));
  EXPECT_THAT(refusal("double[2,3]"), HasSubstr("its type is 11 (double)"));
  EXPECT_THAT(refusal("float[2,3]", "int32[2,3]"), HasSubstr("tensor 't' is computed as float32"));
}

TEST(OnnxImport, RefusesWhatItDoesNotUnderstand) {
  const auto refusal = [](const std::function<void(::onnx::ModelProto&)>& change) {
    ::onnx::ModelProto model;
    const Bytes file = OnnxText{"(float[2] x) => (float y) { y = Elu <alpha = 2.0> (x) }"}.file();
    model.ParseFromArray(file.data(), static_cast<int>(file.size()));
    change(model);
    return error_of([&] {
      compile(onnx::import_model(onnx::read_model(bytes_of(model.SerializeAsString()), "m.onnx")),
              machine());
    });
  };
  const auto node = [](auto& model) { return model.mutable_graph()->mutable_node(0); };
  EXPECT_EQ(refusal([](auto& model) {
              model.set_ir_version(14);
              model.mutable_opset_import(0)->set_version(29);
            }),
            "(nothing was thrown)");
  EXPECT_THAT(refusal([](auto& model) { model.mutable_opset_import(0)->set_version(30); }),
              HasSubstr("the ONNX opset is 30; accepted: from 7 to 29"));
  EXPECT_THAT(refusal([](auto& model) { model.set_ir_version(15); }),
              HasSubstr("IR version is 15"));
  EXPECT_THAT(refusal([&](auto& model) {
                model.add_opset_import()->set_domain("com.microsoft");
                model.mutable_opset_import(1)->set_version(2);
                node(model)->set_domain("com.microsoft");
                node(model)->set_op_type("Gelu");
                node(model)->clear_attribute();
              }),
              HasSubstr("the opset of its domain is 2"));
  EXPECT_THAT(refusal([](auto& model) { model.add_functions()->set_name("Elu"); }),
              HasSubstr("accepted by its body: 0"));
  EXPECT_THAT(
      refusal([&](auto& model) { *node(model)->add_attribute() = node(model)->attribute(0); }),
      HasSubstr("'alpha' is there twice"));
  EXPECT_THAT(
      refusal([&](auto& model) { node(model)->mutable_attribute(0)->set_ref_attr_name("a"); }),
      HasSubstr("'alpha' refers to one that no call gives"));
}

TEST(OnnxImport, SpaceToDepthHasAModeFromOpset28) {
  const auto model = [](std::string_view mode, int64_t opset) {
    return OnnxText{fmt::format(R"((float[1,2,2,2] x) => (float y) {{
                        y = SpaceToDepth <blocksize = 2, mode = "{}"> (x) }})",
                                mode),
                    {floats({1, 2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8})},
                    opset};
  };
  EXPECT_EQ(floats_of(model("DCR", 28).output()), (Floats{1, 5, 2, 6, 3, 7, 4, 8}));
  EXPECT_EQ(floats_of(model("CRD", 28).output()), (Floats{1, 2, 3, 4, 5, 6, 7, 8}));
  EXPECT_THAT(model("CRD", 27).refusal(), HasSubstr("it has the attribute 'mode'"));
}

TEST(OnnxImport, ExternalDataIsReadFromTheModelsFolderAlone) {
  const TemporaryFolder folder;
  std::filesystem::create_directory(folder.path("model"));
  const std::string data(as_text(floats({3}, {9, 1, 2}).data));
  folder.write("model/weights", data);
  std::filesystem::create_symlink(folder.write("secret", data), folder.path("model/link"));

  const auto output_with = [&](const std::string& location, const std::string& offset) {
    ::onnx::ModelProto model;
    const Bytes file =
        OnnxText{"(float x) => (float y) <float[2] w = {0.0, 0.0}> { y = Add(x, w) }"}.file();
    model.ParseFromArray(file.data(), static_cast<int>(file.size()));
    ::onnx::TensorProto& weights = *model.mutable_graph()->mutable_initializer(0);
    weights.set_data_location(::onnx::TensorProto::EXTERNAL);
    for (const auto& [key, value] : {std::pair{"location", location}, {"offset", offset}}) {
      auto& entry = *weights.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    const Graph graph = onnx::import_model(
        onnx::read_model(bytes_of(model.SerializeAsString()), folder.path("model/model.onnx")));
    return floats_of(run_program(compile(graph, machine()), {floats({}, {10})}).outputs[0]);
  };
  EXPECT_EQ(output_with("weights", "4"), (Floats{11, 12}));
  EXPECT_THAT(error_of([&] { output_with("weights", "8"); }),
              HasSubstr("8 bytes at 8 of 'weights', which has 12"));
  EXPECT_THAT(error_of([&] { output_with("absent", "0"); }), HasSubstr("there is no such file"));
  for (const std::string& outside :
       {std::string("../secret"), folder.path("secret"), std::string("link")}) {
    EXPECT_THAT(error_of([&] { output_with(outside, "4"); }),
                HasSubstr("within the model's folder"));
  }
}

TEST(OnnxImport, ADamagedFileIsRefusedOrCompiles) {
  const Bytes whole = OnnxText{R"((int8[1,2,4,4] x) => (int8 y)
      <float s = {0.5}, int8 z = {1}, int8[2,1,2,1] w = {1, 2, 3, 4}, int64[2] flat = {2, -1}> {
      a = DequantizeLinear(x, s, z) b = DequantizeLinear(w, s, z)
      c = Conv <group = 2, pads = [1, 0, 0, 0]> (a, b) d = QuantizeLinear(c, s, z)
      e = MaxPool <kernel_shape = [2, 2]> (d) f = Reshape(e, flat) y = Transpose <perm = [1, 0]> (f) })"}
                          .file();
  Random random(7);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    Bytes file = whole;
    file[random.between(0, std::ssize(file) - 1)] = random.between(0, 127);
    try {
      compile(onnx::import_model(onnx::read_model(file, "model.onnx")), machine());
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace tilesim::test
