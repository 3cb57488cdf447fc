#pragma once

#include <string>
#include <vector>

namespace tilesim {

/// Which part of a model is meant, by the names of its tensors.
struct ModelCut {
  /// Tensors that become inputs.
  std::vector<std::string> from;
  /// The outputs, in place of the model's own.
  std::vector<std::string> to;

  [[nodiscard]] bool is_whole() const { return from.empty() && to.empty(); }

  friend bool operator==(const ModelCut&, const ModelCut&) = default;
};

}  // namespace tilesim
