#include <filesystem>
#include <set>

#include "sim/check/case.h"
#include "sim/check/checks.h"
#include "sim/check/oracle.h"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

std::set<std::string> tensor_files(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code ignored;  // reading the case has shown that it can be listed
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    std::string name = entry.path().filename();
    if (name.starts_with("tensor_") && name.ends_with(".npy")) names.insert(std::move(name));
  }
  return names;
}

bool is_part_of(const Observation& part, const Observation& whole) {
  return std::ranges::all_of(
      part.results, [&](const auto& own) { return whole.results.at(own.first) == own.second; });
}

std::string summary_of(int64_t checked, const std::set<std::string>& unused) {
  std::string summary = counted(checked, "tensor") + " as the model gives them";
  if (!unused.empty()) {
    summary +=
        "; not checked, since no operator has such a result: " + join(unused, ", ", printable);
  }
  return summary;
}

}  // namespace

Outcome check_tensors(const std::string& folder, const CheckOptions& options) {
  const Case stored = read_case(folder);
  std::set<std::string> unused = tensor_files(folder);
  const auto take = [&](const std::string& id) {
    const std::string name = dump_file_name(id);
    return unused.erase(name) > 0 ? std::optional(read_input(fs::path(folder) / name))
                                  : std::nullopt;
  };
  const auto inputs = [&](std::span<const std::string> names, std::span<const std::string> ids,
                          auto initializers) {
    GivenInputs given =
        read_inputs(options.inputs.empty() ? stored.inputs : options.inputs, names, initializers);
    for (size_t i = 0; i < names.size(); ++i) {
      if (std::optional<GivenInput> own = take(ids[i]); !given[i]) given[i] = std::move(own);
      if (given[i]) continue;
      throw InputError("input '{}' is missing; accepted: -i, or input_{}.npy or {} in the folder",
                       printable(names[i]), i, dump_file_name(ids[i]));
    }
    return given;
  };
  const Oracle oracle(*options.against, inputs, options.machine.applied_to());
  const Graph& graph = oracle.graph;
  if (!stored.outputs.empty() && stored.outputs.size() != graph.outputs.size()) {
    throw InputError("the folder has {}; accepted: none, or the model's {}",
                     counted(std::ssize(stored.outputs), "output"), graph.outputs.size());
  }
  const Batch batch = prepare_inputs(oracle.program, oracle.given, options.notify).batch;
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

  return {.summary = summary_of(std::ssize(all), unused)};
}

}  // namespace tilesim
