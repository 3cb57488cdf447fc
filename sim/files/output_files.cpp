#include "sim/files/output_files.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "isa/base/error.h"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

InputError cannot_write(const std::string& path, std::error_code error) {
  return InputError("{}: cannot write it: {}", path, error.message());
}

void write_file(const std::string& file_name, const char* mode, ByteView bytes,
                const std::string& shown_as) {
  std::FILE* file = std::fopen(file_name.c_str(), mode);
  bool written = file != nullptr && (bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(),
                                                                  file) == bytes.size());
  if (file != nullptr && std::fclose(file) != 0) written = false;
  if (!written) throw cannot_write(shown_as, {errno, std::generic_category()});
}

}  // namespace

OutputFiles::~OutputFiles() {
  for (const Staged& file : staged_) (void)std::remove(file.temporary.c_str());
  for (; !created_folders_.empty(); created_folders_.pop_back()) {
    rmdir(created_folders_.back().c_str());
  }
}

void OutputFiles::create_folder(const std::string& folder) {
  std::error_code error;
  if (folder.empty() || fs::is_directory(folder, error)) return;
  create_folder(fs::path(folder).parent_path());
  if (fs::create_directory(folder, error)) created_folders_.push_back(folder);
  if (error) throw InputError("{}: cannot make this folder: {}", folder, error.message());
}

void OutputFiles::add(const std::string& path, ByteView bytes) {
  std::error_code error;
  // A device or a pipe cannot be replaced, and a folder gives the right error.
  if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
    return write_file(path, "wb", bytes, path);
  }
  if (std::ranges::any_of(inputs_,
                          [&](const auto& input) { return fs::equivalent(input, path, error); })) {
    throw InputError("{}: this is also an input, and would be overwritten", path);
  }
  create_folder(fs::path(path).parent_path());
  const fs::path target = fs::weakly_canonical(path, error);  // so that a link stays one
  if (error) throw cannot_write(path, error);
  if (!paths_.insert(target).second) {
    throw InputError("{}: two outputs would both be written there", path);
  }
  const std::string name = fmt::format(".tilesim-{}-{}.tmp", getpid(), staged_.size());
  staged_.push_back({target.parent_path() / name, target});
  write_file(staged_.back().temporary, "wbx", bytes, path);
}

void OutputFiles::commit() {
  for (const auto& [temporary, path] : staged_) {
    std::error_code error;
    fs::rename(temporary, path, error);
    if (error) throw cannot_write(path, error);
  }
  staged_.clear();
  created_folders_.clear();
}

}  // namespace tilesim
