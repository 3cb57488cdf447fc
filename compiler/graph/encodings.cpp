#include "compiler/graph/encodings.h"

#include "isa/base/text.h"

namespace tilesim {

Encodings encoding_of(const TensorType& type) {
  if (is_float(type.element)) return kFloat;
  if (type.quantization.scales.empty()) return kInteger;
  if (!type.quantization.per_tensor()) return kPerAxis;
  if (is_8_bit(type.element)) return kQuantized8;
  return size_of(type.element) == 2 ? kQuantized16 : kQuantized32;
}

std::string describe(Encodings encodings) {
  constexpr std::array kNames = {"quantized 8-bit", "quantized 16-bit",
                                 "quantized int32", "per-axis scales",
                                 "float",           "plain integer"};
  std::vector<std::string_view> names;
  for (size_t bit = 0; bit < kNames.size(); ++bit) {
    if (((encodings >> bit) & 1) != 0) names.emplace_back(kNames.at(bit));
  }
  return join(names);
}

}  // namespace tilesim
