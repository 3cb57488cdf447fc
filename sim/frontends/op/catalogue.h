#pragma once

// The operators of `tilesim op`.

#include "sim/frontends/op/single_op_graph_builder.h"

namespace tilesim {

struct CatalogueEntry {
  std::string_view name;
  /// In the graph.
  OpKind kind;
  SingleOpGraphBuilder (*build)(const OpFlags&, OpKind kind);
  /// Those that it takes beside the flags of x and y. "w" stands for all of that tensor's.
  std::string_view flags;
  std::string_view formula;
  std::string_view details;
  std::string_view example;

  [[nodiscard]] bool takes(std::string_view flag) const;
};

std::span<const CatalogueEntry> op_catalogue();

/// These throw an InputError that names what is wrong.
const CatalogueEntry& op_named(std::string_view name);
SingleOpGraphBuilder build_op(const CatalogueEntry& entry, const OpFlags& flags);

}  // namespace tilesim
