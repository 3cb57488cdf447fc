#include "tests/support/c_api.h"

#include <map>

#include "isa/types/elements.h"

namespace tilesim::test {
namespace {

DataType element_of(tilesimDataType type) {
  using enum DataType;
  const std::map<int, DataType> by_number = {{0, float32}, {1, float16}, {2, int8},  {3, int32},
                                             {4, uint8},   {6, int16},   {9, int64}, {12, boolean}};
  return by_number.at(type);
}

}  // namespace

CTensor::CTensor(tilesimDataType type, Ints shape, Reals storage, const Ints& strides,
                 int64_t offset)
    : element_(element_of(type)), shape_(std::move(shape)) {
  if (storage.empty()) storage.resize(Dims(shape_).product(), kUnwritten);
  const int64_t count = std::ssize(storage);
  bytes_ = std::make_shared<Bytes>(count * size_of(element_));
  if (is_float(element_)) {
    encode_floats(element_, std::vector<float>(storage.begin(), storage.end()), *bytes_);
  } else {
    encode_integers(element_, Ints(storage.begin(), storage.end()), *bytes_);
  }
  tilesimTensor* tensor = tilesimCreateTensor(shape_.data(), shape_.size(), type,
                                              strides.empty() ? nullptr : strides.data(), offset,
                                              TILESIM_FORMAT_ND, &count, 1, bytes_->data());
  if (tensor != nullptr) handle_.reset(tensor, tilesimDestroyTensor);
}

CTensor& CTensor::quantize(const std::vector<float>& scales, const Ints& zero_points,
                           int64_t axis) {
  const tilesimQuantization quantization{scales.size(), scales.data(), zero_points.data(), axis};
  EXPECT_EQ(tilesimSetQuantization(*this, &quantization), 0) << tilesimGetRecentErrMsg();
  return *this;
}

Reals CTensor::storage() const {
  const auto widened = [](const auto& values) { return Reals(values.begin(), values.end()); };
  return is_float(element_) ? widened(decode_floats(element_, *bytes_))
                            : widened(decode_integers(element_, *bytes_));
}

tilesimCycles finish(SecondPhase second_phase, const Prepared& prepared, uint8_t fill) {
  tilesimCycles cycles{};
  EXPECT_EQ(prepared.status, 0) << tilesimGetRecentErrMsg();
  if (prepared.status != 0) return cycles;
  Bytes workspace(prepared.size, fill);
  EXPECT_EQ(second_phase(workspace.data(), prepared.size, prepared.executor, nullptr), 0)
      << tilesimGetRecentErrMsg();
  EXPECT_EQ(tilesimSynchronizeStream(nullptr), 0);
  EXPECT_EQ(tilesimGetCycles(nullptr, &cycles), 0);
  return cycles;
}

void expect_null(tilesimStatus status, const std::string& words) {
  EXPECT_EQ(status, 161001) << words;
  EXPECT_THAT(tilesimGetRecentErrMsg(), HasSubstr(words + " is null"));
}

void expect_invalid(tilesimStatus status, const std::string& words) {
  EXPECT_EQ(status, 161002) << words;
  EXPECT_THAT(tilesimGetRecentErrMsg(), HasSubstr(words));
}

void FakeQuantCall::expect(const Reals& wanted_out, const Reals& wanted_mask) const {
  finish(tilesimFakeQuantPerChannelAffineCachemask, first_phase());
  EXPECT_EQ(out.storage(), wanted_out);
  EXPECT_EQ(mask.storage(), wanted_mask);
}

}  // namespace tilesim::test
