#pragma once

#include "sim/runtime/load.h"
#include "tests/support/common.h"
#include "tflite_generated.h"

namespace tilesim::test {

/// Writes a TFLite file of float tensors. No result has a stored shape.
class TfliteFile {
 public:
  /// Any table, as its fields' positions and their values.
  using Fields = std::map<int, int32_t>;

  /// A size of -1 is open, and stored as 1.
  int32_t input(const std::vector<int32_t>& sizes, const Fields& more = {});
  int32_t integers(const std::vector<int32_t>& values) {
    return integers(values, {static_cast<int32_t>(values.size())});
  }
  int32_t integers(const std::vector<int32_t>& values, const std::vector<int32_t>& shape);
  int32_t reals(const std::vector<float>& values, const std::vector<int32_t>& shape);

  struct Details {
    tfl::Options kind = tfl::Options::NONE;
    Fields fields;
    /// The first field of the options, if that is a list.
    std::vector<int32_t> list;
    tfl::Type type = tfl::Type::FLOAT32;
    int32_t version = 1;
    int outputs = 1;
  };
  /// Returns its first result. The last node's results are the outputs.
  int32_t node(tfl::Builtin code, const std::vector<int32_t>& inputs, const Details& details);
  int32_t node(tfl::Builtin code, const std::vector<int32_t>& inputs) {
    return node(code, inputs, Details());
  }
  /// Makes what has been added a subgraph with this signature, and starts another.
  void sign(const std::string& key);

  /// Ends the file.
  Bytes finish();

 private:
  int32_t tensor(tfl::Type type, const std::vector<int32_t>& shape, ByteView data = {});
  void add_fields(const Fields& fields);
  void end_subgraph();

  flatbuffers::FlatBufferBuilder out_;
  std::vector<flatbuffers::Offset<tfl::Buffer>> buffers_{tfl::CreateBuffer(out_)};
  std::vector<flatbuffers::Offset<tfl::Code>> codes_;
  std::vector<flatbuffers::Offset<tfl::Subgraph>> subgraphs_;
  std::vector<flatbuffers::Offset<tfl::Signature>> signatures_;
  std::vector<flatbuffers::Offset<tfl::Tensor>> tensors_;
  std::vector<flatbuffers::Offset<tfl::Operator>> operators_;
  std::vector<int32_t> inputs_;
  std::vector<int32_t> outputs_;
};

/// Imports a file of either format, as a command does that is given these arrays.
Graph imported(const Bytes& file, const std::vector<Array>& arrays = {},
               const ImportOptions& options = {});

}  // namespace tilesim::test
