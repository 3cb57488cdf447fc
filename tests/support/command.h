#pragma once

#include <sys/wait.h>

#include "tests/support/common.h"

namespace tilesim::test {

class Command : public ::testing::Test {
 protected:
  /// These run in the work folder, where $E stands for the examples. They return the exit status.
  int tilesim(std::string_view arguments) {
    return shell(fmt::format("'{}' {}", TILESIM_COMMAND, arguments));
  }
  int shell(std::string_view command) {
    const std::string line =
        fmt::format("cd '{}' && E='{}' && {} >'{}' 2>'{}'", work_.path(""), source_path("examples"),
                    command, streams_.path("out"), streams_.path("err"));
    const int status = std::system(line.c_str());
    out_ = read_text(streams_.path("out"));
    err_ = read_text(streams_.path("err"));
    return WEXITSTATUS(status);
  }

  std::string file(std::string_view name) const { return read_text(work_.path(name)); }
  static std::string expected_output() {
    return read_text(source_path("examples/shapes/output_0.npy"));
  }

  TemporaryFolder work_;
  TemporaryFolder streams_;
  std::string out_;
  std::string err_;
};

}  // namespace tilesim::test
