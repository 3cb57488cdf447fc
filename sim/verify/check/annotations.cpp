#include "sim/verify/check/annotations.h"

#include "isa/base/file.h"

namespace tilesim {
namespace {

Annotation annotation_of(const Remark& remark, const Session& kernel) {
  const Program& program = kernel.program();
  const int64_t line = remark.line > 0 ? remark.line : program.line_at.at(remark.word);
  if (line == 0) return {kernel.path(), 0, fmt::format("word {}: {}", remark.word, remark.text)};
  const std::string_view expansion = remark.line > 0 ? "" : program.expansion_of(remark.word);
  return {
      program.text ? kernel.path() : path_beside(kernel.path(), program.source), line,
      expansion.empty() ? remark.text : fmt::format("{} ({})", remark.text, printable(expansion))};
}

}  // namespace

Outcome annotated(Outcome failure, const Session& kernel, std::span<const Remark> observed,
                  const trace::Explanation& explanation) {
  if (failure.status == Status::success || kernel.graph() != nullptr || kernel.program().offload) {
    return failure;
  }
  std::vector<Remark> remarks = explanation.repairs;
  remarks.insert(remarks.end(), observed.begin(), observed.end());
  if (remarks.empty() && explanation.departure) remarks.push_back(*explanation.departure);
  for (const Remark& remark : remarks) failure.findings.push_back(annotation_of(remark, kernel));
  if (remarks.empty()) failure.findings.push_back({kernel.path(), 0, failure.summary});
  return failure;
}

}  // namespace tilesim
