#include "sim/explore/quality/quality_judge.h"

#include "sim/explore/quality/labels.h"

namespace tilesim {
namespace {

/// A file for each run, if an input came from a folder.
std::span<const std::string> run_files(const Session& session) {
  for (const std::optional<GivenInput>& input : session.given()) {
    if (input && !input->files.empty()) return input->files;
  }
  return {};
}

/// Those of the operators that Vela left to the CPU can change, as a model's can.
bool has_fixed_numerics(const Session& session) {
  return session.graph() == nullptr && !session.program().offload;
}

}  // namespace

bool has_default_numerics(const Settings& machine) {
  return machine.numerics == default_settings().numerics;
}

void QualityJudge::read_labels(const Session& session, const std::string& path, ByteView file) {
  if (!session.program().has_values()) {
    throw InputError("{}: labels need values; accepted: a model with its weights", path);
  }
  if (session.has_random_inputs()) {
    throw InputError("{}: labels need inputs; give them with -i", path);
  }
  if (has_fixed_numerics(session) && !has_default_numerics(session.program().settings)) {
    throw InputError(
        "{}: this program has numerics of its own, so the default outputs are unknown; accepted "
        "with labels: its model",
        session.path());
  }
  labels = labels_in(path, file, scores_of(session.program()), session.batch().runs(),
                     run_files(session));
}

void QualityJudge::run_reference(const Session& session, RunRequest request) {
  request.options = {.max_instructions = request.options.max_instructions};
  request.sanitize = false;
  if (has_default_numerics(session.machine())) {
    reference = session.run(request).outputs;
  } else if (!has_fixed_numerics(session)) {
    Settings machine = session.machine();
    machine.numerics = default_settings().numerics;
    reference = session.on(machine).run(request).outputs;
  }
}

std::optional<Quality> QualityJudge::judge(const Session& session,
                                           std::span<const Array> outputs) const {
  if (!reference) return std::nullopt;
  return quality_of(session.program(), outputs, *reference, labels);
}

}  // namespace tilesim
