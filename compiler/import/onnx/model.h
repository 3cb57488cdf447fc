#pragma once

// An ONNX file as plain structures, so that only one file needs Protobuf's headers.

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/graph/input_shapes.h"
#include "isa/base/shared_bytes.h"

namespace tilesim::onnx {

/// A tensor that cannot be represented has a `problem`, which matters only if it is used.
struct StoredTensor {
  std::string name;
  Array array;
  std::string problem;
  /// An initializer's external data, which takes the place of the array's.
  SharedBytes mapped;
};

struct Body;

/// The first alternative stands for a kind that no supported operator takes.
using Attribute = std::variant<std::monostate, int64_t, float, std::string, std::vector<int64_t>,
                               std::vector<float>, std::vector<std::string>, StoredTensor,
                               std::shared_ptr<const Body>>;

struct SourceNode {
  /// With its domain in front, unless that is the default one.
  std::string op;
  std::string name;
  std::vector<std::string> inputs;  // an optional one may have an empty name
  std::vector<std::string> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;
  /// What we do not understand of it, whatever its operator.
  std::string problem;
};

/// A graph within a node, whose nodes may also read the tensors around it.
struct Body {
  std::vector<StoredTensor> constants;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<SourceNode> nodes;
};

/// A call of one of the model's own functions has this attribute alone. The body has the call's
/// attributes in place, and only the inputs that the call gives.
inline constexpr std::string_view kFunctionBody;

struct Model {
  int64_t opset = 0;
  std::vector<StoredTensor> constants;
  /// Without those that have a constant as their default.
  std::vector<Declared> inputs;
  /// Those that have one.
  std::vector<Declared> optional_inputs;
  std::vector<Declared> outputs;
  std::vector<Declared> internal;
  std::vector<SourceNode> nodes;
  /// The files of external data that were read.
  std::vector<std::string> included;

  /// Makes an optional input the last of `inputs`, and drops its constant. Throws an InputError for
  /// a constant that is no input.
  void override_constant(const std::string& name);
};

bool is_onnx_file(ByteView bytes);

/// External data must lie in the folder of `path`, or below. Throws an InputError for a damaged
/// file.
Model read_model(ByteView file, const std::string& path);

/// A file that holds one TensorProto, as in ONNX's test data.
StoredTensor read_tensor(ByteView file, const std::string& path);

/// From a number of ONNX's TensorProto.DataType. Throws an InputError for one that we do not have.
DataType element_type(int64_t code);

}  // namespace tilesim::onnx
