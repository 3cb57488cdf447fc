#include "compiler/operators/registry.h"

namespace tilesim {

// Each is defined in the file of its name.
using Lower = void(OperatorContext&);
Lower lower_abs, lower_add, lower_average_pool, lower_conv, lower_depthwise_conv, lower_dequantize,
    lower_fully_connected, lower_max_pool, lower_mean, lower_pad, lower_quantize, lower_reshape,
    lower_softmax;

std::span<const Operator> operator_table() {
  static constexpr std::array kOperators = {
      Operator{"ABS", lower_abs, 1},
      Operator{"ADD", lower_add, 2},
      Operator{"AVERAGE_POOL_2D", lower_average_pool, 1},
      Operator{"CONV_2D", lower_conv, 3},
      Operator{"DEPTHWISE_CONV_2D", lower_depthwise_conv, 3},
      Operator{"DEQUANTIZE", lower_dequantize, 1},
      Operator{"FULLY_CONNECTED", lower_fully_connected, 3},
      Operator{"MAX_POOL_2D", lower_max_pool, 1},
      Operator{"MEAN", lower_mean, 2, 1},
      Operator{"PAD", lower_pad, 2, 1},
      Operator{"QUANTIZE", lower_quantize, 1},
      Operator{"RESHAPE", lower_reshape, 2, 1},
      Operator{"SOFTMAX", lower_softmax, 1},
  };
  return kOperators;
}

const Operator* find_operator(std::string_view name) {
  const auto found = std::ranges::find(operator_table(), name, &Operator::name);
  return found == operator_table().end() ? nullptr : &*found;
}

}  // namespace tilesim
