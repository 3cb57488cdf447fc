#include "compiler/kernel/kernel_builder.h"

#include "isa/base/error.h"
#include "isa/base/limits.h"

namespace tilesim {

void KernelBuilder::begin_operator(std::string name, std::string op) {
  origin_.owner = module_.operators.size();
  module_.operators.push_back({std::move(name), std::move(op)});
}

BufferId KernelBuilder::allocate(VirtualBuffer buffer) {
  residency_.allocate(buffer);
  module_.timeline.push_back({TimelineEntry::Kind::allocate, module_.buffers.size()});
  module_.buffers.push_back(std::move(buffer));
  return module_.buffers.size() - 1;
}

BufferHandle KernelBuilder::leased(const BufferView& view) {
  const auto release = [id = view.buffer](KernelBuilder* builder) {
    builder->residency_.release(id);
    builder->module_.timeline.push_back({TimelineEntry::Kind::release, id});
  };
  return {view, {this, release}};
}

BufferView KernelBuilder::constant(std::string_view name, DataType type, const Dims& shape,
                                   ByteView bytes) {
  return global_constant(qualified_name(origin_.owner, name), type, shape, bytes);
}

BufferView KernelBuilder::global_constant(std::string name, DataType type, const Dims& shape,
                                          ByteView bytes) {
  const BufferId id =
      allocate({std::move(name), Storage::constant, std::ssize(bytes), copy_of(bytes)});
  return {id, Storage::constant, 0, type, shape, dense_strides(shape, type)};
}

BufferHandle KernelBuilder::in_memory(std::string name, DataType type, const Dims& shape) {
  const BufferId id = allocate({std::move(name), Storage::memory, shape.product() * size_of(type)});
  return leased({id, Storage::memory, 0, type, shape, dense_strides(shape, type)});
}

std::optional<BufferHandle> KernelBuilder::on_chip(std::string name, DataType type,
                                                   const Dims& shape, ResidencyPolicy::Use use) {
  BufferView view{.storage = Storage::scratchpad,
                  .type = type,
                  .shape = shape,
                  .strides = padded_strides(shape, type, settings_.scratchpad.alignment)};
  const int64_t bytes = view.relative().extent().size();
  if (bytes == 0 || !residency_.keeps_on_chip(bytes, use)) return std::nullopt;
  view.buffer = allocate({std::move(name), Storage::scratchpad, bytes});
  return leased(view);
}

BufferHandle KernelBuilder::anywhere(std::string name, DataType type, const Dims& shape,
                                     ResidencyPolicy::Use use) {
  std::optional<BufferHandle> handle = on_chip(name, type, shape, use);
  return handle ? std::move(*handle) : in_memory(std::move(name), type, shape);
}

BufferView KernelBuilder::temporary(DataType type, const Dims& shape) {
  temporaries_.push_back(anywhere("temporary", type, shape, ResidencyPolicy::Use::temporary));
  declare_buffer("temporary", temporaries_.back().view);
  return temporaries_.back().view;
}

BufferHandle KernelBuilder::result(std::string name, DataType type, const Dims& shape,
                                   const Dims& order) {
  BufferHandle handle =
      anywhere(std::move(name), type, in_order(shape, order), ResidencyPolicy::Use::result);
  handle.view = handle.view.permuted(inverse_order(order));
  return handle;
}

void KernelBuilder::declare_buffer(std::string_view name, const BufferView& view) {
  module_.buffer_symbols.push_back(
      {qualified_name(origin_.owner, name), view, origin_.owner, module_.kernels.size()});
}

void KernelBuilder::declare_tensor(TensorDecl tensor, const BufferView& view) {
  module_.tensor_symbols.push_back({std::move(tensor), view});
}

void KernelBuilder::add(LoopNest nest, KernelBody body) {
  if (nest.extents.product() == 0) return;
  if (std::ssize(module_.kernels) == kMaxTileInstructions) {
    throw InputError("{}", too_many_instructions());
  }
  module_.timeline.push_back({TimelineEntry::Kind::run, module_.kernels.size()});
  module_.kernels.push_back({origin_, std::move(nest), std::move(body)});
}

}  // namespace tilesim
