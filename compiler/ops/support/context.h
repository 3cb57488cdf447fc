#pragma once

#include "compiler/graph/op_view.h"
#include "compiler/kernel/kernel_builder.h"

namespace tilesim {

/// The buffer that each tensor of the graph is in at present, and which operator stored its bytes.
struct TensorBinding {
  BufferView view;
  std::optional<size_t> writer;
};
using TensorBindings = std::vector<std::optional<TensorBinding>>;

/// A buffer in external memory for a tensor as the host sees it: dense, unless it has strides.
BufferView host_buffer(KernelBuilder& builder, const Tensor& tensor);

/// A result on the way to an operator's own, which is declared so that it can be dumped.
struct Intermediate {
  std::string name;
  BufferView view;
};

/// One node, as the function that lowers it sees it. What the function cannot accept it throws as
/// an InputError, and the compiler adds the node's name.
class OperatorContext : public OpView {
 public:
  OperatorContext(const Graph& graph, const Node& node, TensorBindings& bindings,
                  KernelBuilder& builder)
      : OpView(graph, node), bindings_(bindings), builder_(builder) {}

  [[nodiscard]] const Settings& settings() const { return builder_.settings(); }
  KernelBuilder& builder() { return builder_; }

  /// The node that a constant input was folded from, if any.
  [[nodiscard]] const Node* origin(size_t i) const {
    return graph().tensors[input_id(i)].folded_from.get();
  }
  /// From now on, input `i` is that tensor.
  void replace_input(size_t i, TensorId id);

  /// The input as it lies, with any strides.
  BufferView input(size_t i);
  /// The input with its axes in `order`, or under another shape, and with adjacent channels. It is
  /// copied first if it does not lie that way; a constant is stored that way.
  BufferView input_permuted(size_t i, const Dims& order);
  BufferView input(size_t i, const Dims& shape);

  /// The variable that the first input stands for.
  BufferView variable();

  /// Makes a buffer for a result, laid out like the largest input of its rank. A cache has one
  /// already.
  BufferView output_at(size_t i);
  BufferView output() { return output_at(0); }
  /// Makes a buffer for the first result, to be written with its axes in `order`, or under another
  /// shape, and with adjacent channels.
  BufferView output_permuted(const Dims& order);
  BufferView output(const Dims& shape);
  /// Makes a result a view of input `source`, which is free. An output of the model is copied.
  void view_as_output(size_t source, const BufferView& view, size_t i = 0);

  BufferView intermediate(std::string name, DataType type, const Dims& shape);
  [[nodiscard]] std::span<const Intermediate> intermediates() const { return intermediates_; }

 private:
  [[nodiscard]] const std::string& output_name(size_t i) const;
  BufferView bind_output(size_t i, const BufferView& view);

  std::unique_ptr<Node> altered_;  // the node, once an input has been replaced
  TensorBindings& bindings_;
  KernelBuilder& builder_;
  std::vector<Intermediate> intermediates_;
};

}  // namespace tilesim
