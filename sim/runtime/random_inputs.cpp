#include "sim/runtime/random_inputs.h"

#include <random>

#include "isa/types/elements.h"

namespace tilesim {

Array random_array(const TensorType& type, uint64_t seed) {
  // The engine's output is fixed by the standard; that of the distributions is not.
  std::mt19937_64 random(seed);
  Array array{type.element, type.shape, Bytes(type.bytes())};
  if (is_float(type.element)) {
    std::vector<float> values(type.shape.product());
    for (float& value : values) value = static_cast<float>(random() >> 40) * 0x1p-23F - 1;
    encode_floats(type.element, values, array.data);
  } else {
    for (uint8_t& byte : array.data) {
      byte = random() >> (type.element == DataType::boolean ? 63 : 56);
    }
  }
  return array;
}

Array random_input(const TensorDecl& input, uint64_t seed) {
  if (!input.range) return random_array(input.type, seed);
  std::mt19937_64 random(seed);
  const auto [min, max] = *input.range;
  const TensorType& type = input.type;
  std::vector<int64_t> values(type.shape.product());
  for (int64_t& value : values) value = min + static_cast<int64_t>(random() % (max - min + 1));
  Array array{type.element, type.shape, Bytes(type.bytes())};
  if (is_float(type.element)) {
    encode_floats(type.element, std::vector<float>(values.begin(), values.end()), array.data);
  } else {
    encode_integers(type.element, values, array.data);
  }
  return array;
}

}  // namespace tilesim
