#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "isa/base/text.h"
#include "sim/verify/check/suite.h"

namespace tilesim {
namespace {

/// XML cannot hold control characters or broken UTF-8.
std::string legible(std::string_view text) { return join(pieces(text, '\n'), "\n", printable); }

void set(pugi::xml_node element, const char* attribute, std::string_view value) {
  element.append_attribute(attribute) = legible(value).c_str();
}

bool is_failure(const CheckResult& result) {
  return result.outcome.status == Status::mismatch || result.outcome.status == Status::regression;
}

bool is_error(const CheckResult& result) {
  return result.outcome.status != Status::success && !is_failure(result);
}

void add_case(pugi::xml_node element, const CheckResult& result) {
  const auto& [status, summary, details, report, findings] = result.outcome;
  const size_t slash = result.path.rfind('/');
  set(element, "classname", slash == std::string::npos ? "." : result.path.substr(0, slash));
  set(element, "name", result.path.substr(slash + 1));
  set(element, "time", fmt::format("{:.3f}", result.seconds));
  if (status == Status::success && summary.empty()) return;
  pugi::xml_node body = element.append_child(is_failure(result) ? "failure"
                                             : is_error(result) ? "error"
                                                                : "system-out");
  if (status != Status::success) {
    set(body, "type", kind_of(status));
    set(body, "message", summary);
  }
  body.text() = legible(summary + '\n' + details + join(findings, "\n", &Annotation::text)).c_str();
}

}  // namespace

std::string to_junit(std::span<const CheckResult> results) {
  double seconds = 0;
  for (const CheckResult& result : results) seconds += result.seconds;
  pugi::xml_document document;
  const pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  set(declaration, "version", "1.0");
  set(declaration, "encoding", "UTF-8");
  pugi::xml_node suite = document;
  for (const char* name : {"testsuites", "testsuite"}) {
    suite = suite.append_child(name);
    set(suite, "name", "tilesim check");
    set(suite, "tests", std::to_string(results.size()));
    set(suite, "failures", std::to_string(std::ranges::count_if(results, is_failure)));
    set(suite, "errors", std::to_string(std::ranges::count_if(results, is_error)));
    set(suite, "time", fmt::format("{:.3f}", seconds));
  }
  for (const CheckResult& result : results) add_case(suite.append_child("testcase"), result);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace tilesim
