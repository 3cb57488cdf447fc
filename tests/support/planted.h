#pragma once

// Results with a mistake in them, each worked out by a plain loop.

#include "sim/verify/diagnose/diagnosis.h"
#include "tests/support/small_models.h"

namespace tilesim::test {

struct Planted {
  /// As the table of known mistakes describes it.
  std::string mistake;
  Model model;
  std::vector<Array> outputs;
};

std::vector<Planted> planted_in_codes();
std::vector<Planted> planted_in_reductions();
std::vector<Planted> planted_in_images();
std::vector<Planted> planted_in_floats();

/// The output's elements come from their positions, and saturate.
Planted plant(std::string mistake, const Model& model,
              const std::function<double(size_t)>& element);

inline double even(double x) { return std::nearbyint(x); }
inline double clamp8(double x) { return std::clamp(x, -128.0, 127.0); }
inline double wrap8(double x) { return static_cast<int8_t>(static_cast<int64_t>(x)); }

/// The run of a model in which its outputs were these.
Observation observed(const Model& model, const std::vector<Array>& outputs);

/// Abs on every code, in rows of 19.
Model abs_model(const Codes& input, const Codes& output, Format format = Format::onnx);

}  // namespace tilesim::test
