#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "sim/runtime/runner.h"

namespace tilesim::test {

using Ints = std::vector<int64_t>;
using Changes = std::vector<std::string>;
using ::testing::AllOf;
using ::testing::HasSubstr;

/// The default machine with KEY=VALUE changes.
Settings machine(const Changes& changes = {});
/// The changes that make the default machine that of a preset or a file.
Changes preset(std::string_view name);

/// Whether results must lie within the bounds of real arithmetic, which assume that sums fit.
bool has_bounds(const Changes& changes);

Array array_of(DataType type, const Dims& shape, const Ints& values);
Ints values_of(const Array& array);

RunResult run_program(const Program& program, const std::vector<Array>& inputs,
                      const RunRequest& request = {});
/// Assembles and runs.
RunResult run_text(std::string_view text, const std::vector<Array>& inputs = {},
                   const Changes& changes = {});

/// A path within the repository.
std::string source_path(std::string_view relative);
std::string read_text(const std::string& path);

/// The message of the `Error` that the action throws.
template <class Error = InputError, class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % static_cast<uint64_t>(high - low + 1));
  }
  int64_t code(DataType type) { return between(bounds_of(type).min, bounds_of(type).max); }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  Ints codes(DataType type, int64_t count);

 private:
  std::mt19937_64 engine_;
};

/// An empty folder that is removed afterwards.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] std::string path(std::string_view name) const;
  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view contents) const;
  /// Every file and folder inside, sorted.
  [[nodiscard]] std::vector<std::string> contents() const;

 private:
  std::string root_;
};

}  // namespace tilesim::test
