#include "sim/runtime/session.h"

#include "tests/support/common.h"

namespace tilesim::test {
namespace {

Session loaded(std::string_view path, const Changes& changes = {}) {
  Session session = Session::load(read_source(source_path(path)), {.machine = {{}, changes}});
  session.bind_inputs();
  return session;
}

TEST(Session, CompilesAModelAgainForAnotherMachineAndKeepsItsInputs) {
  const Changes small = {"scratchpad.size=2KiB"};
  const Session first = loaded("examples/shapes/model.tflite");
  const RunResult before = first.run();
  const RunResult moved = first.on(machine(small)).run();
  EXPECT_EQ(moved.outputs, before.outputs);
  EXPECT_NE(moved.report.cycles(), before.report.cycles());
  EXPECT_EQ(moved.report.cycles(),
            loaded("examples/shapes/model.tflite", small).run().report.cycles());
  EXPECT_EQ(first.run().report.cycles(), before.report.cycles());
}

TEST(Session, HoldsAProgramFixedAndRefusesAMachineThatItDoesNotFit) {
  const Session kernel = loaded("examples/kernels/abs.s");
  EXPECT_EQ(&kernel.on(machine({"memory.latency=7"})).program(), &kernel.program());
  EXPECT_THAT(error_of([&] { return kernel.on(machine({"scratchpad.alignment=64"})); }),
              HasSubstr("scratchpad.alignment"));
}

TEST(Session, SanitizesWhatItDidNotCompileUnlessItIsToldNotTo) {
  const std::string text = ".output y, int8, [16]\n store dst=y, src=0, shape=[16]\n halt\n";
  Session unwritten = Session::load(source_of("k.s", copy_of(bytes_of(text))));
  unwritten.bind_inputs();
  EXPECT_THROW(unwritten.run(), Fault);
  EXPECT_EQ(unwritten.run({.sanitize = false}).outputs.size(), 1);
  EXPECT_TRUE(unwritten.run({.options = {.values = false}}).outputs.empty());
}

}  // namespace
}  // namespace tilesim::test
