#pragma once

#include <memory>

#include "compiler/kernel/module.h"

namespace tilesim {

/// Decides which buffers live in the scratchpad. Lowering has to ask as it goes: rows are padded
/// there and dense in memory, and the strides decide which reshapes are free and which loops merge.
class ResidencyPolicy {
 public:
  /// A result is left to later operators, and a temporary ends with its own.
  enum class Use : uint8_t { result, temporary };

  virtual ~ResidencyPolicy() = default;

  [[nodiscard]] virtual bool keeps_on_chip(int64_t bytes, Use use) const = 0;
  /// It is told of every buffer in turn, and throws an InputError if memory has no room for one.
  virtual void allocate(const VirtualBuffer& buffer) = 0;
  virtual void release(BufferId buffer) = 0;
};

/// Keeps a buffer live: its range ends when the last copy of the lease is gone.
struct BufferHandle {
  BufferView view;
  std::shared_ptr<void> lease;
};

/// Collects a model's buffers and kernels. It must outlive the handles.
class KernelBuilder {
 public:
  KernelBuilder(const Settings& settings, ResidencyPolicy& residency, bool compact)
      : settings_(settings), residency_(residency), compact_(compact) {}
  KernelBuilder(const KernelBuilder&) = delete;
  KernelBuilder& operator=(const KernelBuilder&) = delete;

  [[nodiscard]] const Settings& settings() const { return settings_; }
  /// Whether axes that lie densely are treated as one.
  [[nodiscard]] bool compact() const { return compact_; }

  /// What follows belongs to a new row of the report.
  void begin_operator(std::string name, std::string op);
  void end_operator() { temporaries_.clear(); }
  void set_node(size_t node) { origin_.node = node; }
  [[nodiscard]] KernelOrigin origin() const { return origin_; }

  /// The operator's number goes in front of its name.
  BufferView constant(std::string_view name, DataType type, const Dims& shape, ByteView bytes);
  BufferView global_constant(std::string name, DataType type, const Dims& shape, ByteView bytes);
  /// Lasts until the operator ends.
  BufferView temporary(DataType type, const Dims& shape);
  /// For what one operator leaves to others. The axes lie in `order`, outermost first.
  BufferHandle result(std::string name, DataType type, const Dims& shape, const Dims& order);
  BufferHandle in_memory(std::string name, DataType type, const Dims& shape);
  /// Nothing unless the policy keeps it there.
  std::optional<BufferHandle> on_chip(std::string name, DataType type, const Dims& shape,
                                      ResidencyPolicy::Use use = ResidencyPolicy::Use::temporary);

  /// For a view that the operator writes, and that no declared tensor stands for.
  void declare_buffer(std::string_view name, const BufferView& view);
  void declare_tensor(TensorDecl tensor, const BufferView& view);

  /// A kernel whose loops are empty is dropped.
  void add(LoopNest nest, KernelBody body);

  KernelModule finish() && { return std::exchange(module_, {}); }

 private:
  BufferId allocate(VirtualBuffer buffer);
  BufferHandle leased(const BufferView& view);
  BufferHandle anywhere(std::string name, DataType type, const Dims& shape,
                        ResidencyPolicy::Use use);

  const Settings& settings_;
  ResidencyPolicy& residency_;
  bool compact_;
  KernelModule module_;
  KernelOrigin origin_;
  std::vector<BufferHandle> temporaries_;
};

}  // namespace tilesim
