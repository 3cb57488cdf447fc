#include <onnx/onnx_pb.h>
#include <tilesim.h>

#include <cfloat>

#include "isa/base/text.h"
#include "isa/types/elements.h"
#include "isa/types/float_limits.h"
#include "tests/support/common.h"
#include "tflite_generated.h"

namespace tilesim::test {
namespace {

TEST(TypeTable, HasTheCodesOfTheFormatsOwnSchemas) {
  for (const TypeDef& def : kTypes) {
    // Newer types than the library's are compared with onnxruntime by the tests in Python.
    if (def.onnx && ::onnx::TensorProto::DataType_IsValid(*def.onnx)) {
      EXPECT_EQ(lower_case(::onnx::TensorProto::DataType_Name(*def.onnx)),
                def.type == DataType::float32 ? "float" : def.name);
    }
    if (def.tflite) {
      EXPECT_EQ(lower_case(tfl::EnumNameType(static_cast<tfl::Type>(*def.tflite))), def.name);
    }
  }
}

TEST(TypeTable, HasTheCodesOfTheCHeader) {
  using enum DataType;
  for (const auto& [code, type] : {std::pair{TILESIM_FLOAT, float32},
                                   {TILESIM_FLOAT16, float16},
                                   {TILESIM_INT8, int8},
                                   {TILESIM_UINT8, uint8},
                                   {TILESIM_INT16, int16},
                                   {TILESIM_INT32, int32},
                                   {TILESIM_INT64, int64},
                                   {TILESIM_BOOL, boolean}}) {
    EXPECT_EQ(find_type(&TypeDef::c_api, code), type);
  }
}

TEST(TypeTable, DerivesTheLimitsOfFloats) {
  const FloatLimits& single = limits_of(DataType::float32);
  EXPECT_EQ(single.epsilon, FLT_EPSILON);
  EXPECT_EQ(single.largest(), FLT_MAX);
  EXPECT_EQ(single.least_normal, FLT_MIN);
  EXPECT_EQ(single.least_subnormal(), FLT_TRUE_MIN);
  EXPECT_EQ(limits_of(DataType::float16).largest(), 65504);
  EXPECT_EQ(limits_of(DataType::float16).overflow(), 65520);
}

TEST(TypeTable, EveryTypeStoresTheEndsOfItsRange) {
  for (const TypeDef& def : kTypes) {
    Bytes bytes(2 * size_of(def.type));
    if (is_float(def.type)) {
      const FloatLimits& limits = limits_of(def.type);
      const bool has_sign = def.type != DataType::float8e8m0;
      const std::vector ends = {
          static_cast<float>(limits.least_subnormal()),
          static_cast<float>(has_sign ? -limits.largest() : limits.largest())};
      encode_floats(def.type, ends, bytes);
      EXPECT_EQ(decode_floats(def.type, bytes), ends) << def.name;
      EXPECT_EQ(def.bits, (has_sign ? 1 : 0) + def.exponent_bits + def.mantissa_bits) << def.name;
    } else {
      const Ints ends = {bounds_of(def.type).min, bounds_of(def.type).max};
      encode_integers(def.type, ends, bytes);
      EXPECT_EQ(decode_integers(def.type, bytes), ends) << def.name;
    }
  }
}

}  // namespace
}  // namespace tilesim::test
