#include "sim/cli/result_folders.h"

#include <filesystem>

#include "isa/base/file.h"
#include "sim/check/case.h"
#include "sim/files/collections.h"
#include "sim/files/npy.h"

namespace tilesim::cli {
namespace {

namespace fs = std::filesystem;

std::string index_in(const std::string& folder) { return folder + "/index.json"; }

/// None if the folder is yet to be made.
std::vector<std::string> files_in(const std::string& folder,
                                  const std::function<bool(const std::string&)>& wanted) {
  std::error_code ignored;
  return fs::is_directory(folder, ignored) ? entries_of(folder, wanted)
                                           : std::vector<std::string>();
}

}  // namespace

std::vector<std::string> claim_outputs(OutputFiles& files, const std::string& folder,
                                       size_t count) {
  if (is_case(folder)) {
    throw InputError("{}: this is a case, whose answers would be lost; `record` makes new ones",
                     folder);
  }
  const auto is_output = [](const std::string& name) {
    return is_numbered(name, "output", ".npy");
  };
  for (const std::string& path : files_in(folder, is_output)) files.retire(path, result::kArray);
  std::vector<std::string> paths;
  while (paths.size() < count)
    paths.push_back(fmt::format("{}/output_{}.npy", folder, paths.size()));
  return paths;
}

void claim_dump(OutputFiles& files, const std::string& folder) {
  const std::string index = index_in(folder);
  files.require_replaceable(index, result::kDumpIndex);
  std::set<std::string> listed;
  if (is_of_kind(index, result::kDumpIndex))
    listed = files_in_dump_index(as_text(read_file(index)));
  for (const std::string& path : files_in(folder, is_dump_file_name)) {
    const bool dumped = listed.contains(fs::path(path).filename());
    files.retire(path, result::known_as("a tensor that the folder's index.json lists", dumped));
  }
}

void add_dump(OutputFiles& files, const std::string& folder, const Program& program,
              std::span<const DumpedTensor> dump) {
  for (const DumpedTensor& tensor : dump) {
    files.add(folder + '/' + tensor.file_name(), format_npy(tensor.values), result::kArray);
  }
  files.add(index_in(folder), bytes_of(dump_index(program, dump)), result::kDumpIndex);
}

}  // namespace tilesim::cli
