#pragma once

#include "sim/runtime/session.h"
#include "sim/verify/diagnose/diagnosis.h"
#include "sim/verify/trace/explanation.h"

namespace tilesim {

/// A model as the judge of something that should compute it.
struct Oracle {
  /// The machine gives the numerics, and the alignment that a diagnosis assumes.
  Oracle(const SourceFile& source, const InputSource& inputs, const Settings& machine,
         const ImportOptions& importing);

  /// The outputs of one run. Throws a Fault if the model refuses these inputs.
  [[nodiscard]] std::vector<Array> answers(std::span<const ByteView> inputs) const;

  [[nodiscard]] trace::Evidence evidence_on(const Program& kernel, std::vector<trace::Trial> trials,
                                            const Tolerance& tolerance) const;

  /// One for each run of the batch, with no results yet.
  [[nodiscard]] std::vector<Observation> observations(const Batch& batch) const;
  /// Gives each run its part of a tensor, or only the first if the array has no more. Throws an
  /// InputError if its type or shape does not suit.
  void observe(std::span<Observation> runs, const Batch& batch, TensorId id,
               const Array& array) const;
  /// Adds the tensors of a run of `kernel` that have the id, the type and the shape of one of the
  /// model's results. Vela numbers tensors anew, so its are known by their names.
  void observe(Observation& run, const Program& kernel, std::span<const DumpedTensor> dump) const;

  /// With no operator fused, and a node of its own for each output.
  Graph graph;
  Settings machine;
  Program program;
  GivenInputs given;
  bool is_one_file;
};

/// What messages call a program that a model judges.
inline std::string_view noun_for(const Program& kernel) {
  return kernel.offload ? "compiled file" : "kernel";
}

/// The first inputs of a kernel's batch, for its model. They settle the model's symbolic sizes, and
/// the inputs that decide a shape. Both arguments must outlive the result.
InputSource inputs_like(const Program& kernel, const Batch& batch);

/// Of the options for a kernel and its model together, those that hold for each.
ImportOptions for_the_model(ImportOptions importing);
ImportOptions shared_with(FileKind kind, const ImportOptions& importing);

/// `machine` with each of the other references in turn, if the graph is a TFLite model's.
std::vector<Settings> under_other_references(const Graph& graph, const Settings& machine);
/// "numerics.reference=litert"
std::string reference_setting(const Settings& machine);

}  // namespace tilesim
