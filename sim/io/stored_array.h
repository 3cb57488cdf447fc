#pragma once

// Arrays in files and folders. A large batch stays there, and is read a run at a time.

#include <functional>

#include "isa/types/tensor.h"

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

  /// The file's own type, where `array.element` only stands in for it.
  std::string_view stored_as;
  /// What an ONNX tensor calls itself.
  std::string name;
  /// A raw file has no type and no shape. Its bytes are the last axis.
  bool raw = false;

  [[nodiscard]] Array whole() const;
  /// As "float64[1, 8]".
  [[nodiscard]] std::string description() const;
};

/// The contents of a .npy file, which `path` names in messages.
StoredArray npy_array(const std::string& path, ByteView file);

/// A .npy file, an ONNX tensor in a .pb file, or a raw .bin or .raw file. All that can be wrong
/// with it is found now, unless it changes later.
StoredArray open_array_file(const std::string& path);

/// The same for the .npy file `member` of an archive, which `place` names in messages.
StoredArray open_zipped_array(const std::string& place, const std::string& archive,
                              const std::string& member);

/// Files of one type and shape as a batch, which goes by the name of their `folder`.
StoredArray stack_files(const std::string& folder, const std::vector<std::string>& paths);

/// Turns the elements from number `first` on into those of another type. It may throw.
using Recoding = std::function<Bytes(ByteView elements, int64_t first)>;

/// Recodes every element now, so that nothing fails later. A large array is not kept, but recoded
/// again as it is read.
void recode(StoredArray& stored, DataType element, const Recoding& recoding);

}  // namespace tilesim
