#pragma once

// The ways in which an operator's data can be encoded, for tests that go through them all.

#include "tests/support/model.h"

namespace tilesim::test {

/// Scales have few significant bits, so double precision rescales exactly, ties included.
struct Coding {
  std::string name;
  Format format;
  DataType data;
  DataType weights;
  DataType result;
  bool has_scales = true;

  [[nodiscard]] TensorType data_type(const Dims& shape) const;
};

/// Plain integers come first.
std::vector<Coding> codings();

/// An input or a constant with random values; floats lie between -4 and 4.
TensorId add_random(Model& model, const TensorType& type, bool constant = false);

/// The float, or the integer less its zero point, at an index of an input or a constant.
double centred_at(const Model& model, TensorId id, const Dims& index);

/// What a tensor of this type stores for a number: the bits of a float, or so many steps rounded to
/// even, with the zero point and clamped.
int64_t stored_as(const TensorType& type, double number);

}  // namespace tilesim::test
