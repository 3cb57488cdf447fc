#include "sim/frontends/cli/result_folders.h"

#include <filesystem>

#include "isa/base/file.h"
#include "sim/io/case_folder.h"
#include "sim/io/collections.h"
#include "sim/io/npy.h"
#include "sim/runtime/run_list.h"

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

bool holds_answers(const std::string& folder) {
  return is_case(folder) || looks_like_a_case(folder);
}

/// Empty if the folder has none.
std::string index_text(const std::string& folder) {
  const std::string path = index_in(folder);
  return is_of_kind(path, result::kDumpIndex) ? std::string(as_text(read_file(path))) : "";
}

bool has_dump_of_another(const std::string& folder, const Program& program) {
  const std::string index = index_text(folder);
  return !index.empty() && index != dump_index(program);
}

void retire_outputs(OutputFiles& files, const std::string& folder) {
  const auto is_output = [](const std::string& name) {
    return is_numbered(name, "output", ".npy");
  };
  for (const std::string& path : files_in(folder, is_output)) files.retire(path, result::kArray);
  add_run_list(files, folder, "");
}

void retire_dump(OutputFiles& files, const std::string& folder) {
  files.retire(index_in(folder), result::kDumpIndex);
  const std::set<std::string> listed = files_in_dump_index(index_text(folder));
  for (const std::string& path : files_in(folder, is_dump_file_name)) {
    const bool dumped = listed.contains(fs::path(path).filename());
    files.retire(path, result::known_as("a tensor that the folder's index.json lists", dumped));
  }
}

}  // namespace

std::vector<std::string> claim_outputs(OutputFiles& files, const std::string& folder,
                                       const Program& program) {
  if (holds_answers(folder)) {
    throw InputError(
        "{}: this is a case, or has inputs and outputs like one, and its answers would be lost; "
        "name another folder",
        folder);
  }
  retire_outputs(files, folder);
  if (has_dump_of_another(folder, program)) retire_dump(files, folder);
  std::vector<std::string> paths(program.tensors_with(TensorRole::output).size());
  for (size_t i = 0; i < paths.size(); ++i) paths[i] = fmt::format("{}/output_{}.npy", folder, i);
  return paths;
}

void claim_dump(OutputFiles& files, const std::string& folder, const Program& program) {
  retire_dump(files, folder);
  if (has_dump_of_another(folder, program) && !holds_answers(folder)) retire_outputs(files, folder);
}

void add_dump(OutputFiles& files, const std::string& folder, const Program& program,
              std::span<const DumpedTensor> dump) {
  for (const DumpedTensor& tensor : dump) {
    files.add(folder + '/' + tensor.file_name(), format_npy(tensor.values), result::kArray);
  }
  files.add(index_in(folder), bytes_of(dump_index(program)), result::kDumpIndex);
}

}  // namespace tilesim::cli
