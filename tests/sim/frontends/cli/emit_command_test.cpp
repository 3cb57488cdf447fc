#include "tests/support/command.h"

namespace tilesim::test {
namespace {

const std::string kCompile = R"(compile "$E/shapes/model.tflite" )";

TEST_F(Command, EmitPrintsEachFormAndWritesNothing) {
  for (const auto& [form, sign] : {std::pair{"graph", "CONV_2D"},
                                   {"kernels", "on the matrix unit"},
                                   {"schedule", "free bytes"},
                                   {"addresses", "workspace"},
                                   {"code", "mconv"}}) {
    EXPECT_EQ(tilesim(kCompile + "--emit " + form), 0) << err_;
    EXPECT_THAT(out_, HasSubstr(sign));
  }
  EXPECT_TRUE(work_.contents().empty());
}

TEST_F(Command, EmittedCodeIsTheProgramsDisassembly) {
  ASSERT_EQ(tilesim(kCompile + "--set scratchpad.size=8KiB --emit code"), 0);
  const std::string emitted = out_;
  ASSERT_EQ(tilesim(kCompile + "--set scratchpad.size=8KiB -o model.tsp"), 0);
  ASSERT_EQ(tilesim("disasm model.tsp"), 0);
  EXPECT_EQ(out_, emitted);
}

TEST_F(Command, EmitShowsTheKernelsOfAModelThatDoesNotFit) {
  EXPECT_EQ(tilesim(kCompile + "--set scratchpad.size=256 --emit kernels"), 0) << err_;
  EXPECT_EQ(tilesim(kCompile + "--set scratchpad.size=256 --emit schedule"), 2);
  EXPECT_THAT(err_, HasSubstr("its smallest tile needs"));
}

TEST_F(Command, EmitRefusesAnUnknownFormAndAnOutput) {
  EXPECT_EQ(tilesim(kCompile + "--emit kernel"), 2);
  EXPECT_THAT(err_, HasSubstr("did you mean 'kernels'"));
  EXPECT_EQ(tilesim(kCompile + "--emit code -o model.tsp"), 2);
  EXPECT_THAT(err_, HasSubstr("found --emit and --output"));
}

}  // namespace
}  // namespace tilesim::test
