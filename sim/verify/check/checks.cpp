#include "sim/verify/check/checks.h"

#include <filesystem>

#include "isa/assembly/statement.h"
#include "sim/verify/check/annotations.h"
#include "sim/verify/check/case.h"

namespace tilesim {

CheckOptions with_runs(CheckOptions options, const std::optional<std::string>& runs,
                       const std::optional<std::string>& seed) {
  if (runs) options.runs = integer_option("the number of runs", *runs, {1, 100'000});
  if (seed) options.seed = integer_option("the seed", *seed, {0, INT64_MAX});
  return options;
}

std::string Annotation::text() const {
  return fmt::format("{}{}: {}", printable(file), line > 0 ? fmt::format(":{}", line) : "",
                     message);
}

Outcome outcome_of(const std::exception& error) {
  const Failure failure = failure_of(error);
  const std::string_view message = failure.what();
  const size_t end = message.find('\n');
  Outcome outcome{failure.status, std::string(message.substr(0, end)),
                  end == std::string_view::npos ? "" : std::string(message.substr(end + 1)) + '\n'};
  if (const auto* in_text = dynamic_cast<const assembly::TextError*>(&error)) {
    outcome.findings.push_back({in_text->file, in_text->line, in_text->reason});
  }
  return outcome;
}

Outcome check_path(const std::string& path, const CheckOptions& options,
                   const std::string& save_to) {
  if (std::error_code ignored;
      std::filesystem::is_directory(path, ignored) && !is_checkpoint(path)) {
    return options.against ? check_tensors(path, options) : check_case(path, options, save_to);
  }
  if (options.against) return check_kernel(path, options, save_to);
  SourceFile source = read_source(path);
  if (source.kind == FileKind::model && has_weights(source)) return check_model(path, options);
  if (!options.checks_cycles && source.kind == FileKind::model) {
    throw InputError(
        "{}: it has no weights; accepted: --baseline FILE, or a model with its weights", path);
  }
  if (!options.checks_cycles) {
    const bool by_vela = source.kind == FileKind::vela;
    throw InputError(
        "{}: {} has no answers of its own; accepted: --against {}, --baseline FILE, or a "
        "case with outputs",
        path, by_vela ? "a model that Vela has compiled" : "a kernel",
        by_vela ? "SOURCE_MODEL" : "MODEL");
  }
  Session session = Session::load(std::move(source), {options.machine, options.importing},
                                  inputs_from(options.inputs));
  const bool values = session.program().has_values();
  session.bind_inputs(options.notify, values);
  try {
    return {.summary = "only its cycles are checked",
            .report = to_json(
                session.run({.options = {.values = values}, .sanitize = options.sanitize}).report)};
  } catch (const Fault& fault) {
    return annotated(outcome_of(fault), session, fault.remarks(), {});
  }
}

}  // namespace tilesim
