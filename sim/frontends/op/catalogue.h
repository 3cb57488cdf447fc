#pragma once

// The operators of `tilesim op`.

#include "sim/frontends/op/sketch.h"

namespace tilesim {

struct OpKind {
  std::string_view name;
  /// In the graph.
  std::string_view op;
  Sketch (*build)(const OpFlags&, std::string_view op);
  /// Those that it takes beside the flags of x and y. "w" stands for all of that tensor's.
  std::string_view flags;
  std::string_view formula;
  std::string_view details;
  std::string_view example;

  [[nodiscard]] bool takes(std::string_view flag) const;
};

std::span<const OpKind> op_catalogue();

/// These throw an InputError that names what is wrong.
const OpKind& op_named(std::string_view name);
Sketch sketch_op(const OpKind& kind, const OpFlags& flags);

}  // namespace tilesim
