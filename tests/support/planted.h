#pragma once

// Results with a mistake in them, each worked out by a plain loop.

#include "sim/diagnose/diagnosis.h"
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

/// The run of a model in which its outputs were these.
Observation observed(const Model& model, const std::vector<Array>& outputs);

/// Abs on every code, in rows of 19.
Model abs_model(const Codes& input, const Codes& output, Format format = Format::onnx);

}  // namespace tilesim::test
