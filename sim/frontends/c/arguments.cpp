#include "sim/frontends/c/arguments.h"

#include "compiler/graph/shapes.h"
#include "isa/base/text.h"
#include "isa/semantics/semantics.h"
#include "sim/frontends/c/handles.h"

namespace tilesim::c_api {
namespace {

Handles<tilesimTensor, View> tensors("a tensor that has not been destroyed");
Handles<tilesimIntArray, std::vector<int64_t>> arrays("an array that has not been destroyed");

template <class T>
std::span<const T> list_of(std::string_view name, const T* values, uint64_t count, uint64_t most) {
  if (count > 0) require_given({{name, values}});
  if (count > most) throw InputError("{} has {} entries; accepted: up to {}", name, count, most);
  return {values, count};
}

Dims shape_of(std::string_view name, const int64_t* sizes, uint64_t count) {
  const Dims shape(list_of(name, sizes, count, Dims::kCapacity));
  if (std::ranges::all_of(shape, [](int64_t size) { return size >= 0; })) return shape;
  throw InputError("{} is {}; accepted: sizes from 0", name, bracketed(shape));
}

void check_size(const TensorType& type) {
  Dims nonzero;  // the other axes of an empty tensor are still multiplied when they merge
  for (const int64_t size : type.shape) nonzero.push_back(std::max<int64_t>(size, 1));
  if (nonzero.product() <= kMaxTensorBytes / size_of(type.element)) return;
  throw InputError("viewDims is {}; accepted: up to 1 GiB", bracketed(type.shape));
}

/// `steps` and `offset` count elements, and the tensor has some.
void check_reach(const TensorType& type, const Dims& steps, int64_t offset, const Dims& storage) {
  Wide lowest = offset;
  Wide highest = offset;
  for (size_t axis = 0; axis < steps.size(); ++axis) {
    (steps[axis] < 0 ? lowest : highest) += Wide{steps[axis]} * (type.shape[axis] - 1);
  }
  const int64_t size = size_of(type.element);
  if (lowest < 0 || highest >= std::min(storage.product(), INT64_MAX / size)) {
    throw InputError(
        "viewDims {} with stride {} and offset {} reach elements {} to {}; accepted: those within "
        "storageDims {}",
        bracketed(type.shape), bracketed(steps), offset, lowest, highest, bracketed(storage));
  }
  if (highest - lowest >= kMaxTensorBytes / size) {
    throw InputError("stride is {}; accepted: one that spreads viewDims {} over up to 1 GiB",
                     bracketed(steps), bracketed(type.shape));
  }
}

View view_of(const TensorType& type, const int64_t* stride, int64_t offset, const Dims& storage,
             void* data) {
  check_size(type);
  const size_t rank = type.shape.size();
  View view{.type = type, .strides = Dims::filled(rank, 0)};
  if (view.empty()) return view;
  const Dims steps =
      stride != nullptr ? Dims(std::span(stride, rank)) : dense_strides(type.shape, DataType::int8);
  check_reach(type, steps, offset, storage);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (type.shape[axis] > 1) view.strides[axis] = steps[axis] * size_of(type.element);
  }
  if (data != nullptr) view.first = static_cast<uint8_t*>(data) + offset * size_of(type.element);
  return view;
}

Quantization quantization_of(const tilesimQuantization& given, TensorType type) {
  using enum DataType;
  const auto scales = list_of("scales", given.scales, given.count, kMaxTensorBytes);
  const auto zeros = list_of("zeroPoints", given.zeroPoints, given.count, kMaxTensorBytes);
  if (given.count > 0) require_type("tensor", type.element, {int8, uint8, int16, int32});
  return with_context("quantization", [&] {
    const size_t axis = given.count > 1 ? checked_axis(given.axis, type.shape) : 0;
    type.quantization = {
        {scales.begin(), scales.end()}, {zeros.begin(), zeros.end()}, static_cast<int64_t>(axis)};
    check_quantization(type);
    return type.quantization;
  });
}

}  // namespace

DataType type_of(std::string_view name, tilesimDataType type) {
  if (const std::optional<DataType> found = find_type(&TypeDef::c_api, type)) return *found;
  throw InputError("{} is {}; accepted: a member of tilesimDataType", name, static_cast<int>(type));
}

View input_of(std::string_view name, const tilesimTensor* tensor) {
  View view = tensors.copy(name, tensor);
  view.name = name;
  if (!view.empty()) require_given({{"the tensorData of " + view.name, view.first}});
  return view;
}

View output_of(std::string_view name, const tilesimTensor* tensor) {
  View view = input_of(name, tensor);
  if (view.has_distinct_elements()) return view;
  throw InputError(
      "{} has shape {} and strides of {} bytes, so its elements may overlap; accepted: each stride "
      "past the reach of the smaller ones",
      name, bracketed(view.type.shape), bracketed(view.strides));
}

void set_quantization(const tilesimTensor* tensor, const Quantization& quantization) {
  tensors.use("tensor", tensor, [&](View& view) { view.type.quantization = quantization; });
}

std::vector<int64_t> values_of(std::string_view name, const tilesimIntArray* array) {
  return arrays.copy(name, array);
}

extern "C" {

tilesimTensor* tilesimCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum,
                                   tilesimDataType dataType, const int64_t* stride, int64_t offset,
                                   tilesimFormat format, const int64_t* storageDims,
                                   uint64_t storageDimsNum, void* tensorData) {
  tilesimTensor* tensor = nullptr;
  guarded(__func__, [&] {
    const TensorType type{type_of("dataType", dataType),
                          shape_of("viewDims", viewDims, viewDimsNum)};
    if (format != TILESIM_FORMAT_ND) {
      throw InputError("format is {}; accepted: TILESIM_FORMAT_ND", static_cast<int>(format));
    }
    const Dims storage = shape_of("storageDims", storageDims, storageDimsNum);
    tensor = tensors.add(view_of(type, stride, offset, storage, tensorData));
  });
  return tensor;
}

tilesimStatus tilesimDestroyTensor(const tilesimTensor* tensor) {
  return guarded(__func__, [&] { tensors.remove("tensor", tensor); });
}

tilesimStatus tilesimSetQuantization(tilesimTensor* tensor,
                                     const tilesimQuantization* quantization) {
  return guarded(__func__, [&] {
    require_given({{"tensor", tensor}, {"quantization", quantization}});
    set_quantization(tensor, quantization_of(*quantization, tensors.copy("tensor", tensor).type));
  });
}

tilesimStatus tilesimGetQuantization(const tilesimTensor* tensor,
                                     tilesimQuantization* quantization) {
  return guarded(__func__, [&] {
    require_given({{"tensor", tensor}, {"quantization", quantization}});
    tensors.use("tensor", tensor, [&](const View& view) {
      const auto& [scales, zero_points, axis] = view.type.quantization;
      *quantization = {scales.size(), scales.data(), zero_points.data(), axis};
    });
  });
}

tilesimIntArray* tilesimCreateIntArray(const int64_t* value, uint64_t size) {
  tilesimIntArray* array = nullptr;
  guarded(__func__, [&] {
    const std::span<const int64_t> values = list_of("value", value, size, kMaxTensorBytes);
    array = arrays.add({values.begin(), values.end()});
  });
  return array;
}

tilesimStatus tilesimDestroyIntArray(const tilesimIntArray* array) {
  return guarded(__func__, [&] { arrays.remove("array", array); });
}

}  // extern "C"
}  // namespace tilesim::c_api
