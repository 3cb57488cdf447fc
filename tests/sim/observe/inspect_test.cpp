// Looking inside a kernel from the command line.

#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/command.h"

namespace tilesim::test {
namespace {

using ::testing::ElementsAre;
using ::testing::Not;
using Words = std::vector<std::string>;

const std::string kAbsKernel = R"(run "$E/kernels/abs.s" )";

/// The first words of each line but the heading and the remarks.
std::vector<Words> table_of(const std::string& text, size_t columns) {
  std::vector<Words> rows;
  std::istringstream lines(text.substr(text.find('\n') + 1));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#')) continue;
    std::istringstream words(line);
    for (std::string& word : rows.emplace_back(columns)) words >> word;
  }
  return rows;
}

// The cycles of abs.s are those that docs/design/timing.md works out.
TEST_F(Command, TheLogGivesEachInstructionsCyclesAndWhatHeldItUp) {
  ASSERT_EQ(tilesim(kAbsKernel + "--log log.txt"), 0) << err_;
  const std::vector<Words> rows = table_of(file("log.txt"), 9);
  ASSERT_EQ(rows.size(), 10);
  EXPECT_THAT(rows[2], ElementsAre("2", "4", "11", "load", "5", "5", "53", "-", "load"));
  EXPECT_THAT(rows[4],
              ElementsAre("4", "17", "14", "vector", "7", "7", "53", "wait_load=46", "wait"));
  EXPECT_THAT(rows[5], ElementsAre("5", "18", "15", "vector", "37", "53", "73",
                                   "queued=16,params=26", "vabs"));
  EXPECT_EQ(rows[9][6], "122");
}

TEST_F(Command, AFaultKeepsTheLogAndTheProfileAndNothingElse) {
  work_.write("stuck.s",
              "li r1, 1\nwait from=load, to=vector\nvfill dst=r1, shape=[1], value=0\nhalt");
  EXPECT_EQ(tilesim("run stuck.s --log log.txt --profile lines.txt --vectors v --json r.json"), 3);
  EXPECT_THAT(work_.contents(), ElementsAre("lines.txt", "log.txt", "stuck.s"));
  const std::vector<Words> rows = table_of(file("log.txt"), 10);
  ASSERT_EQ(rows.size(), 4);
  EXPECT_THAT(Words(rows[2].begin() + 5, rows[2].end()),
              ElementsAre("-", "-", "-", "vfill", "dst=0x1,"));
}

TEST_F(Command, TheProfileGivesEachCycleToOneLine) {
  ASSERT_EQ(tilesim(kAbsKernel + "--profile lines.txt"), 0) << err_;
  EXPECT_THAT(table_of(file("lines.txt"), 10)[5],
              ElementsAre("15", "18", "1", "20", "16.4%", "16", "0", "4", "26", "vabs"));

  for (const std::string program : {"kernels/matmul.s", "shapes/model.tflite"}) {
    ASSERT_EQ(tilesim("run \"$E/" + program + "\" --profile lines.txt --json -"), 0) << err_;
    const auto report = nlohmann::json::parse(out_);
    int64_t executed = 0;
    int64_t cycles = 0;
    for (const Words& row : table_of(file("lines.txt"), 4)) {
      if (row[0] == "total") continue;
      executed += std::stoll(row[2]);
      cycles += std::stoll(row[3]);
    }
    EXPECT_EQ(executed, report["instructions"]);
    EXPECT_EQ(cycles, report["cycles"]);
  }
}

TEST_F(Command, TheProfileJoinsTheInstructionsOfOneSourceLine) {
  work_.write("k.s",
              ".source \"k.py\"\n.line 7\nli r1, 3\n.line 8\nagain: nop\n"
              ".line 7\nloop r1, again\n.line 9\nhalt");
  ASSERT_EQ(tilesim("asm k.s -o k.tsp"), 0) << err_;
  ASSERT_EQ(tilesim("run k.tsp --profile lines.txt"), 0) << err_;
  EXPECT_THAT(table_of(file("lines.txt"), 3),
              ElementsAre(Words{"7", "0", "4"}, Words{"8", "2", "3"}, Words{"9", "5", "1"},
                          Words{"total", "-", "8"}));
}

constexpr std::string_view kCounting = R"(.block step, convert, dst_zero=-3
.buffer count, 4
  pload.near p2, r0, step
  vfill dst=count, shape=[2], type=int16, value=1
  li r5, 2
again:
  vconvert dst=count, src=count, shape=[2], type=int16, params=p2
  loop r5, again
  halt)";

TEST_F(Command, APeekShowsARangeBeforeAndAfterEachExecution) {
  work_.write("k.s", kCounting);
  ASSERT_EQ(tilesim("run k.s --peek count:int16@7 --peek 1+5@9"), 0) << err_;
  std::string shown;
  std::istringstream lines(out_);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("  0x")) shown += line + '\n';
  }
  EXPECT_EQ(shown,
            "  0x00000        1       1\n"
            "  0x00000       -2      -2\n"
            "  0x00000       -2      -2\n"
            "  0x00000       -5      -5\n"
            "  0x00001  ff fb ff a5 a5\n");
  EXPECT_THAT(out_, AllOf(HasSubstr("count as vconvert starts (#3, word"),
                          HasSubstr("count as vconvert ends (#5, word")));
}

TEST_F(Command, APeekShowsTheRegistersAsAnInstructionFindsThem) {
  work_.write("k.s", kCounting);
  ASSERT_EQ(tilesim("run k.s --peek registers@7 --peek registers@word0"), 0) << err_;
  EXPECT_THAT(out_, AllOf(HasSubstr("(#0, word 0, line 3)\n  all are zero\n"),
                          HasSubstr("  r5 = 2 (0x2)\n"), HasSubstr("  r5 = 1 (0x1)\n"),
                          HasSubstr("p2 as vconvert is issued"), HasSubstr("  dst_zero = -3\n")));
}

TEST_F(Command, APeekThatCannotBeShownIsRefused) {
  for (const auto& [flags, message] : {std::pair{"--peek tile", "accepted: WHAT@WHERE"},
                                       {"--peek tile@13", "no instruction starts at line 13"},
                                       {"--peek tile@word1", "no instruction starts at word 1"},
                                       {"--peek tile@here", "the place is 'here'"},
                                       {"--peek tlie@15", "did you mean 'tile'"},
                                       {"--peek 0x3ffff+2@15", "within the scratchpad's 262144"},
                                       {"--peek 0+3:int16@15", "a multiple of 2"},
                                       {"--peek tile@15 --json -", "--json is '-'"},
                                       {"--vectors -", "accepted: a folder"},
                                       {"--log a --profile a", "two outputs"}}) {
    EXPECT_EQ(tilesim(kAbsKernel + flags), 2) << flags;
    EXPECT_THAT(err_, HasSubstr(message));
  }
  EXPECT_THAT(work_.contents(), ElementsAre());
}

TEST_F(Command, WatchingChangesNothing) {
  const std::string run = R"(run "$E/shapes/model.tflite" -i "$E/shapes/input_0.npy" -o out )";
  ASSERT_EQ(tilesim(run + "--json plain.json"), 0);
  ASSERT_EQ(tilesim(run + "--json watched.json --sanitize --log - --profile - --vectors v "
                          "--peek 0+16@word0"),
            0)
      << err_;
  EXPECT_EQ(file("watched.json"), file("plain.json"));
  EXPECT_EQ(file("out/output_0.npy"), expected_output());
}

TEST_F(Command, AFindingEndsWithStatus3) {
  std::string text = read_text(source_path("examples/kernels/abs.s"));
  text.replace(text.find("wait from=vector"), 1, "#");
  work_.write("broken.s", text);
  EXPECT_EQ(tilesim("run broken.s --no-sanitize"), 0);
  EXPECT_EQ(tilesim("run broken.s -o out"), 3);
  EXPECT_THAT(err_, AllOf(HasSubstr("race"), HasSubstr("broken.s:15"), HasSubstr("broken.s:19"),
                          Not(HasSubstr("unwritten"))));
  EXPECT_THAT(work_.contents(), ElementsAre("broken.s"));
}

}  // namespace
}  // namespace tilesim::test
