#pragma once

#include <map>

#include "compiler/graph/graph.h"
#include "compiler/import/onnx/dialect.h"
#include "compiler/import/onnx/model.h"

namespace tilesim::onnx {

/// The graph that an import has made so far, with the file's names for its tensors.
class Values {
 public:
  Values(int64_t opset, std::span<const Array* const> given) : opset_(opset), given_(given) {}

  [[nodiscard]] int64_t opset() const { return opset_; }
  Graph& graph() { return graph_; }
  /// Null if the user gave none for that input.
  [[nodiscard]] const Array* given(size_t input) const {
    return input < given_.size() ? given_[input] : nullptr;
  }

  /// Both throw an InputError unless each name gets its value once, and before it is used.
  void name(TensorId id, const std::string& name);
  [[nodiscard]] TensorId named(const std::string& name) const;
  [[nodiscard]] bool has(const std::string& name) const { return names_.contains(name); }

  TensorId constant(StoredTensor stored);
  /// The same codes with another quantization, or with none.
  TensorId relabelled(TensorId id, const Quantization& quantization);

  /// The tensor's value, if it follows from constants alone.
  std::optional<ByteView> try_fold(TensorId id);
  /// The value of a tensor that decides a shape. The inputs of the model that it follows from are
  /// fixed to what the user gave. Throws an InputError if it depends on data.
  ByteView fold_shape(TensorId id, std::string_view role);

  /// An input that is only ever read with one quantization takes that as its own.
  Graph finish() &&;

 private:
  /// What stands between a tensor and the constants: nodes in their order, and inputs of the model.
  struct Origin {
    std::vector<size_t> nodes;
    std::vector<TensorId> inputs;
  };
  Origin origin_of(TensorId id);
  void fix_input(TensorId id);

  int64_t opset_;
  std::span<const Array* const> given_;
  Graph graph_{.dialect = dialect()};
  std::map<std::string, TensorId> names_;
  std::map<TensorId, size_t> producers_;
  size_t listed_ = 0;  // the nodes that are among those
};

}  // namespace tilesim::onnx
