#pragma once

#include "compiler/import/workload/architecture.h"

namespace tilesim::workload {

/// A model as Hugging Face describes it: a config.json, and perhaps its safetensors. Every function
/// throws an InputError for what it does not understand.
class Transformer {
 public:
  /// Without a `folder`, or if that has no safetensors, the weights are absent.
  Transformer(std::string_view config, const std::optional<std::string>& folder);

  [[nodiscard]] std::vector<std::string> files() const { return weights_.files(); }

  [[nodiscard]] std::vector<Declared> inputs(const ImportOptions& options) const;
  /// Whether the input at this position is left out of the graph unless it is given an array.
  [[nodiscard]] bool is_optional(size_t input) const {
    return input + architecture_.optional >= architecture_.inputs.size();
  }

  /// `given` has an entry for each of `inputs`.
  Graph import(GivenArrays given, const ImportOptions& options);

 private:
  [[nodiscard]] const WeightFormat& format_for(const ImportOptions& options) const;
  [[nodiscard]] DataType activations_for(const WeightFormat& format) const;

  Architecture architecture_;
  DataType stored_type_ = DataType::float32;
  Weights weights_;
};

}  // namespace tilesim::workload
