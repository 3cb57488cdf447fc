#include "compiler/ops/support/context.h"

#include "compiler/kernel/elementwise.h"

namespace tilesim {
namespace {

std::optional<BufferView> view_as(const BufferView& bound, const Dims& shape) {
  const std::optional<BufferView> view = bound.reshaped(shape);
  return view && has_adjacent_channels(*view) ? view : std::nullopt;
}

}  // namespace

BufferView host_buffer(KernelBuilder& builder, const Tensor& tensor) {
  const TensorType& type = tensor.type;
  if (!tensor.strides) return builder.buffer(tensor.name, type.element, type.shape);
  const AddressRange extent =
      Tile{Space::memory, {}, type.element, type.shape, *tensor.strides}.extent();
  return builder.buffer(tensor.name, DataType::int8, {extent.size()})
      .showing(
          {Space::memory, Address(-extent.begin.value), type.element, type.shape, *tensor.strides});
}

const std::string& OperatorContext::output_name(size_t i) const {
  return graph().tensors[output_id(i)].name;
}

void OperatorContext::replace_input(size_t i, TensorId id) {
  if (!altered_) altered_ = std::make_unique<Node>(node());
  altered_->inputs.at(i) = id;
  rebind(*altered_);
}

BufferView OperatorContext::input(size_t i) {
  const TensorId id = graph().stored_as(input_id(i));
  const Tensor& tensor = graph().tensors[id];
  if (!bindings_[id]) {
    bindings_[id] = {builder_.constant("tensor_" + tensor.id, tensor.type.element,
                                       tensor.type.shape, tensor.data.value_or(ByteView()))};
  }
  return bindings_[id]->view;
}

BufferView OperatorContext::variable() {
  const Tensor& tensor = graph().tensors[input_id(0)];
  std::optional<TensorBinding>& binding = bindings_[input_id(0)];
  if (!binding) {
    binding = {builder_.variable(tensor.name, tensor.type.element, tensor.type.shape,
                                 tensor.data.value())};
  }
  return binding->view;
}

BufferView OperatorContext::input_permuted(size_t i, const Dims& order) {
  const TensorType& type = input_type(i);
  const Dims shape = in_order(type.shape, order);
  if (constant(i) && order != plain_order(order.size())) {
    if (is_absent(*constant(i)))
      return builder_.constant("weights", type.element, shape, *constant(i));
    const Tile stored = Tile::dense(Space::memory, {}, type.element, type.shape);
    return builder_.constant("tensor_" + graph().tensors[input_id(i)].id, type.element, shape,
                             gather(stored.permuted(order), *constant(i)));
  }
  const BufferView bound = input(i).permuted(order);
  if (has_adjacent_channels(bound)) return bound;
  const BufferView arranged = builder_.temporary(type.element, shape);
  copy(builder_, arranged, bound);
  return arranged;
}

BufferView OperatorContext::input(size_t i, const Dims& shape) {
  const BufferView bound = input(i);
  if (const std::optional<BufferView> view = view_as(bound, shape)) return *view;
  const BufferView dense = builder_.temporary(bound.type, bound.shape);
  copy(builder_, dense, bound);
  return dense.dense(shape);
}

BufferView OperatorContext::bind_output(size_t i, const BufferView& view) {
  bindings_[output_id(i)] = {view, builder_.origin().owner};
  return view;
}

BufferView OperatorContext::output_at(size_t i) {
  const TensorType& type = output_type(i);
  if (const std::optional<TensorBinding> cache = bindings_[output_id(i)]) {
    return bind_output(i, cache->view);
  }
  if (graph().is_output(output_id(i))) {
    return bind_output(i, host_buffer(builder_, graph().tensors[output_id(i)]));
  }
  Dims order = plain_order(type.shape.size());
  int64_t largest = 0;
  for (const std::optional<TensorId> id : node().inputs) {
    if (!id || graph().data_of(*id) || !bindings_[graph().stored_as(*id)]) continue;
    const BufferView& bound = bindings_[graph().stored_as(*id)]->view;
    if (bound.rank() != order.size() || bound.elements() <= largest) continue;
    largest = bound.elements();
    order = storage_order(bound);
  }
  return bind_output(i, builder_.buffer(output_name(i), type.element, type.shape, order));
}

BufferView OperatorContext::output_permuted(const Dims& order) {
  const TensorType& type = output_type();
  const bool dense_output =
      graph().is_output(output_id(0)) && !graph().tensors[output_id(0)].strides;
  if (dense_output && order == plain_order(order.size())) return output();
  return bind_output(0, builder_.buffer(output_name(0), type.element, type.shape, order))
      .permuted(order);
}

BufferView OperatorContext::output(const Dims& shape) {
  const TensorType& type = output_type();
  const std::optional<BufferView> view =
      view_as(output_permuted(plain_order(type.shape.size())), shape);
  if (view) return *view;
  return bind_output(0, builder_.buffer(output_name(0), type.element, type.shape)).dense(shape);
}

void OperatorContext::view_as_output(size_t source, const BufferView& view, size_t i) {
  if (graph().is_output(output_id(i))) return copy(builder_, output_at(i), view);
  TensorBinding binding = bindings_[graph().stored_as(input_id(source))].value();
  binding.view = view;
  bindings_[output_id(i)] = binding;
}

BufferView OperatorContext::intermediate(std::string name, DataType type, const Dims& shape) {
  intermediates_.push_back({std::move(name), builder_.temporary(type, shape)});
  return intermediates_.back().view;
}

}  // namespace tilesim
