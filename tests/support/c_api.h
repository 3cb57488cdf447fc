#pragma once

#include <memory>

#include "sim/frontends/c/include/tilesim.h"
#include "tests/support/common.h"

namespace tilesim::test {

using Reals = std::vector<double>;

/// A tensor of the C API, with storage of its own. Copies share both.
class CTensor {
 public:
  /// What storage holds if no values are given.
  static constexpr double kUnwritten = 77;

  /// Without `strides` it is dense.
  CTensor(tilesimDataType type, Ints shape, Reals storage = {}, const Ints& strides = {},
          int64_t offset = 0);

  CTensor& quantize(const std::vector<float>& scales, const Ints& zero_points, int64_t axis = 0);

  operator tilesimTensor*() const { return handle_.get(); }
  [[nodiscard]] const Ints& shape() const { return shape_; }
  [[nodiscard]] const Bytes& bytes() const { return *bytes_; }
  /// All of it, with any gaps.
  [[nodiscard]] Reals storage() const;

 private:
  DataType element_;
  Ints shape_;
  std::shared_ptr<Bytes> bytes_;
  std::shared_ptr<tilesimTensor> handle_;
};

class CInts {
 public:
  explicit CInts(const Ints& values)
      : handle_(tilesimCreateIntArray(values.data(), values.size()), tilesimDestroyIntArray) {}

  operator const tilesimIntArray*() const { return handle_.get(); }

 private:
  std::shared_ptr<tilesimIntArray> handle_;
};

/// What a first phase gives.
struct Prepared {
  tilesimStatus status = TILESIM_SUCCESS;
  uint64_t size = 0;
  tilesimOpExecutor* executor = nullptr;
};

template <class FirstPhase, class... Arguments>
Prepared prepare(FirstPhase first_phase, const Arguments&... arguments) {
  Prepared prepared;
  prepared.status = first_phase(arguments..., &prepared.size, &prepared.executor);
  return prepared;
}

using SecondPhase = decltype(&tilesimAbs);

/// Expects both phases to succeed, on a workspace that is full of `fill`.
tilesimCycles finish(SecondPhase second_phase, const Prepared& prepared, uint8_t fill = 0xA5);

/// Expects the status of a null or of an invalid argument, and a message with `words` in it.
void expect_null(tilesimStatus status, const std::string& words);
void expect_invalid(tilesimStatus status, const std::string& words);

struct FakeQuantCall {
  CTensor x;
  CTensor scale{TILESIM_FLOAT, {1}, {1}};
  CTensor zero{TILESIM_INT32, {1}, {0}};
  int64_t axis = 0;
  Bounds levels{-128, 127};
  CTensor out{TILESIM_FLOAT, x.shape()};
  CTensor mask{TILESIM_BOOL, x.shape()};

  [[nodiscard]] Prepared first_phase() const {
    return prepare(tilesimFakeQuantPerChannelAffineCachemaskGetWorkspaceSize, x, scale, zero, axis,
                   levels.min, levels.max, out, mask);
  }
  /// Runs both phases, and expects these values in the outputs' storage.
  void expect(const Reals& wanted_out, const Reals& wanted_mask) const;
};

}  // namespace tilesim::test
