#pragma once

// Which of TFLite's operators are imported. Most are named by the definition of an operator, and
// the rest are expanded into such.

#include "compiler/ops/op_def.h"

namespace tilesim::tflite {

class Expansion;

struct ExpansionDef {
  /// It has no version if the definition of an operator has that name too.
  OpDef::TfliteName name;
  void (*expand)(Expansion&);
  /// For the manual: what its first input of data may be. None, if it leaves no node.
  Encodings encodings = 0;
  /// As in an `OpDef`.
  uint32_t shape_inputs = 0;
  /// Which nodes are expanded, if not all.
  bool (*applies)(const OpView&) = nullptr;
  /// For the manual too.
  bool takes_hybrid = false;
};

std::span<const ExpansionDef> expansion_table();

/// Both are null if there is none of that name.
const OpDef* find_builtin(std::string_view name);
const ExpansionDef* find_expansion(std::string_view name);

/// Empty for an operator that is not supported.
std::optional<int32_t> newest_version(std::string_view name);

/// Whether that input of a node must be known at import.
bool decides_shape(const Node& node, size_t input);
/// Whether any node needs that of the tensor.
bool decides_shape(const Graph& graph, TensorId id);

}  // namespace tilesim::tflite
