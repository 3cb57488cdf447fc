#pragma once

// The values of one method of an ExecuTorch file, and the tensors of a graph that they become.

#include <map>

#include "compiler/graph/graph.h"
#include "pte_generated.h"

namespace tilesim::pte {

/// A tensor keeps PyTorch's order of axes. If it lies in memory in another, it has `strides`.
class Values {
 public:
  /// The graph keeps the file. Throws an InputError if it is damaged or lacks the method.
  Values(SharedBytes file, const std::optional<std::string>& method, Graph& graph);

  [[nodiscard]] const Method& method() const { return *method_; }
  [[nodiscard]] ByteView data_of(const Delegate& delegate) const;
  [[nodiscard]] ByteView named_data(std::string_view key) const;

  /// Each throws an InputError if the value at that position is of another kind.
  [[nodiscard]] int64_t integer(int64_t value) const;
  [[nodiscard]] double real(int64_t value) const;
  [[nodiscard]] std::vector<int64_t> integers(int64_t value) const;
  /// The tensor that holds the value now. For a view it adds a node.
  TensorId read(int64_t value);
  /// A new tensor, which holds the value from now on.
  TensorId write(int64_t value);

 private:
  template <class Kind>
  [[nodiscard]] const Kind& content(int64_t value, std::string_view kind) const;
  [[nodiscard]] ByteView segment(int64_t index) const;
  [[nodiscard]] ByteView constant(int64_t index, int64_t bytes) const;

  Graph& graph_;
  ByteView file_;
  const Program* program_ = nullptr;
  const Method* method_ = nullptr;
  std::map<int64_t, TensorId> tensors_;
  /// The last tensor that was written at each place of the file's memory plan.
  std::map<std::array<uint32_t, 3>, TensorId> occupants_;
};

/// The strides of a tensor whose axes lie in that order. Empty if they are the usual ones.
std::optional<Dims> strides_for(const TensorType& type, std::span<const int64_t> order);

}  // namespace tilesim::pte
