#include "sim/runtime/processes.h"

#include <unistd.h>

#include <csignal>

#include "sim/verify/check/suite.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

std::map<size_t, ProcessResult> results_of(size_t count, size_t at_once,
                                           const std::function<std::string(size_t)>& work) {
  std::map<size_t, ProcessResult> results;
  run_in_processes(count, at_once, work,
                   [&](size_t i, ProcessResult result) { results[i] = std::move(result); });
  return results;
}

TEST(Processes, EachGivesItsOwnOutputHoweverLong) {
  const auto output = [](size_t i) { return std::string(i * 100'000, static_cast<char>(i - 1)); };
  const auto results = results_of(7, 3, output);
  ASSERT_EQ(results.size(), 7);
  for (const auto& [i, result] : results) {
    EXPECT_TRUE(result.output == output(i) && result.failure.empty()) << i;
  }
}

TEST(Processes, RunAtTheSameTime) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  // The first can end only once the second has begun.
  const auto results = results_of(2, 2, [&](size_t i) {
    char letter = i == 0 ? '?' : '!';
    const ssize_t moved = i == 0 ? read(ends[0], &letter, 1) : write(ends[1], &letter, 1);
    return std::string(moved, letter);
  });
  EXPECT_EQ(results.at(0).output, "!");
  for (const int end : ends) close(end);
}

TEST(Suite, ACrashOrAnErrorIsOnlyThatChecksOutcome) {
  const Suite suite{{"first", "crash", "exit", "fault", "a<b"},
                    [](const std::string& path, const std::string& /*save_to*/) {
                      if (path == "crash") (void)std::raise(SIGKILL);
                      if (path == "exit") _exit(9);
                      if (path == "fault") {
                        throw Fault(Fault::Kind::deadlock, "stuck\n  for \"good\"");
                      }
                      return Outcome{.summary = path};
                    },
                    "",
                    2};
  const std::vector<CheckResult> results = suite.run();
  ASSERT_EQ(results.size(), 5);
  EXPECT_EQ(results[0].outcome.summary, "first");
  EXPECT_THAT(results[1].outcome.summary, HasSubstr("signal 9"));
  EXPECT_THAT(results[2].outcome.summary, HasSubstr("exit status 9"));
  EXPECT_EQ(results[3].outcome.status, Status::fault);
  EXPECT_EQ(results[4].outcome.status, Status::success);
  EXPECT_EQ(gravest(results), Status::own_bug);
  EXPECT_THAT(
      to_junit(results),
      AllOf(HasSubstr(R"(tests="5" failures="0" errors="3")"), HasSubstr(R"(name="a&lt;b")"),
            HasSubstr("<error type=\"fault\" message=\"stuck\">stuck\n  for \"good\"\n</error>")));
}

}  // namespace
}  // namespace tilesim::test
