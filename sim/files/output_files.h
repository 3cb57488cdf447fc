#pragma once

#include <set>
#include <string>
#include <vector>

#include "isa/base/bytes.h"

namespace tilesim {

/// The files that one command writes. Each goes to a temporary name, and they all take their real
/// names at `commit`. Without a commit nothing stays behind, and older files stay whole.
class OutputFiles {
 public:
  /// No output may replace one of `inputs`.
  explicit OutputFiles(std::vector<std::string> inputs) : inputs_(std::move(inputs)) {}
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  /// Creates folders as needed. Throws an InputError with the path and the reason.
  void add(const std::string& path, ByteView bytes);
  void commit();

 private:
  struct Staged {
    std::string temporary;
    std::string path;
  };

  void create_folder(const std::string& folder);

  std::vector<std::string> inputs_;
  std::vector<Staged> staged_;
  std::set<std::string> paths_;
  std::vector<std::string> created_folders_;
};

}  // namespace tilesim
