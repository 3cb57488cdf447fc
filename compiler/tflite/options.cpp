#include "compiler/tflite/options.h"

#include "isa/base/error.h"

namespace tilesim {
namespace {

Activation activation_of(tfl::Activation activation) {
  switch (activation) {
    case tfl::Activation::NONE: return {};
    case tfl::Activation::RELU: return {.min = 0};
    case tfl::Activation::RELU_N1_TO_1: return {-1, 1};
    case tfl::Activation::RELU6: return {0, 6};
    default:
      throw InputError("the fused activation is {} ({}); accepted: NONE, RELU, RELU_N1_TO_1, RELU6",
                       static_cast<int>(activation), tfl::EnumNameActivation(activation));
  }
}

template <class Options>
const Options& required(const Options* options) {
  if (options == nullptr) throw InputError("its options are missing");
  return *options;
}

template <class Options>
Attributes sliding_window(const Options& options) {
  if (options.padding() != tfl::Padding::SAME && options.padding() != tfl::Padding::VALID) {
    throw InputError("the padding is {}; accepted: SAME, VALID",
                     static_cast<int>(options.padding()));
  }
  Attributes attributes{.step = {options.stride_h(), options.stride_w()},
                        .same_padding = options.padding() == tfl::Padding::SAME,
                        .activation = activation_of(options.activation())};
  if constexpr (std::is_same_v<Options, tfl::Pool>) {
    attributes.window = {options.filter_h(), options.filter_w()};
  } else {
    attributes.dilation = {options.dilation_h(), options.dilation_w()};
  }
  return attributes;
}

template <class Options>
Attributes only_activation(const Options* options) {
  if (options == nullptr) return {};
  return {.activation = activation_of(options->activation())};
}

Attributes strided_slice(const tfl::StridedSlice* options) {
  if (options == nullptr) return {};
  if (options->offset()) throw InputError("its ends are offsets; accepted: positions");
  return {.masks = {options->begin_mask(), options->end_mask(), options->ellipsis_mask(),
                    options->new_axis_mask(), options->shrink_axis_mask()}};
}

Attributes fully_connected(const tfl::FullyConnected* options) {
  if (options == nullptr) return {};
  if (options->weights_format() != 0) {
    throw InputError("the weights are shuffled; accepted: the default format");
  }
  return {.activation = activation_of(options->activation()),
          .keep_dims = options->keep_num_dims()};
}

}  // namespace

Attributes read_options(const tfl::Operator& op, tfl::Builtin code) {
  using enum tfl::Builtin;
  switch (code) {
    case CONV_2D: return sliding_window(required(op.options_as_Conv()));
    case DEPTHWISE_CONV_2D: return sliding_window(required(op.options_as_Depthwise()));
    case AVERAGE_POOL_2D:
    case MAX_POOL_2D: return sliding_window(required(op.options_as_Pool()));
    case FULLY_CONNECTED: return fully_connected(op.options_as_FullyConnected());
    case SOFTMAX: return {.beta = required(op.options_as_Softmax()).beta()};
    case ADD: return only_activation(op.options_as_Add());
    case SUB: return only_activation(op.options_as_Sub());
    case MUL: return only_activation(op.options_as_Mul());
    case STRIDED_SLICE: return strided_slice(op.options_as_StridedSlice());
    case SUM:
    case REDUCE_MAX:
    case REDUCE_MIN:
    case MEAN:
      return {.keep_dims =
                  op.options_as_Reducer() != nullptr && op.options_as_Reducer()->keep_dims()};
    default: return {};
  }
}

}  // namespace tilesim
