#pragma once

#include <map>
#include <string>
#include <vector>

#include "isa/base/bytes.h"

namespace tilesim {

/// One of the two is empty.
struct LabelFile {
  std::vector<int64_t> in_order;
  /// By the file's name without its folder and extension, so that "cat.jpg" stands for
  /// "in/cat.npy".
  std::map<std::string, int64_t> by_stem;
};

/// An array of whole numbers, or a table as text: one of such numbers, or of files and classes. Two
/// columns of numbers are the latter only if the inputs `are_files`.
LabelFile parse_labels(ByteView file, bool are_files);

}  // namespace tilesim
