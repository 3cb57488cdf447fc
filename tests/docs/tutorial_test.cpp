#include <filesystem>
#include <sstream>

#include "tests/support/common.h"

namespace tilesim::test {
namespace {

struct Exchange {
  std::string command;
  std::string output;
};

/// The lines that begin with "$ " in a page's console blocks, each with those that follow it.
std::vector<Exchange> exchanges_in(const std::string& page) {
  std::vector<Exchange> exchanges;
  std::istringstream lines(page);
  bool inside = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      inside = line == "```console";
    } else if (inside && line.starts_with("$ ")) {
      exchanges.push_back({line.substr(2)});
    } else if (inside) {
      exchanges.back().output += line + '\n';
    }
  }
  return exchanges;
}

/// A line of three dots stands for any lines.
bool matches(std::string_view shown, std::string_view printed) {
  constexpr std::string_view kGap = "...\n";
  const size_t gap = shown.starts_with(kGap) ? 0 : shown.find("\n...\n");
  if (gap == std::string_view::npos) return shown == printed;
  const size_t head = gap == 0 ? 0 : gap + 1;
  if (!printed.starts_with(shown.substr(0, head))) return false;
  for (size_t rest = head; rest <= printed.size(); ++rest) {
    if (matches(shown.substr(head + kGap.size()), printed.substr(rest))) return true;
  }
  return false;
}

class Page : public ::testing::TestWithParam<const char*> {};

TEST_P(Page, ItsCommandsPrintWhatItShows) {
  const TemporaryFolder work;
  const TemporaryFolder streams;
  std::filesystem::copy(source_path("examples/tutorial"), work.path(""));
  const std::vector<Exchange> exchanges = exchanges_in(read_text(source_path(GetParam())));
  ASSERT_FALSE(exchanges.empty());
  for (const auto& [command, output] : exchanges) {
    const std::string line =
        fmt::format("cd '{}' && PATH='{}':$PATH && ({}) >'{}' 2>&1", work.path(""),
                    std::filesystem::path(TILESIM_COMMAND).parent_path().string(), command,
                    streams.path("out"));
    const bool failed = std::system(line.c_str()) != 0;
    const std::string printed = read_text(streams.path("out"));
    EXPECT_TRUE(matches(output, printed)) << "$ " << command << '\n' << printed;
    EXPECT_EQ(failed, printed.find("tilesim: error") != std::string::npos) << command;
  }
}

INSTANTIATE_TEST_SUITE_P(Manual, Page,
                         ::testing::Values("docs/kernels/tutorial.md", "docs/compiler.md",
                                           "docs/kernels/generating.md"));

}  // namespace
}  // namespace tilesim::test
