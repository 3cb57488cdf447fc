#include <algorithm>

#include "isa/base/text.h"
#include "sim/check/suite.h"

namespace tilesim {
namespace {

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : join(pieces(text, '\n'), "\n", printable)) {
    safe += letter == '&'   ? "&amp;"
            : letter == '<' ? "&lt;"
            : letter == '>' ? "&gt;"
            : letter == '"' ? "&quot;"
                            : std::string(1, letter);
  }
  return safe;
}

bool is_failure(const CheckResult& result) {
  return result.outcome.status == Status::mismatch || result.outcome.status == Status::regression;
}

bool is_error(const CheckResult& result) {
  return result.outcome.status != Status::success && !is_failure(result);
}

std::string_view type_of(Status status) {
  switch (status) {
    case Status::mismatch: return "values";
    case Status::regression: return "cycles";
    case Status::bad_input: return "input";
    case Status::fault: return "fault";
    default: return "bug";
  }
}

std::string element_of(const CheckResult& result) {
  const auto& [status, summary, details, report] = result.outcome;
  const size_t slash = result.path.rfind('/');
  const bool nested = slash != std::string::npos;
  const std::string head =
      fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")",
                  escaped(nested ? result.path.substr(0, slash) : "."),
                  escaped(nested ? result.path.substr(slash + 1) : result.path), result.seconds);
  if (status == Status::success && summary.empty()) return head + "/>\n";
  const std::string text = escaped(summary + '\n' + details);
  const std::string body = status == Status::success
                               ? fmt::format("<system-out>{}</system-out>", text)
                               : fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)",
                                             is_failure(result) ? "failure" : "error",
                                             type_of(status), escaped(summary), text);
  return fmt::format("{}>\n      {}\n    </testcase>\n", head, body);
}

}  // namespace

std::string to_junit(std::span<const CheckResult> results) {
  double seconds = 0;
  for (const CheckResult& result : results) seconds += result.seconds;
  const std::string totals =
      fmt::format(R"(name="tilesim check" tests="{}" failures="{}" errors="{}" time="{:.3f}")",
                  results.size(), std::ranges::count_if(results, is_failure),
                  std::ranges::count_if(results, is_error), seconds);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}  "
      "</testsuite>\n</testsuites>\n",
      totals, join(results, "", element_of));
}

}  // namespace tilesim
