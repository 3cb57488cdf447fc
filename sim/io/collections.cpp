#include "sim/io/collections.h"

#include <filesystem>
#include <fstream>

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "sim/io/zip.h"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

/// A pipe cannot be read twice, and a raw file may start with anything.
bool is_npz(const fs::path& path) {
  std::error_code ignored;
  const std::string extension = extension_of(path);
  if (!fs::is_regular_file(path, ignored) || (extension != ".npz" && extension != ".npy")) {
    return false;
  }
  std::ifstream file(path);
  return file.get() == 'P' && file.get() == 'K';
}

std::vector<Member> npz_members(const std::string& path) {
  std::vector<Member> members;
  for (const std::string& file : with_context(path, [&] { return zip_members(path); })) {
    if (!file.ends_with(".npy")) continue;
    const std::string name = file.substr(0, file.rfind('.'));
    const auto open = [=] {
      StoredArray stored =
          open_zipped_array(fmt::format("{}, array '{}'", path, printable(name)), path, file);
      stored.path = path;
      return stored;
    };
    members.push_back({is_numbered(name, "arr") ? "" : name, open});  // as savez names by position
  }
  if (members.empty()) throw InputError("{}: this archive has no .npy file", path);
  return members;
}

std::vector<Member> test_data_members(const std::string& folder) {
  std::vector<Member> members;
  for (const std::string& path : numbered_files(folder, "input", ".pb")) {
    members.push_back({"", [=] { return open_array_file(path); }});
  }
  const std::vector<std::string> sets = numbered_files(folder, "test_data_set", "");
  if (!members.empty() || sets.empty()) return members;
  for (const fs::path first : numbered_files(sets[0], "input", ".pb")) {
    std::vector<std::string> paths = sets;
    for (std::string& path : paths) path = path / first.filename();
    members.push_back({"", [=] { return stack_files(folder, paths); }});
  }
  return members;
}

StoredArray open_folder(const std::string& folder) {
  const std::vector<std::string> paths = entries_of(folder, names_an_array);
  if (paths.empty()) {
    throw InputError("{}: this folder has no .npy file, nor any .pb, .bin or .raw", folder);
  }
  for (const std::string& path : paths) {
    if (extension_of(path) == extension_of(paths[0])) continue;
    throw InputError("{}: it has both {} and {}; accepted: array files of one kind", folder,
                     printable(paths[0]), printable(path));
  }
  return stack_files(folder, paths);
}

}  // namespace

bool names_an_array(const std::string& path) {
  constexpr std::array kExtensions = {".npy", ".npz", ".pb", ".bin", ".raw"};
  return std::ranges::count(kExtensions, extension_of(path)) > 0;
}

std::vector<std::string> entries_of(const std::string& folder,
                                    const std::function<bool(const std::string&)>& wanted) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const fs::path& path : fs::directory_iterator(folder, error)) {
    const std::string name = path.filename();
    if (!name.starts_with('.') && wanted(name)) paths.push_back(path);
  }
  if (error) throw InputError("{}: cannot read it: {}", folder, error.message());
  std::ranges::sort(paths);
  return paths;
}

bool is_numbered(std::string_view name, const std::string& stem, std::string_view extension) {
  if (!name.ends_with(extension)) return false;
  name.remove_suffix(extension.size());
  return name.starts_with(stem + '_') && name.size() > stem.size() + 1 &&
         name.find_first_not_of("0123456789", stem.size() + 1) == std::string::npos;
}

std::vector<Member> members_of(const std::string& path) {
  if (is_npz(path)) return npz_members(path);
  if (std::error_code ignored; !fs::is_directory(path, ignored)) {
    return {{"", [=] { return open_array_file(path); }}};
  }
  if (std::vector<Member> members = test_data_members(path); !members.empty()) return members;
  return {{"", [=] { return open_folder(path); }}};
}

std::vector<std::string> numbered_files(const std::string& folder, const std::string& stem,
                                        std::string_view extension) {
  std::vector<std::string> paths = entries_of(
      folder, [&](const std::string& name) { return is_numbered(name, stem, extension); });
  for (size_t i = 0; i < paths.size(); ++i) {
    paths[i] = fs::path(folder) / fmt::format("{}_{}{}", stem, i, extension);
  }
  return paths;
}

}  // namespace tilesim
