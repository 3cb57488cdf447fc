// Batches on the command line: read and written a run at a time, in one process or several.

#include "sim/io/npy.h"
#include "tests/support/command.h"

namespace tilesim::test {
namespace {

using enum DataType;

class Batches : public Command {
 protected:
  static constexpr int64_t kLength = 4000;
  static constexpr int64_t kRuns = 301;  // together more than is ever held in memory

  Batches() {
    // It adds a constant, and then overwrites that constant and its own input.
    work_.write("kernel.s", fmt::format(R"(
      .input x, int8, [{0}]
      .output y, int8, [{0}]
      .data one
      .values int8, [1]
      load 0, x, [{0}]
      load 4096, one, [1]
      signal load, vector
      wait load, vector
      vadd 8192, 0, 4096, [{0}], src2_strides=[0]
      signal vector, store
      wait vector, store
      store y, 8192, [{0}]
      store one, 0, [1]
      store x, 8192, [{0}]
      halt)",
                                        kLength));
    for (int64_t& code : expected_) code = std::min<int64_t>(code + 1, 127);
  }

  void save(const std::string& name, const Array& array) {
    work_.write(name, as_text(format_npy(array)));
  }
  Array output(const std::string& folder) const {
    return parse_npy(bytes_of(file(folder + "/output_0.npy")));
  }

  Ints codes_ = Random(3).codes(int8, kRuns* kLength);
  Ints expected_ = codes_;
};

TEST_F(Batches, AnyNumberOfProcessesGivesTheSameOutputsAndReport) {
  save("x.npy", array_of(int8, {kRuns, kLength}, codes_));
  ASSERT_EQ(tilesim("run kernel.s -i x.npy -o alone"), 0) << err_;
  const std::string printed = out_;
  EXPECT_TRUE(output("alone") == array_of(int8, {kRuns, kLength}, expected_));
  for (const int processes : {2, 7, 400}) {
    ASSERT_EQ(tilesim(fmt::format("run kernel.s -i x.npy -o shared -j {}", processes)), 0) << err_;
    EXPECT_TRUE(output("shared") == output("alone")) << processes;
    EXPECT_EQ(out_, printed);
  }
}

TEST_F(Batches, ALargeFolderIsCheckedBeforeTheFirstRun) {
  ASSERT_EQ(shell("mkdir x"), 0);
  for (int64_t run = 0; run < kRuns; ++run) {
    const auto first = codes_.begin() + run * kLength;
    save(fmt::format("x/{:03}.npy", run), array_of(int8, {kLength}, Ints(first, first + kLength)));
  }
  ASSERT_EQ(tilesim("run kernel.s -i x -o out -j 2"), 0) << err_;
  EXPECT_TRUE(output("out") == array_of(int8, {kRuns, kLength}, expected_));

  save("x/last.npy", array_of(int8, {1}, {0}));
  EXPECT_EQ(tilesim("run kernel.s -i x --timing-only"), 2);
  EXPECT_THAT(err_, HasSubstr("last.npy: found int8[1]"));
}

TEST_F(Batches, ALargeFileThatIsCutShortIsRefused) {
  const Bytes whole = format_npy(array_of(int8, {kRuns, kLength}, codes_));
  work_.write("x.npy", as_text(std::span(whole).first(whole.size() - 1)));
  EXPECT_EQ(tilesim("run kernel.s -i x.npy"), 2);
  EXPECT_THAT(err_, HasSubstr("x.npy: it has 1203999 bytes of data"));
}

TEST_F(Batches, TheEarliestFaultEndsTheBatchAndLeavesOlderOutputsWhole) {
  work_.write("pick.s", R"(
    .input index, int32, [1]
    .output y, int8, [1]
    .data table
    .values int8, [5, 6]
    load 0, index, [1], type=int32
    load.indexed 16, table, 0, [1, 1, 1], entries=2, index_type=int32, src_strides=[1, 0, 0]
    signal load, store
    wait load, store
    store y, 16, [1]
    halt)");
  Ints indices(100, 1);
  save("good.npy", array_of(int32, {100, 1}, indices));
  indices[40] = 40;
  indices[90] = 90;
  save("bad.npy", array_of(int32, {100, 1}, indices));
  ASSERT_EQ(tilesim("run pick.s -i good.npy -o out -j 3"), 0) << err_;
  for (const char* processes : {"1", "50"}) {
    EXPECT_EQ(tilesim(fmt::format("run pick.s -i bad.npy -o out -j {}", processes)), 3);
    EXPECT_THAT(err_, HasSubstr("in run 41 of 100"));
    EXPECT_THAT(err_, HasSubstr("an index is 40;"));
    EXPECT_EQ(values_of(output("out")), Ints(100, 6));
  }
}

}  // namespace
}  // namespace tilesim::test
