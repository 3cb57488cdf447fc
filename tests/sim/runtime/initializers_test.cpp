// Arrays that are given for an ONNX model's initializers, and arrays that are for nothing.

#include "sim/io/npy.h"
#include "tests/support/command.h"
#include "tests/support/onnx_text.h"

namespace tilesim::test {
namespace {

class Initializers : public Command {
 protected:
  Initializers() {
    // Only w is an input too.
    const OnnxText model{R"((float[2] w, float[2] x) => (float y)
        <float[2] w = {1.0, 1.0}, float[2] b = {0.5, 0.5}> { p = Mul(x, w) y = Add(p, b) })"};
    work_.write("m.onnx", as_text(model.file()));
    for (const std::string name : {"x", "arr_0", "w", "b", "labels"}) {
      const bool is_data = name == "x" || name == "arr_0";
      work_.write(name + ".npy", as_text(format_npy(floats({2}, {is_data ? 2.0F : 10.0F, 3}))));
    }
  }

  /// The argument for an archive of these files.
  std::string archive(std::string_view files) {
    EXPECT_EQ(shell(fmt::format("python3 -m zipfile -c in.npz {}", files)), 0);
    return "-i in.npz";
  }
  Floats output(std::string_view inputs) {
    EXPECT_EQ(tilesim(fmt::format("run m.onnx -o out {}", inputs)), 0) << err_;
    return floats_of(parse_npy(bytes_of(file("out/output_0.npy"))));
  }
  std::string refusal(std::string_view inputs) {
    EXPECT_NE(tilesim(fmt::format("run m.onnx {}", inputs)), 0);
    return err_;
  }
};

TEST_F(Initializers, OneThatIsAlsoAnInputIsOverridden) {
  EXPECT_EQ(output("-i x.npy"), (Floats{2.5, 3.5}));
  EXPECT_EQ(output("-i w=w.npy -i x.npy"), (Floats{20.5, 9.5}));
  EXPECT_EQ(output(archive("w.npy x.npy")), (Floats{20.5, 9.5}));
  EXPECT_EQ(output(archive("w.npy arr_0.npy")), (Floats{20.5, 9.5}));
}

TEST_F(Initializers, NoArrayForTheModelIsDropped) {
  const std::string constant = "'b' is an initializer that the model does not list";
  EXPECT_THAT(refusal("-i x.npy -i b=b.npy"), HasSubstr(constant));
  EXPECT_THAT(refusal(archive("x.npy b.npy")), HasSubstr(constant));
  EXPECT_THAT(refusal(archive("b.npy")), HasSubstr(constant));
  EXPECT_THAT(refusal(archive("x.npy arr_0.npy")), HasSubstr("2 inputs are given; accepted: 1"));
  EXPECT_EQ(output(archive("x.npy labels.npy")), (Floats{2.5, 3.5}));
  EXPECT_EQ(output("-i x=in.npz"), (Floats{2.5, 3.5}));
}

}  // namespace
}  // namespace tilesim::test
