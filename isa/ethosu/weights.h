#pragma once

// What a kernel reads beside its feature maps: weights, and a bias and a scale for each channel.

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "isa/ethosu/memory.h"
#include "isa/semantics/simd/arguments.h"

namespace tilesim::ethosu {

struct Weights {
  /// A convolution's go by OFM channel, row, column and IFM channel. A depthwise one's go by row,
  /// column and channel.
  std::vector<int16_t> values;
  /// These include zero.
  int16_t min = 0;
  int16_t max = 0;

  /// What the SIMD kernels last made of them, and all else that it depends on.
  struct Packed {
    std::tuple<const void*, int64_t, int64_t, bool> key;
    simd::Panels panels;
  };
  mutable std::optional<Packed> packed;
};

/// Decodes each stream once. It knows one by its bytes and not by its address, so no write to
/// memory can leave it out of date.
class WeightCache {
 public:
  explicit WeightCache(const Npu& npu) : npu_(npu) {}

  /// Valid until the next call.
  const Weights& weights_of(const Kernel& kernel, const Memory& memory);

 private:
  const Npu& npu_;
  std::map<std::string, Weights> entries_;
  int64_t bytes_ = 0;
  // Kept to spare the allocations.
  std::string key_;
  std::vector<int16_t> decoded_;
};

struct ChannelScale {
  int64_t bias = 0;
  Scale scale;
};

/// One for each channel of the OFM, from memory or from the registers.
std::vector<ChannelScale> channel_scales(const Kernel& kernel, const Memory& memory);

}  // namespace tilesim::ethosu
