#pragma once

#include "compiler/kernel/module.h"

namespace tilesim {

/// Collects a model's buffers and kernels.
class KernelBuilder {
 public:
  /// A large constant that lies in `storage` is shared with it, and not copied.
  KernelBuilder(const Settings& settings, bool compact, std::span<const SharedBytes> storage = {})
      : settings_(settings), compact_(compact), storage_(storage) {}

  [[nodiscard]] const Settings& settings() const { return settings_; }
  /// Whether axes that lie densely are treated as one.
  [[nodiscard]] bool compact() const { return compact_; }

  /// What follows belongs to a new row of the report.
  void begin_operator(std::string name, std::string op);
  void set_node(size_t node) { origin_.node = node; }
  [[nodiscard]] KernelOrigin origin() const { return origin_; }

  /// The operator's number goes in front of its name.
  BufferView constant(std::string_view name, DataType type, const Dims& shape, ByteView bytes);
  BufferView global_constant(std::string name, DataType type, const Dims& shape, ByteView bytes);
  [[nodiscard]] ByteView data_of(BufferId constant) const { return module_.buffers[constant].data; }

  /// The axes lie in `order`, outermost first.
  BufferView buffer(std::string name, DataType type, const Dims& shape, const Dims& order);
  BufferView buffer(std::string name, DataType type, const Dims& shape) {
    return buffer(std::move(name), type, shape, plain_order(shape.size()));
  }
  /// A buffer that keeps its bytes from one run to the next.
  BufferView variable(std::string name, DataType type, const Dims& shape, ByteView initial);
  /// A buffer for the operator's own use.
  BufferView temporary(DataType type, const Dims& shape);

  /// For a view that the operator writes, and that no declared tensor stands for.
  void declare_buffer(std::string_view name, const BufferView& view);
  void declare_tensor(TensorDecl tensor, const BufferView& view);

  /// A kernel whose loops are empty is dropped.
  void add(LoopNest nest, KernelBody body);

  KernelModule finish() && { return std::move(module_); }

 private:
  BufferId add_buffer(VirtualBuffer buffer);
  [[nodiscard]] SharedBytes keep(ByteView bytes) const;

  const Settings& settings_;
  bool compact_;
  std::span<const SharedBytes> storage_;
  KernelModule module_;
  KernelOrigin origin_;
};

}  // namespace tilesim
