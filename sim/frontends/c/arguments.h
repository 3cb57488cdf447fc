#pragma once

// What the handles that an operator is given stand for. `name` is the argument, for messages.

#include "sim/frontends/c/include/tilesim.h"
#include "sim/frontends/c/view.h"

namespace tilesim::c_api {

DataType type_of(std::string_view name, tilesimDataType type);

View input_of(std::string_view name, const tilesimTensor* tensor);
View output_of(std::string_view name, const tilesimTensor* tensor);
void set_quantization(const tilesimTensor* tensor, const Quantization& quantization);

std::vector<int64_t> values_of(std::string_view name, const tilesimIntArray* array);

}  // namespace tilesim::c_api
