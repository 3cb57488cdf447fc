#include "compiler/operators/support/constraints.h"

namespace tilesim {
namespace {

constexpr int64_t kLongestWindow = 1 << 20;

Slide slide_of(int64_t input, int64_t taps, int64_t step, int64_t dilation, bool same_padding) {
  for (const int64_t value : {taps, step, dilation, (taps - 1) * dilation + 1}) {
    if (value >= 1 && value <= kLongestWindow) continue;
    throw InputError(
        "the window has size {}, stride {} and dilation {}; accepted: each from 1, "
        "reaching up to {}",
        taps, step, dilation, kLongestWindow);
  }
  const int64_t reach = (taps - 1) * dilation + 1;
  const int64_t output =
      std::max<int64_t>(ceil_div(same_padding ? input : input - reach + 1, step), 0);
  // The odd element of padding goes after the data.
  const int64_t pad = std::max<int64_t>((output - 1) * step + reach - input, 0) / 2;
  return {input, output, taps, step, dilation, pad};
}

}  // namespace

void require_rank(std::string_view role, const TensorType& type, size_t rank) {
  if (type.shape.size() == rank) return;
  throw InputError("the {} has shape {}; accepted: {} axes", role, bracketed(type.shape), rank);
}

void require_shape(std::string_view role, const TensorType& type, const Dims& shape) {
  if (type.shape == shape) return;
  throw InputError("the {} has shape {}; accepted: {}", role, bracketed(type.shape),
                   bracketed(shape));
}

void require_scales(std::string_view role, const TensorType& type,
                    std::initializer_list<DataType> accepted) {
  require_type(fmt::format("the {}", role), type.element, accepted);
  if (type.quantization.scales.empty()) {
    throw InputError("the {} has no scale; accepted: quantized tensors", role);
  }
}

void require_quantized(std::string_view role, const TensorType& type,
                       std::initializer_list<DataType> accepted) {
  require_scales(role, type, accepted);
  if (type.quantization.per_tensor()) return;
  throw InputError("the {} has {} scales; accepted: 1", role, type.quantization.scales.size());
}

void require_8_bit(const OperatorContext& op) {
  require_quantized("input", op.input_type(0), {DataType::int8, DataType::uint8});
  require_quantized("output", op.output_type(), {op.input_type(0).element});
}

Dims broadcast_shape(const Dims& a, const Dims& b) {
  Dims shape = a.widened(b.size(), 1);
  const Dims other = b.widened(a.size(), 1);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) shape[axis] = other[axis];
    if (other[axis] == 1 || other[axis] == shape[axis]) continue;
    throw InputError("the inputs have shapes {} and {}; accepted: sizes that are equal or 1",
                     bracketed(a), bracketed(b));
  }
  return shape;
}

Window checked_window(const OperatorContext& op, Pair taps, int64_t channels) {
  const Dims& image = op.input_type(0).shape;
  const Attributes& given = op.attributes();
  Window window{};
  for (size_t axis = 0; axis < window.size(); ++axis) {
    window.at(axis) = slide_of(image[axis + 1], taps.at(axis), given.step.at(axis),
                               given.dilation.at(axis), given.same_padding);
  }
  require_shape("output", op.output_type(),
                {image[0], window[0].output, window[1].output, channels});
  return window;
}

}  // namespace tilesim
