#pragma once

#include "isa/assembly/assembler.h"
#include "tests/support/common.h"

namespace tilesim::test {

inline constexpr std::string_view kClean = "(nothing was thrown)";

/// What the sanitizer says, or `kClean`.
inline std::string findings_of(const Program& program, const std::vector<Array>& inputs = {}) {
  return error_of<Fault>([&] { run_program(program, inputs, {.sanitize = true}); });
}

/// For assembly text, to which a halt is added.
inline std::string findings_of(const std::string& text, const Changes& changes = {}) {
  return findings_of(assemble(text + "\nhalt", {"kernel.s", machine(changes)}));
}

/// Lets one queue wait for another.
inline std::string then(std::string_view from, std::string_view to) {
  return fmt::format("\nsignal from={0}, to={1}\nwait from={0}, to={1}\n", from, to);
}

/// Matches exactly one finding, which has all these parts.
template <class... Parts>
auto one_finding(const Parts&... parts) {
  return AllOf(HasSubstr("has 1 finding\n"), HasSubstr(parts)...);
}

}  // namespace tilesim::test
