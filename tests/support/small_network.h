#pragma once

#include "tests/support/model.h"

namespace tilesim::test {

/// A little of everything that the units do.
inline Model small_network() {
  using enum DataType;
  Model model;
  const TensorType image = quantized(int8, {1, 16, 16, 24}, 0.05F, -3);
  const ConvAttributes same{.sliding = {.same_padding = true}};
  const TensorId x = model.input(image);
  const TensorId wide = model.node(
      "CONV_2D", {x, model.constant(quantized(int8, {24, 3, 3, 24}, 0.0007F))}, image, same);
  const TensorId deep =
      model.node("DEPTHWISE_CONV_2D",
                 {wide, model.constant(quantized(int8, {1, 3, 3, 24}, 0.003F))}, image, same);
  const TensorId sum = model.node("ADD", {wide, deep}, image);
  model.node("SOFTMAX", {sum}, quantized(int8, image.shape, 1.0F / 256, -128));
  return model;
}

}  // namespace tilesim::test
