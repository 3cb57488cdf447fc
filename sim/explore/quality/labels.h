#pragma once

#include "sim/explore/quality/quality.h"

namespace tilesim {

/// A class for each prediction of `runs` runs. A label file may name `files`, which are those of an
/// input folder.
std::vector<int64_t> labels_in(const std::string& path, ByteView file, Scores scores, int64_t runs,
                               std::span<const std::string> files);

}  // namespace tilesim
