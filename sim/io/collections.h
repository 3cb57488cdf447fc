#pragma once

// What a path holds: one array, or one for each of a model's inputs.

#include "sim/io/stored_array.h"

namespace tilesim {

struct Member {
  /// Empty if only its place in the collection says what it is for.
  std::string name;
  std::function<StoredArray()> open;
};

/// An .npz file has its arrays, and one of ONNX's test_data_set_N folders its inputs. A folder of
/// such folders has a batch for each input. Any other folder is one batch of its array files, in
/// the order of their names.
std::vector<Member> members_of(const std::string& path);

/// Whether a name ends as those of array files do.
bool names_an_array(const std::string& path);

/// The paths of those that are `wanted`: sorted, and without the hidden ones.
std::vector<std::string> entries_of(const std::string& folder,
                                    const std::function<bool(const std::string& name)>& wanted);

/// Whether it is STEM_N.EXTENSION.
bool is_numbered(std::string_view name, const std::string& stem, std::string_view extension = "");

/// STEM_0.EXTENSION and so on, as many as the folder has, so that a gap shows as a file that cannot
/// be read.
std::vector<std::string> numbered_files(const std::string& folder, const std::string& stem,
                                        std::string_view extension);

}  // namespace tilesim
