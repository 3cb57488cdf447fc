#include "compiler/graph/attributes.h"

namespace tilesim {

const Sliding& sliding_of(const Attributes& attributes) {
  const auto* pool = std::get_if<PoolAttributes>(&attributes);
  return pool != nullptr ? pool->sliding : std::get<ConvAttributes>(attributes).sliding;
}

Sliding& sliding_of(Attributes& attributes) {
  auto* pool = std::get_if<PoolAttributes>(&attributes);
  return pool != nullptr ? pool->sliding : std::get<ConvAttributes>(attributes).sliding;
}

bool has_channels_first(const Attributes& attributes) {
  if (const auto* conv = std::get_if<ConvAttributes>(&attributes))
    return conv->sliding.channels_first;
  if (const auto* pool = std::get_if<PoolAttributes>(&attributes))
    return pool->sliding.channels_first;
  const auto* resize = std::get_if<ResizeAttributes>(&attributes);
  return resize != nullptr && resize->channels_first;
}

bool has_int32_sums(const Attributes& attributes) {
  if (const auto* conv = std::get_if<ConvAttributes>(&attributes)) return conv->int32_sums;
  const auto* dense = std::get_if<FullyConnectedAttributes>(&attributes);
  return dense != nullptr && dense->int32_sums;
}

}  // namespace tilesim
