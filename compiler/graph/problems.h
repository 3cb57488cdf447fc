#pragma once

#include <string>
#include <vector>

#include "compiler/graph/graph.h"

namespace tilesim {

inline constexpr const char* kUnknownOperator = "this operator is not supported";

/// Gathers the nodes that cannot be compiled, so that the user learns of them all at once.
class Problems {
 public:
  void add(const Node& node, const std::string& reason);

  /// Throws an InputError with a line for each operator and reason, if there is any. It ends
  /// with the graph's advice.
  void report(const Graph* advising = nullptr) const;

 private:
  struct Group {
    std::string op;
    std::string reason;
    std::vector<std::string> nodes;
  };

  std::vector<Group> groups_;
  std::vector<size_t> positions_;
};

}  // namespace tilesim
