#pragma once

#include <map>

#include "isa/base/shared_bytes.h"
#include "isa/types/tensor.h"

namespace tilesim::workload {

/// The tensors of a folder's model.safetensors, or of the shards that its index lists. They stay in
/// their files, which are mapped.
class Safetensors {
 public:
  struct Entry {
    DataType element;
    SharedBytes bytes;
  };

  Safetensors() = default;
  /// It is empty if the folder has neither. Throws an InputError for a damaged file.
  explicit Safetensors(const std::string& folder);

  /// Adds the tensors of one file.
  void read(const SharedBytes& file);

  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }

  /// Throws an InputError unless it is there, as floats of this shape. A checkpoint of a base model
  /// lacks the first part of each name, and old ones have gamma and beta for a norm's parameters.
  [[nodiscard]] Entry find(const std::string& name, const Dims& shape) const;

 private:
  struct Stored {
    std::string type;
    std::vector<int64_t> shape;
    SharedBytes bytes;
  };

  std::vector<std::string> files_;
  std::map<std::string, Stored> tensors_;
};

}  // namespace tilesim::workload
