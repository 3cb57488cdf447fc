#pragma once

// The backward slice of one element: the steps and the bytes that its value comes from.

#include "sim/verify/trace/steps.h"

namespace tilesim::trace {

/// Positions in row-major order, rising.
using Elements = std::vector<int64_t>;

/// A step that contributes.
struct Link {
  size_t step;
  /// The first byte of each contributing element that it reads from external memory, rising.
  std::vector<Address> loaded;
  /// The step that loaded its parameter register.
  std::optional<size_t> block_load;
};

struct Slice {
  /// The latest first. It is empty if nothing writes the element.
  std::vector<Link> links;
  /// For each of the program's inputs.
  std::vector<Elements> inputs;
};

/// The steps must be safe, and indexed transfers must have their offsets.
Slice slice_of(const Program& program, std::span<const Step> steps, const TensorDecl& output,
               int64_t element);

/// Those that start at any of the addresses, which are rising.
Elements elements_at(const TensorDecl& tensor, std::span<const Address> addresses);

/// "x[0, 992..999] and x[1, 0..991]". Beyond a few boxes, it counts the rest.
std::string elements_text(const TensorDecl& tensor, const Elements& elements);

}  // namespace tilesim::trace
