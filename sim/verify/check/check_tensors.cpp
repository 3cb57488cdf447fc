#include <filesystem>
#include <set>

#include "sim/io/collections.h"
#include "sim/verify/check/case.h"
#include "sim/verify/check/checks.h"
#include "sim/verify/check/oracle.h"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

/// Whatever is named like a result, apart from the outputs.
std::set<std::string> tensor_files(const std::string& folder, const Case& stored) {
  const auto like_a_result = [](const std::string& name) {
    const std::string lower = lower_case(name);
    return (lower.starts_with("tensor") || lower.starts_with("output")) && names_an_array(name);
  };
  std::set<std::string> names;
  for (const std::string& path : entries_of(folder, like_a_result)) {
    if (std::ranges::count(stored.outputs, path) == 0) names.insert(fs::path(path).filename());
  }
  return names;
}

bool is_part_of(const Observation& part, const Observation& whole) {
  return std::ranges::all_of(
      part.results, [&](const auto& own) { return whole.results.at(own.first) == own.second; });
}

/// A dump also has stages on the way to a result, for which the model has no values. Says how many
/// of these files are such, and throws an InputError for any other.
std::string stages_among(std::set<std::string> unused, const Program& program) {
  const int64_t count = std::ssize(unused);
  for (const TensorDecl& tensor : program.tensors) unused.erase(dump_file_name(tensor.id));
  if (!unused.empty()) {
    throw InputError(
        "no operator has a result for {}; accepted: output_N.npy, or tensor_<id>.npy as `run "
        "--no-fuse --dump` names them",
        join(unused, ", ", printable));
  }
  return count == 0 ? "" : "; left out: " + counted(count, "inner stage");
}

/// It also gives the references that might explain a mismatch.
Outcome compare_tensors(const std::string& folder, const CheckOptions& options,
                        const Settings& machine, std::vector<Settings>& other_references) {
  const Case stored = read_case(folder);
  std::set<std::string> unused = tensor_files(folder, stored);
  const auto take = [&](const std::string& id) {
    const std::string name = dump_file_name(id);
    return unused.erase(name) > 0 ? std::optional(read_input(fs::path(folder) / name))
                                  : std::nullopt;
  };
  const auto inputs = [&](std::span<const std::string> names, std::span<const std::string> ids,
                          auto initializers) {
    GivenInputs given = read_inputs(
        options.inputs.empty() ? stored.input_arguments() : options.inputs, names, initializers);
    for (size_t i = 0; i < names.size(); ++i) {
      if (std::optional<GivenInput> own = take(ids[i]); !given[i]) given[i] = std::move(own);
      if (given[i]) continue;
      throw InputError("input '{}' is missing; accepted: -i, or input_{}.npy or {} in the folder",
                       printable(names[i]), i, dump_file_name(ids[i]));
    }
    return given;
  };
  Oracle oracle(read_source(*options.against, FileKind::model), inputs, machine,
                stored.importing_unless(options.importing));
  const Graph& graph = oracle.graph;
  other_references = under_other_references(graph, machine);
  if (!stored.outputs.empty() && stored.outputs.size() != graph.outputs.size()) {
    throw InputError("the folder has {}; accepted: none, or the model's {}",
                     counted(std::ssize(stored.outputs), "output"), graph.outputs.size());
  }
  const Batch batch = bind_inputs(oracle.program, oracle.given, options.notify).batch;
  std::vector<Observation> runs = oracle.observations(batch);
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.outputs) {
      if (const std::optional<GivenInput> file = take(graph.tensors[id].id)) {
        with_context(file->path, [&] { oracle.observe(runs, batch, id, file->array); });
      }
    }
  }

  // An output may be there twice, and each copy must be right.
  std::vector<Observation> with_outputs = runs;
  for (size_t i = 0; i < stored.outputs.size(); ++i) {
    const GivenInput file = read_input(stored.outputs[i]);
    with_context(file.path,
                 [&] { oracle.observe(with_outputs, batch, graph.outputs[i], file.array); });
  }
  const TensorValues& all = with_outputs[0].results;
  if (all.empty()) {
    throw InputError(
        "the folder has none of the model's results; accepted: output_N.npy, or tensor_<id>.npy as "
        "`run --dump` names them");
  }
  std::optional<Diagnosis> diagnosis;
  if (!std::ranges::equal(runs, with_outputs, is_part_of))
    diagnosis = diagnose(graph, oracle.machine, runs, stored.tolerance);
  if (!diagnosis) diagnosis = diagnose(graph, oracle.machine, with_outputs, stored.tolerance);
  if (diagnosis) return {Status::mismatch, diagnosis->summary, diagnosis->details};
  return {.summary = counted(std::ssize(all), "tensor") + " as the model gives them" +
                     stages_among(std::move(unused), oracle.program)};
}

}  // namespace

Outcome check_tensors(const std::string& folder, const CheckOptions& options) {
  std::vector<Settings> others;
  Outcome outcome = compare_tensors(folder, options, options.machine.applied_to(), others);
  if (outcome.status == Status::success) return outcome;
  std::vector<std::string> fitting;
  for (const Settings& other : std::vector(others)) {
    if (compare_tensors(folder, options, other, others).status == Status::success) {
      fitting.push_back(reference_setting(other));
    }
  }
  if (!fitting.empty()) outcome.summary += "; it passes with --set " + join(fitting, " or ");
  return outcome;
}

}  // namespace tilesim
