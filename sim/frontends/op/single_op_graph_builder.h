#pragma once

#include "sim/frontends/op/tensors.h"
#include "sim/verify/reference/reference.h"

namespace tilesim {

/// The small graph of one operator while it is built from flags, and the values of its inputs.
class SingleOpGraphBuilder {
 public:
  /// The first of `given` is x.
  SingleOpGraphBuilder(const OpFlags& flags, std::vector<GivenTensor> given);

  /// Adds one of the given tensors, which is constant if `weights` says so.
  TensorId add_given(size_t index, bool weights = false);
  TensorId add_constant(const std::string& name, const TensorType& type, ByteView data);
  TensorId add_integers(const std::string& name, std::span<const int64_t> integers);
  TensorId add_node(OpKind kind, const std::vector<TensorId>& inputs, const TensorType& result,
                    const Attributes& attributes = {}, const std::string& name = "y");

  [[nodiscard]] TensorType type(TensorId id) const { return graph.tensors[id].type; }
  [[nodiscard]] TensorType x() const { return type(0); }
  [[nodiscard]] int64_t given_rank(size_t index = 0) const {
    return std::ssize(given[index].shape);
  }
  /// What the --y flags ask for. Without any of them, it is `usual` if there is one.
  [[nodiscard]] TensorType result(const Dims& shape, std::optional<TensorType> usual = {}) const;

  OpFlags flags;
  std::vector<GivenTensor> given;
  KeptAxes axes;
  Graph graph;
  TensorValues values;

 private:
  [[nodiscard]] TensorType encoded(const std::string& name, DataType element, const Dims& shape,
                                   int64_t rank) const;
};

}  // namespace tilesim
