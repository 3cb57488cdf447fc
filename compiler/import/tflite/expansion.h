#pragma once

#include "compiler/graph/op_view.h"
#include "compiler/import/blocks/folder.h"
#include "compiler/import/blocks/term.h"
#include "compiler/import/tflite/options.h"

namespace tilesim::tflite {

/// What the expansions of one model share.
struct Surroundings {
  Graph& graph;
  Folder folder{graph};
  /// Inlines a subgraph with these arguments, and gives its results. `label` goes in front of its
  /// names.
  std::function<std::vector<TensorId>(const Node& caller, int64_t subgraph,
                                      const std::vector<TensorId>& arguments,
                                      const std::string& label)>
      call;

  /// A variable is known by the constant that holds its initial value.
  std::set<TensorId> variables;
  std::map<TensorId, std::string> handles;
  std::map<std::string, TensorId> resources;
  /// What each variable has been assigned in this run, if anything.
  std::map<TensorId, TensorId> assigned;
  /// Whether an assignment gives a variable its initial value.
  bool initializes = false;
};

/// One TFLite operator, as the function that expands it into nodes sees it. What the function
/// cannot accept it throws as an InputError.
class Expansion : public NodeBuilder {
 public:
  /// Without `stored`, all its options are zero.
  Expansion(Surroundings& around, const Node& source, const tfl::Operator* stored)
      : NodeBuilder(around.graph, source),
        around(around),
        source(source),
        op(around.graph, source),
        stored_(stored),
        first_node_(around.graph.nodes.size()) {}

  [[nodiscard]] TensorId input(size_t i) const;
  [[nodiscard]] std::optional<TensorId> optional_input(size_t i) const {
    return op.has_input(i) ? source.inputs[i] : std::nullopt;
  }
  [[nodiscard]] std::vector<TensorId> inputs_from(size_t first) const;
  /// The value of a tensor that decides a branch.
  bool condition(TensorId id);

  template <class Options, class Member>
  [[nodiscard]] Member option(Member (Options::*member)() const) const {
    return option_of(stored_, member);
  }
  [[nodiscard]] const tfl::Operator* stored() const { return stored_; }

  /// The same codes with another quantization, or with none.
  TensorId relabelled(TensorId id, const Quantization& quantization);
  /// With the real values of weights that may be codes.
  TensorId as_floats(TensorId id);

  /// The present value of a variable, or any other tensor as it is.
  TensorId read(TensorId id);
  /// It does nothing for a tensor that is no variable.
  void assign(TensorId id, TensorId value);

  /// They come last, in the order of the operator's outputs.
  void set_results(const std::vector<TensorId>& results);
  void set_result(TensorId id) { set_results({id}); }

  Surroundings& around;
  const Node& source;
  const OpView op;

 private:
  [[nodiscard]] bool may_rename(TensorId id, TensorId declared);
  void rename(TensorId id, TensorId declared);

  const tfl::Operator* stored_;
  size_t first_node_;
};

using Expand = void(Expansion&);

// control_flow.cpp
Expand branch, loop, call_once, variable_handle, read_resource, assign_resource;
// expansions.cpp
Expand shape_of, rank_of, fill_with, zeros_like, range_of, broadcast_arguments, densify, add_all,
    reduce_product, reduce_truth, cumulative_sum, one_hot_of, top_k_of, embedding_lookup,
    update_slice, on_bare_codes, truncated_root;
// hybrid.cpp
Expand hybrid_convolution, hybrid_fully_connected, hybrid_matmul;
// recurrent.cpp
Expand sequence_lstm, single_lstm, sequence_rnn, single_rnn, svdf;

}  // namespace tilesim::tflite
