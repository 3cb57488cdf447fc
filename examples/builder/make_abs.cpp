// Writes the program of examples/kernels/abs.s to abs.tsp.

#include <tilesim/program_builder.h>

#include <fstream>

// The library needs SystemC, which needs this symbol even in a program that never simulates.
extern "C" int sc_main(int /*argc*/, char** /*argv*/) { return 1; }

int main() {
  const tilesim::api::ProgramBuilder::Shape shape = {16, 15};
  tilesim::api::ProgramBuilder builder;
  builder.input("x", "int8", shape, {{"scale", 0.25}, {"zero_point", 5}});
  builder.output("y", "int8", shape, {{"scale", 0.5}});
  builder.block("rescale", "abs", {{"src_zero", 5}, {"scale", 0.5}});
  builder.buffer("tile", 256);

  const auto hand_over = [&](const char* from, const char* to) {
    builder.emit("signal", {{"from", from}, {"to", to}});
    builder.emit("wait", {{"from", from}, {"to", to}});
  };
  builder.emit("li", {{"rd", "r1"}, {"imm", "rescale"}});
  builder.emit("pload.near", {{"pd", "p1"}, {"rs", "r1"}, {"offset", 0}, {"bytes", 24}});
  builder.emit("load", {{"dst", "tile"}, {"src", "x"}, {"shape", shape}});
  hand_over("load", "vector");
  builder.emit("vabs", {{"dst", "tile"}, {"src", "tile"}, {"shape", shape}, {"params", "p1"}});
  hand_over("vector", "store");
  builder.emit("store", {{"dst", "y"}, {"src", "tile"}, {"shape", shape}});
  builder.emit("halt");

  const std::vector<uint8_t> program = builder.finish();
  std::ofstream file("abs.tsp", std::ios::binary);
  file << std::string(program.begin(), program.end());
  return file.flush() ? 0 : 1;
}
