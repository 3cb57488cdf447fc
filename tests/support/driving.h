#pragma once

// What the host of a TestPlatform does with its blocks.

#include "sim/io/npy.h"
#include "sim/runtime/session.h"
#include "tests/support/platform.h"

namespace tilesim::test {

inline constexpr uint64_t kMemory = TestPlatform::kMemory;
inline constexpr uint64_t kOtherHalf = kMemory + TestPlatform::kMemorySize / 2;

inline Bytes program_of(std::string_view text) { return save_program(assemble(text)); }
inline Bytes abs_kernel() { return program_of(read_text(source_path("examples/kernels/abs.s"))); }

inline Bytes shapes_file(const std::string& name) {
  return parse_npy(bytes_of(read_text(source_path("examples/shapes/" + name)))).data;
}
inline Bytes shapes_model(const Changes& changes = {}) {
  return save_program(
      Session::load(read_source(source_path("examples/shapes/model.tflite")), {{{}, changes}})
          .program());
}

inline void start_shapes(Driver& driver) {
  driver.write_tensor(0, shapes_file("input_0.npy"));
  driver.start(TILESIM_COMMAND_RUN);
}
/// Compares with TFLite's answer, and gives the cycles.
inline uint64_t finish_shapes(Driver& driver) {
  EXPECT_EQ(driver.wait_for_end(), 0);
  EXPECT_EQ(driver.read_tensor(1), shapes_file("output_0.npy"));
  return driver.get_pair(TILESIM_REG_CYCLES);
}
inline uint64_t run_shapes(Driver& driver) {
  start_shapes(driver);
  return finish_shapes(driver);
}

inline uint32_t perform(Driver& driver, uint32_t command) {
  driver.start(command);
  return driver.wait_for_end();
}

/// |1 - 5| * 0.5 is 2.
inline void expect_abs_to_work(Driver& driver, uint64_t place) {
  driver.install(abs_kernel(), place);
  driver.write_tensor(0, Bytes(240, 1));
  EXPECT_EQ(perform(driver, TILESIM_COMMAND_RUN), 0);
  EXPECT_EQ(driver.read_tensor(1), Bytes(240, 2));
}

}  // namespace tilesim::test
