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

SharedBytes KernelBuilder::keep(ByteView bytes) const {
  constexpr size_t kWorthSharing = 64 << 10;
  if (is_absent(bytes)) return {nullptr, bytes};
  if (bytes.size() >= kWorthSharing) {
    for (const SharedBytes& kept : storage_) {
      if (kept.holds(bytes)) return kept.sharing(bytes);
    }
  }
  return copy_of(bytes);
}

BufferView KernelBuilder::constant(std::string_view name, DataType type, const Dims& shape,
                                   ByteView bytes) {
  return global_constant(qualified_name(origin_.owner, name), type, shape, bytes);
}

BufferView KernelBuilder::global_constant(std::string name, DataType type, const Dims& shape,
                                          ByteView bytes) {
  const BufferId id =
      add_buffer({std::move(name), Storage::constant, std::ssize(bytes), keep(bytes)});
  Dims strides = dense_strides(shape, type);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1 && strides[axis] > INT32_MAX) strides[axis] = 0;
  }
  return {id, Storage::constant, 0, type, shape, strides};
}

BufferView KernelBuilder::buffer(std::string name, DataType type, const Dims& shape,
                                 const Dims& order) {
  const int64_t bytes = shape.product() * size_of(type);
  if (bytes > INT32_MAX) {  // so that every stride fits an instruction
    throw InputError("it needs a buffer of {}; accepted: under 2 GiB", describe(type, shape));
  }
  const BufferView first{add_buffer({std::move(name), Storage::memory, bytes}), Storage::memory, 0,
                         type};
  return first.dense(in_order(shape, order)).permuted(inverse_order(order));
}

BufferView KernelBuilder::variable(std::string name, DataType type, const Dims& shape,
                                   ByteView initial) {
  const BufferView view = buffer(std::move(name), type, shape);
  module_.buffers[view.buffer].data = keep(initial);
  return view;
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
