#pragma once

// Runs a program without a SystemC platform around it. See docs/kernels/generating.md.

#include <tilesim/error.h>
#include <tilesim/machine.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tilesim::api {

struct RunResult {
  /// The elements of each output, in row-major order.
  std::vector<std::vector<uint8_t>> outputs;
  int64_t cycles = 0;
  /// What `tilesim run --json` writes.
  std::string report;
};

/// A program on a machine with a memory of its own. Only one thread may simulate at a time.
class Session {
 public:
  /// Takes the bytes of a program file. Without a machine, it runs on the one that it was made for.
  /// Throws an Error if the program is damaged or does not fit.
  explicit Session(const std::vector<uint8_t>& program, const std::optional<Machine>& machine = {});

  /// Takes the elements of each input, in row-major order. Throws an Error if their sizes are
  /// wrong, if the program faults, or if a SystemC simulation is running.
  [[nodiscard]] RunResult run(const std::vector<std::vector<uint8_t>>& inputs,
                              Sanitize sanitize = Sanitize::on) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace tilesim::api
