#pragma once

// Saturation and quantization error, for each row of a report.

#include "sim/runtime/session.h"
#include "sim/verify/comparison/reference_comparison.h"

namespace tilesim {

/// Takes a tensor's elements in any order.
class AccuracyMeter {
 public:
  explicit AccuracyMeter(const TensorType& type) : type_(type) {}

  void add(size_t element, const Expected& expected, Real stored);
  [[nodiscard]] Accuracy result() const;

 private:
  const TensorType& type_;
  int64_t saturated_ = 0;
  Real largest_ = 0;
  Real signal_ = 0;
  Real noise_ = 0;
};

/// For `Report::accuracy`. A row with several results gets the worst figures of any.
std::vector<std::optional<Accuracy>> accuracy_by_row(const ReferenceComparison& comparison);

/// Throws an InputError unless it is a model with its weights.
void require_real_arithmetic(const Session& session);

/// For `Report::accuracy` too, from a run of its own.
std::vector<std::optional<Accuracy>> accuracy_of_first_run(const Session& model);

}  // namespace tilesim
