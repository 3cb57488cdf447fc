#pragma once

#include "compiler/graph/graph.h"
#include "compiler/import/tflite/fields.h"

namespace tilesim::tflite {

/// Options that are left out are all zero.
template <class Options, class Member>
Member option_of(const tfl::Operator* op, Member (Options::*member)() const) {
  if (op == nullptr || op->options() == nullptr ||
      op->options_type() != tfl::OptionsTraits<Options>::enum_value) {
    return {};
  }
  return (static_cast<const Options*>(op->options())->*member)();
}

/// Sets the node's attributes and its activation, where they are not its operator's defaults.
/// Throws an InputError for a value that the graph cannot express.
void read_options(const tfl::Operator& op, tfl::Builtin code, Node& node);

/// A RESHAPE's `new_shape` or a SQUEEZE's `squeeze_dims`. Empty for any other operator.
std::vector<int64_t> list_option(const tfl::Operator* op);
/// Of a VAR_HANDLE.
std::string variable_name(const tfl::Operator* op);

/// Throws an InputError if the options have a field that we do not know, or if they contradict the
/// node's tensors. `file` holds the operator.
void check_options(const tfl::Operator& op, const Graph& graph, const Node& node, ByteView file);

/// Both throw an InputError for one that we do not have.
Activation activation_of(tfl::Activation activation);
DataType type_of(tfl::Type type);

}  // namespace tilesim::tflite
