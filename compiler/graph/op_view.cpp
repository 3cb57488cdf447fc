#include "compiler/graph/op_view.h"

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/types/elements.h"

namespace tilesim {

TfliteRules OpView::rules(TfliteReference chosen) const {
  if (!dialect().has_runtime_variants) return {};
  if (chosen == TfliteReference::tflite_2_19 && dialect().is_newer(*this))
    chosen = TfliteReference::litert;
  return kTfliteRules.at(static_cast<size_t>(chosen));
}

TensorId OpView::input_id(size_t i) const {
  if (!has_input(i)) throw InputError("its input {} is missing", i);
  return *node_->inputs[i];
}

TensorId OpView::output_id(size_t i) const {
  if (i >= output_count()) throw InputError("its output {} is missing", i);
  return node_->outputs[i];
}

const Dims& OpView::input_shape(size_t i, size_t rank) const {
  const Dims& shape = input_shape(i);
  if (shape.size() == rank) return shape;
  throw InputError("its input {} has shape {}; accepted: {} axes", i, bracketed(shape), rank);
}

std::vector<int64_t> OpView::integers(size_t i) const {
  const TensorType& type = input_type(i);
  if (type.bytes() == 0) return {};  // a file stores no data for an empty constant
  const std::optional<ByteView>& data = constant(i);
  if (data && is_size_type(type.element)) return decode_integers(type.element, *data);
  throw InputError(
      "its input {} decides a shape, and is {}; accepted: int32 or int64 that is a model input, or "
      "follows from constants and shapes",
      i, data ? name_of(type.element) : "computed from data");
}

int64_t OpView::integer(size_t i) const {
  const std::vector<int64_t> values = integers(i);
  if (values.size() == 1) return values[0];
  throw InputError("its input {} has {} elements; accepted: 1", i, values.size());
}

}  // namespace tilesim
