#include "sim/verify/check/checks.h"

#include <filesystem>

#include "sim/runtime/session.h"
#include "sim/verify/check/case.h"

namespace tilesim {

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
  return {.summary = "only its cycles are checked",
          .report = to_json(
              session.run({.options = {.values = values}, .sanitize = options.sanitize}).report)};
}

}  // namespace tilesim
