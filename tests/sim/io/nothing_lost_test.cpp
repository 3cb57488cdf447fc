// What a command leaves behind when it cannot finish.

#include <csignal>

#include "tests/support/check_command.h"

namespace tilesim::test {
namespace {

namespace fs = std::filesystem;

class NothingLost : public CheckCommand {
 protected:
  std::map<std::string, std::string> everything() const {
    std::map<std::string, std::string> files;
    for (const std::string& name : work_.contents()) {
      files[name] = fs::is_directory(work_.path(name)) ? "" : file(name);
    }
    return files;
  }
};

TEST_F(NothingLost, WhenTheDiskFills) {
  const std::vector<std::string> commands = {
      "compile shapes/model.tflite -o old.tsp", "run shapes/model.tflite -o out --json old.json",
      "check shapes --baseline cycles.json --update", "record shapes/model.tflite -o case"};
  for (const std::string& command : commands) ASSERT_EQ(tilesim(command), 0) << err_;
  const auto before = everything();
  for (const std::string& command : commands) {
    // No file may grow past 512 bytes.
    EXPECT_EQ(shell(fmt::format("ulimit -f 1 && '{}' {} -c nvdla-small", TILESIM_COMMAND, command)),
              2);
    EXPECT_THAT(err_, HasSubstr("cannot write it: File too large")) << command;
    EXPECT_TRUE(everything() == before) << command;
  }
  EXPECT_EQ(tilesim("compile shapes/model.tflite -o /dev/full"), 2);
  EXPECT_THAT(err_, HasSubstr("No space left"));
}

TEST_F(NothingLost, WhenAFolderTakesNoFiles) {
  const auto before = everything();
  // Permissions would not stop root.
  EXPECT_EQ(tilesim("run abs.s -o out --json /proc/report.json"), 2);
  EXPECT_THAT(err_, HasSubstr("/proc/report.json: cannot write it"));
  EXPECT_TRUE(everything() == before);
}

TEST_F(NothingLost, OnCtrlC) {
  work_.write("endless.s", ".output y, int8, [1]\nagain: jump again");
  ASSERT_EQ(tilesim("run abs.s --json old.json"), 0);
  const auto before = everything();
  for (const int signal : {SIGINT, SIGTERM}) {
    // The folder appears when the run begins. A shell's background job would ignore SIGINT.
    const std::string command = fmt::format(
        "(until [ -d new/out ]; do sleep 0.01; done; kill -{} $$) & exec '{}' run endless.s "
        "-o new/out --json old.json --max-cycles 1000000000000",
        signal, TILESIM_COMMAND);
    EXPECT_EQ(shell(fmt::format("(sh '{}' || exit)", streams_.write("run.sh", command))),
              128 + signal);
    EXPECT_TRUE(everything() == before);
  }
}

TEST_F(NothingLost, NoCommandWritesOverWhatItRead) {
  fs::copy(work_.path("shapes/input_0.npy"), work_.path("output_0.npy"));
  const auto before = everything();
  for (const char* command :
       {"run shapes/model.tflite -i output_0.npy -o .", "compile abs.onnx -o abs.onnx",
        "record shapes/model.tflite -i output_0.npy -o .", "check abs.s --junit abs.s",
        "check shapes --junit shapes/input_0.npy", "run abs.s --trace abs.s",
        "sweep abs.onnx --vary matrix.rows=4 --html abs.onnx"}) {
    EXPECT_EQ(tilesim(command), 2) << command;
    EXPECT_TRUE(everything() == before) << command;
  }
}

TEST_F(NothingLost, RecordingAgainKeepsACasesOwnKeys) {
  work_.write("shapes/case.json", R"({"model": "gone", "lsb": 1, "why": "rounding"})");
  ASSERT_EQ(tilesim("record shapes/model.tflite -o shapes --set numerics.rounding=up"), 0) << err_;
  EXPECT_THAT(file("shapes/case.json"), HasSubstr("other numerics"));
  ASSERT_EQ(tilesim("record shapes/model.tflite -o shapes"), 0) << err_;
  EXPECT_THAT(file("shapes/case.json"),
              AllOf(HasSubstr(R"("lsb": 1)"), HasSubstr("rounding"), HasSubstr("model.tflite"),
                    ::testing::Not(HasSubstr("other numerics"))));
}

TEST_F(NothingLost, AReplacedFileKeepsItsPermissions) {
  const std::string path = work_.write("private.tsp", "");
  const fs::perms own = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, own);
  ASSERT_EQ(tilesim("asm abs.s -o private.tsp"), 0);
  EXPECT_NE(file("private.tsp"), "");
  EXPECT_EQ(fs::status(path).permissions(), own);
}

}  // namespace
}  // namespace tilesim::test
