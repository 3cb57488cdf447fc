// Writes new positions into a cache. The inputs are the cache, the update, and for each image of
// the batch a list of the positions that the update's go to.

#include "compiler/kernel/elementwise.h"
#include "compiler/kernel/indexed.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "isa/types/type_set.h"

namespace tilesim {
namespace {

Shapes infer_tensor_scatter(const OpView& op) {
  const auto [axis, length] = op.attributes<ScatterAttributes>();
  Dims shape = op.input_shape(0);
  if (axis == 0 || axis >= shape.size() || length < shape[axis]) {
    throw InputError("it writes along axis {} of {}; accepted: one after the batch", axis,
                     bracketed(shape));
  }
  shape[axis] = length;
  return {shape};
}

void check_tensor_scatter(const OpView& op) {
  Dims update = infer_tensor_scatter(op)[0];
  const auto [axis, length] = op.attributes<ScatterAttributes>();
  update[axis] = std::min(op.input_shape(1, update.size())[axis], length);
  require_alike(op, 2);
  require_type("the update", op.input_type(1).element, {op.input_type(0).element});
  require_shape("update", op.input_type(1), update);
  require_type("the indices tensor", op.input_type(2).element, {DataType::int32, DataType::int64});
  require_shape("indices tensor", op.input_type(2), {update[0], update[axis]});
}

void lower_tensor_scatter(OperatorContext& op) {
  const auto [axis, length] = op.attributes<ScatterAttributes>();
  const BufferView past = op.input(0);
  const BufferView update = op.input(1);
  const BufferView cache = op.output();
  const int64_t held = past.shape[axis];
  copy(op.builder(), cache.slice(axis, 0, held), past);
  if (held < length) fill(op.builder(), cache.slice(axis, held, length - held), 0);

  Dims listed = Dims::filled(cache.rank(), 1);
  listed[0] = update.shape[0];
  listed[axis] = update.shape[axis];
  store_indexed(op.builder(), table_along(cache, axis), update,
                op.input(2).reshaped(listed).value());
}

}  // namespace

OpDef define_tensor_scatter() {
  return {.accepts = kPlain,
          .most_inputs = 3,
          .attributes = ScatterAttributes(),
          .check = check_tensor_scatter,
          .infer = infer_tensor_scatter,
          .lower = lower_tensor_scatter,
          .mixing = Mixing::any};
}

}  // namespace tilesim
