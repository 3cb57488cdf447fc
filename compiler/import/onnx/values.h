#pragma once

#include <map>

#include "compiler/import/blocks/folder.h"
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
  [[nodiscard]] bool has(const std::string& name) const { return scopes_[0].names.contains(name); }

  /// The names of a body last until it ends. Its tensors are shown with `label` in front.
  void begin_body(std::string label) { scopes_.push_back({std::move(label) + '/'}); }
  void end_body() { scopes_.pop_back(); }
  [[nodiscard]] const std::string& label() const { return scopes_.back().label; }
  /// As `name`, for a tensor that keeps the name under which it is shown.
  void bind(TensorId id, const std::string& name);

  TensorId constant(StoredTensor stored);
  /// The same codes with another quantization, or with none.
  TensorId relabelled(TensorId id, const Quantization& quantization);

  /// The tensor's value, if it follows from constants alone.
  std::optional<ByteView> try_fold(TensorId id) { return folder_.try_fold(id); }
  /// The value of a tensor that decides a shape. The inputs of the model that it follows from are
  /// fixed to what the user gave. Throws an InputError if it depends on data.
  ByteView fold_shape(TensorId id, std::string_view role);

  /// An input that is only ever read with one quantization takes that as its own.
  Graph finish() &&;

 private:
  struct Scope {
    std::string label;
    std::map<std::string, TensorId> names;
  };

  void fix_input(TensorId id);

  int64_t opset_;
  std::span<const Array* const> given_;
  Graph graph_{.dialect = dialect()};
  Folder folder_{graph_};
  std::vector<Scope> scopes_{1};
};

}  // namespace tilesim::onnx
