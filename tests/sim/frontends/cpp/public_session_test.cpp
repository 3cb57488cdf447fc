#include <tilesim/program_builder.h>
#include <tilesim/session.h>

#include <nlohmann/json.hpp>

#include "isa/assembly/assembler.h"
#include "isa/program/program_file.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

Bytes abs_kernel() {
  return save_program(assemble(read_text(source_path("examples/kernels/abs.s"))));
}

TEST(PublicSession, GivesTheOutputsTheCyclesAndTheReport) {
  // |-15 - 5| x 0.25 / 0.5 is 10, and the manual works out the 122 cycles.
  const api::RunResult result = api::Session(abs_kernel()).run({Bytes(240, 256 - 15)});
  EXPECT_EQ(result.outputs, std::vector<Bytes>{Bytes(240, 10)});
  EXPECT_EQ(result.cycles, 122);
  EXPECT_EQ(nlohmann::json::parse(result.report)["cycles"], 122);

  const api::Session slower(abs_kernel(), api::Machine{"default", {"memory.latency=500"}});
  EXPECT_GT(slower.run({Bytes(240)}).cycles, 1000);
}

TEST(PublicSession, RefusesWrongInputsAndDamagedPrograms) {
  const api::Session session(abs_kernel());
  EXPECT_EQ(error_of<api::Error>([&] { return session.run({}); }),
            "found 0 inputs; accepted: 1, as the program has");
  EXPECT_EQ(error_of<api::Error>([&] { return session.run({Bytes(3)}); }),
            "input 'x' has 3 bytes; accepted: 240, for int8[16, 15]");
  EXPECT_THROW(api::Session(Bytes(9)), api::Error);
}

TEST(PublicSession, IsSanitizedByDefault) {
  api::ProgramBuilder builder;
  builder.output("y", "int8", {16});
  builder.emit("store", {{"dst", "y"}, {"src", 0}, {"shape", {16}}});
  builder.emit("halt");
  const api::Session unwritten(builder.finish());
  EXPECT_THAT(error_of<api::Error>([&] { return unwritten.run({}); }), HasSubstr("sanitizer"));
  EXPECT_EQ(unwritten.run({}, api::Sanitize::off).outputs.at(0).size(), 16);
}

}  // namespace
}  // namespace tilesim::test
