#pragma once

#include "sim/sweep/quality.h"

namespace tilesim {

/// A class for each prediction of `runs` runs. The file is an array of integers, or text with a
/// line for each: "CLASS", or "FILE CLASS" for one of `files`, which are those of an input folder.
std::vector<int64_t> labels_in(const std::string& path, ByteView file, Scores scores, int64_t runs,
                               std::span<const std::string> files);

}  // namespace tilesim
