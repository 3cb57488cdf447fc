#include "compiler/kernel/kernel_builder.h"

#include "isa/base/error.h"
#include "isa/base/limits.h"

namespace tilesim {

void KernelBuilder::begin_operator(std::string name, std::string op) {
  origin_.owner = module_.operators.size();
  module_.operators.push_back({std::move(name), std::move(op)});
}

BufferId KernelBuilder::add_buffer(VirtualBuffer buffer) {
  module_.buffers.push_back(std::move(buffer));
  return module_.buffers.size() - 1;
}

BufferView KernelBuilder::constant(std::string_view name, DataType type, const Dims& shape,
                                   ByteView bytes) {
  return global_constant(qualified_name(origin_.owner, name), type, shape, bytes);
}

BufferView KernelBuilder::global_constant(std::string name, DataType type, const Dims& shape,
                                          ByteView bytes) {
  const BufferId id =
      add_buffer({std::move(name), Storage::constant, std::ssize(bytes), copy_of(bytes)});
  return {id, Storage::constant, 0, type, shape, dense_strides(shape, type)};
}

BufferView KernelBuilder::buffer(std::string name, DataType type, const Dims& shape,
                                 const Dims& order) {
  const int64_t bytes = shape.product() * size_of(type);
  if (bytes > kLargestArena) throw InputError("{}", kArenaTooLarge);
  const BufferView first{add_buffer({std::move(name), Storage::memory, bytes}), Storage::memory, 0,
                         type};
  return first.dense(in_order(shape, order)).permuted(inverse_order(order));
}

BufferView KernelBuilder::temporary(DataType type, const Dims& shape) {
  const BufferView view = buffer("temporary", type, shape);
  declare_buffer("temporary", view);
  return view;
}

void KernelBuilder::declare_buffer(std::string_view name, const BufferView& view) {
  module_.buffer_symbols.push_back({qualified_name(origin_.owner, name), view, origin_.owner});
}

void KernelBuilder::declare_tensor(TensorDecl tensor, const BufferView& view) {
  module_.tensor_symbols.push_back({std::move(tensor), view});
}

void KernelBuilder::add(LoopNest nest, KernelBody body) {
  if (nest.extents.product() == 0) return;
  if (std::ssize(module_.kernels) == kMaxTileInstructions) {
    throw InputError("{}", too_many_instructions());
  }
  module_.kernels.push_back({origin_, std::move(nest), std::move(body)});
}

}  // namespace tilesim
