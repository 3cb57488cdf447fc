// Text and ONNX test data as people save them. tests/sim/frontends/python/tensor_files_test.py has
// NumPy's files.

#include <onnx/onnx_pb.h>

#include <regex>

#include "tests/support/check_command.h"
#include "tests/support/onnx_text.h"

namespace tilesim::test {
namespace {

using namespace std::string_literals;
using OrdinaryFiles = CheckCommand;

std::string replaced(const std::string& text, const char* pattern, const char* with) {
  std::string result = std::regex_replace(text, std::regex(pattern), with);
  EXPECT_NE(result, text) << pattern;
  return result;
}

/// Each editor's habit alone, and then all of them.
std::vector<std::string> as_editors_save(const std::string& text) {
  const std::string bom = "\xEF\xBB\xBF";
  const std::string tabs = replaced(text, " ", "\t");
  return {bom + text, replaced(text, "\n", "\r\n"), tabs, text.substr(0, text.size() - 1),
          bom + replaced(tabs.substr(0, tabs.size() - 1), "\n", "\r\n")};
}

TEST_F(OrdinaryFiles, AssemblyGivesTheSameProgram) {
  const std::string clean =
      ".input x, int8, [16]\n.buffer tile, 2048\nload dst=tile, src=x, shape=[16]\nhalt\n";
  std::vector<std::string> variants = as_editors_save(clean);
  variants.emplace_back(
      ".INPUT x, Int8, [0x10]\n.Buffer tile, 2kib\nLOAD DST=tile, Src=x, SHAPE=[0X10]\nHalt\n");
  const auto assembled = [&](const std::string& text) {
    work_.write("mon noyau é.s", text);
    EXPECT_EQ(tilesim("asm 'mon noyau é.s' -o 'à part/k.tsp'"), 0) << err_;
    return file("à part/k.tsp");
  };
  const std::string expected = assembled(clean);
  for (const std::string& text : variants) EXPECT_TRUE(assembled(text) == expected) << text;
}

TEST_F(OrdinaryFiles, SettingsGiveTheSameMachine) {
  const std::string clean = "# mine\n[scratchpad]\nsize = 65536\n[numerics]\nrounding = 'up'\n";
  std::vector<std::string> variants = as_editors_save(clean);
  for (const char* size : {"0x10000", "'0X10000'", "'64KiB'", "'64kib'", "'64 KIB'", "65_536"}) {
    variants.push_back(replaced(clean, "65536", size));
  }
  variants.push_back(replaced(clean, "up", "UP"));
  ASSERT_EQ(tilesim("config --set scratchpad.size=65536 --set numerics.rounding=up"), 0);
  const std::string expected = out_;
  for (const std::string& text : variants) {
    work_.write("réglages 1.toml", text);
    EXPECT_EQ(tilesim("config -c 'réglages 1.toml'"), 0) << err_;
    EXPECT_TRUE(out_ == expected) << text;
  }
}

std::string proto_of(const Array& codes, bool raw, const char* name = "") {
  ::onnx::TensorProto tensor;
  tensor.set_name(name);
  tensor.set_data_type(::onnx::TensorProto::INT8);
  for (const int64_t size : codes.shape) tensor.add_dims(size);
  if (raw) tensor.set_raw_data(std::string(as_text(codes.data)));
  for (const int64_t code : raw ? Ints() : values_of(codes)) tensor.add_int32_data(code);
  return tensor.SerializeAsString();
}

TEST_F(OrdinaryFiles, AnOnnxTensorGivesTheSameOutput) {
  for (const bool raw : {true, false}) {
    work_.write("x.pb", proto_of(array("shapes/input_0.npy"), raw));
    ASSERT_EQ(tilesim("run shapes/model.tflite -i x.pb -o out"), 0) << err_;
    EXPECT_EQ(file("out/output_0.npy"), expected_output());
  }
}

TEST_F(OrdinaryFiles, OnnxTestDataServeAsInputsAsABatchAndAsCases) {
  const auto codes = [](const Ints& values) { return array_of(DataType::int8, {2}, values); };
  const auto write_set = [&](int number, const Ints& a, const Ints& b, const Ints& y) {
    const std::string folder = fmt::format("sub/test_data_set_{}/", number);
    std::filesystem::create_directories(work_.path(folder));
    work_.write(folder + "input_0.pb", proto_of(codes(a), true));
    work_.write(folder + "input_1.pb", proto_of(codes(b), true));
    work_.write(folder + "output_0.pb", proto_of(codes(y), true));
  };
  write_set(0, {5, 7}, {1, 2}, {4, 5});
  write_set(1, {0, 9}, {3, 3}, {-3, 6});
  work_.write("sub/model.onnx",
              as_text(OnnxText{"(int8[2] a, int8[2] b) => (int8 y) { y = Sub(a, b) }"}.file()));

  ASSERT_EQ(tilesim("run sub/model.onnx -i sub/test_data_set_1 -o out"), 0) << err_;
  EXPECT_EQ(array("out/output_0.npy"), codes({-3, 6}));
  ASSERT_EQ(tilesim("run sub/model.onnx -i sub -o out"), 0) << err_;
  EXPECT_EQ(array("out/output_0.npy"), array_of(DataType::int8, {2, 2}, {4, 5, -3, 6}));
  EXPECT_EQ(tilesim("check sub"), 0) << out_ << err_;
  work_.write("sub/test_data_set_0/input_0.pb", proto_of(codes({1, 2}), true, "b"));
  work_.write("sub/test_data_set_0/input_1.pb", proto_of(codes({5, 7}), true, "a"));
  EXPECT_EQ(tilesim("check sub"), 0) << "names come before places\n" << out_;
  write_set(1, {0, 9}, {3, 3}, {-3, 7});
  EXPECT_EQ(tilesim("check sub"), 1);
  EXPECT_THAT(out_, HasSubstr("FAIL  sub/test_data_set_1"));
}

TEST_F(OrdinaryFiles, OneOperatorTakesThemToo) {
  work_.write("x.pb", proto_of(array_of(DataType::int8, {2}, {-3, 4}), true));
  save("wide.npy", array_of(DataType::int64, {2}, {-3, 4}));
  for (const char* x : {"x.pb", "wide.npy --x-type int8"}) {
    ASSERT_EQ(tilesim(fmt::format("op abs --x {} -o out", x)), 0) << err_;
    EXPECT_EQ(array("out/output_0.npy"), array_of(DataType::int8, {2}, {3, 4}));
  }
}

TEST_F(OrdinaryFiles, AFileOfAnotherKindIsCalledByItsName) {
  const std::string zip = "PK\x03\x04"s + std::string(26, '\0');
  for (const auto& [contents, name] : std::vector<std::pair<std::string, std::string>>{
           {"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\n", "a Git LFS pointer"},
           {"\x89HDF\r\n\x1a\n\0\0"s, "an HDF5 file, such as Keras saves"},
           {zip + "metadata.json", "a Keras model"},
           {zip + "archive/data.pkl", "a PyTorch file"},
           {"\x80\x02\x8a\x0a\x6c\xfc", "a PyTorch file"},
           {"\xff\xfeh\0a\0l\0t\0"s, "text in UTF-16"},
           {file("shapes/input_0.npy"), "a NumPy .npy file"}}) {
    work_.write("model.tflite", contents);
    EXPECT_EQ(tilesim("run model.tflite"), 2);
    EXPECT_THAT(err_, AllOf(HasSubstr("model.tflite: this is " + name),
                            HasSubstr("accepted: a TFLite or ONNX model")));
  }
}

TEST_F(OrdinaryFiles, AMisspeltNameGetsTheNearest) {
  work_.write("k.s", "vabbs 0, 0, [1]");
  work_.write("m.toml", "[memory]\nlatancy = 3");
  for (const auto& [arguments, nearest] : {std::pair{"run k.s", "vabs"},
                                           {"config -c m.toml", "memory.latency"},
                                           {"config -c NVDLA_small", "nvdla-small"}}) {
    EXPECT_EQ(tilesim(arguments), 2);
    EXPECT_THAT(err_, HasSubstr(fmt::format("did you mean '{}'", nearest)));
  }
}

}  // namespace
}  // namespace tilesim::test
