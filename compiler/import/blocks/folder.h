#pragma once

#include <map>

#include "compiler/graph/graph.h"

namespace tilesim {

/// Works out the tensors that decide a shape or a branch, in a graph that an importer is still
/// adding to.
class Folder {
 public:
  explicit Folder(Graph& graph) : graph_(graph) {}

  /// What stands between a tensor and the constants: nodes in their order, and inputs of the model.
  struct Origin {
    std::vector<size_t> nodes;
    std::vector<TensorId> inputs;
  };
  Origin origin_of(TensorId id);

  /// The tensor's value, if it follows from constants alone.
  std::optional<ByteView> try_fold(TensorId id);
  /// So many of the graph's nodes it knows. The importer must leave those as they are.
  [[nodiscard]] size_t listed() const { return listed_; }

 private:
  Graph& graph_;
  std::map<TensorId, size_t> producers_;
  size_t listed_ = 0;
};

/// Ends the import of an operator whose subgraph has a node with a `problem`.
struct FailedInside : std::exception {};

/// Counts the subgraphs that an import inlines, so that an endless loop or recursion is refused.
class InliningGuard {
 public:
  /// Calls `inline_one`, unless it throws an InputError.
  template <class Action>
  auto operator()(Action inline_one) {
    check_limits();
    const struct Level {
      int& depth;
      ~Level() { --depth; }
    } level{++depth_};
    return inline_one();
  }

 private:
  void check_limits();

  int depth_ = 0;
  int64_t calls_ = 0;
};

}  // namespace tilesim
