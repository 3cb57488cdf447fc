#pragma once

#include "tests/support/coding.h"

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

inline const ConvAttributes kSamePadding{.sliding = {.same_padding = true}};

inline Model float_layers() {
  using enum DataType;
  Model model;
  const TensorType image{float32, {1, 8, 8, 4}};
  const TensorId pixels = add_random(model, image);
  const TensorId filtered = model.node(
      "CONV_2D", {pixels, add_random(model, {float32, {4, 3, 3, 4}}, true)}, image, kSamePadding);
  model.node("SOFTMAX", {filtered}, image);
  return model;
}

/// A shallow int16 image of odd size, weights that compress, and windows that overlap.
inline Model wide_layers() {
  using enum DataType;
  Model model;
  const TensorType image = quantized(int16, {1, 9, 9, 8}, 0.5F);
  const TensorId x = model.input(quantized(int16, {1, 9, 9, 3}, 0.01F));
  const TensorId filtered =
      model.node("CONV_2D", {x, model.constant(quantized(int8, {8, 5, 5, 3}), Ints(600, 1))}, image,
                 kSamePadding);
  model.node("MAX_POOL_2D", {filtered}, image,
             PoolAttributes{.window = {3, 3}, .sliding = {.same_padding = true}});
  return model;
}

}  // namespace tilesim::test
