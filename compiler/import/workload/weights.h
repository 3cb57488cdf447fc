#pragma once

#include "compiler/import/workload/safetensors.h"
#include "compiler/import/workload/weight_format.h"

namespace tilesim::workload {

/// A checkpoint's tensors in the form that the machine is to read. One that is stored that way
/// stays in its file, and any other is converted once. Without files, all are absent.
class Weights {
 public:
  struct Matrix {
    SharedBytes elements;
    SharedBytes scales;
    SharedBytes zeros;
  };

  /// `shape` is that in the file. With `transposed` it has two axes, and the output channels last.
  struct Request {
    std::string name;
    Dims shape;
    bool transposed = false;
  };

  explicit Weights(Safetensors files = {}) : files_(std::move(files)) {}

  [[nodiscard]] std::vector<std::string> files() const { return files_.files(); }

  /// It has a row for each position on the first axis, or else for each output channel.
  const Matrix& get(const Request& request, const WeightFormat& format);

 private:
  [[nodiscard]] Matrix convert(const Request& request, const WeightFormat& format) const;

  Safetensors files_;
  std::map<std::pair<std::string, std::string_view>, Matrix> known_;
};

}  // namespace tilesim::workload
