#pragma once

#include "sim/runtime/session.h"
#include "sim/verify/diagnose/diagnosis.h"

namespace tilesim {

/// A model as the judge of something that should compute it.
struct Oracle {
  /// The machine gives the numerics, and the alignment that a diagnosis assumes.
  Oracle(const std::string& path, const InputSource& inputs, const Settings& machine,
         const ImportOptions& importing);

  /// The outputs of one run. Throws a Fault if the model refuses these inputs.
  [[nodiscard]] std::vector<Array> answers(std::span<const ByteView> inputs) const;

  /// One for each run of the batch, with no results yet.
  [[nodiscard]] std::vector<Observation> observations(const Batch& batch) const;
  /// Gives each run its part of a tensor, or only the first if the array has no more. Throws an
  /// InputError if its type or shape does not suit.
  void observe(std::span<Observation> runs, const Batch& batch, TensorId id,
               const Array& array) const;
  /// Adds the tensors that have the id, the type and the shape of one of the model's results.
  void observe(Observation& run, std::span<const DumpedTensor> dump) const;

  /// With no operator fused, and a node of its own for each output.
  Graph graph;
  Settings machine;
  Program program;
  GivenInputs given;
  bool is_one_file;
};

/// `machine` with each of the other references in turn, if the graph is a TFLite model's.
std::vector<Settings> under_other_references(const Graph& graph, const Settings& machine);
/// "numerics.reference=litert"
std::string reference_setting(const Settings& machine);

}  // namespace tilesim
