#pragma once

// Arrays in files and folders. A large batch stays there, and is read a run at a time.

#include <functional>

#include "isa/data/tensor.h"

namespace tilesim {

/// Fills `part` with an array's bytes from `offset` on. A part is made of whole steps of the first
/// axis.
using PartReader = std::function<void(int64_t offset, ByteSpan part)>;

struct StoredArray {
  std::string path;
  /// It has no data if there is a reader.
  Array array;
  PartReader reader;
  /// Of a folder: the files that were stacked, in order.
  std::vector<std::string> files;

  [[nodiscard]] Array whole() const;
};

/// A folder gives its .npy files as one batch, in the order of their names. All that can be wrong
/// with the files is found now, unless they change later.
StoredArray open_array(const std::string& path);

}  // namespace tilesim
