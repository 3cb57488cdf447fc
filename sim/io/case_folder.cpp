#include "sim/io/case_folder.h"

#include "isa/base/text.h"
#include "sim/io/collections.h"

namespace tilesim {

namespace fs = std::filesystem;

std::optional<std::string> onnx_test_model(const fs::path& folder) {
  std::error_code error;
  if (!fs::exists(folder / "output_0.pb", error)) return std::nullopt;
  std::vector<std::string> models;
  for (const fs::path& path : fs::directory_iterator(folder / "..", error)) {
    if (path.extension() == ".onnx") models.push_back(path);
  }
  return models.size() == 1 ? std::optional(models[0]) : std::nullopt;
}

bool has_case_file(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(folder / kCaseFile, ignored));
}

bool is_case(const std::string& folder) { return has_case_file(folder) || onnx_test_model(folder); }

bool looks_like_a_case(const std::string& folder) {
  if (std::error_code ignored; !fs::is_directory(folder, ignored) || is_case(folder)) return false;
  const auto has = [&](const std::function<bool(const std::string&)>& wanted) {
    return !entries_of(folder, [&](const std::string& name) {
              return wanted(lower_case(name));
            }).empty();
  };
  return has([](const std::string& name) { return name == kCaseFile; }) ||
         (has([](const std::string& name) {
            return name == "input_0.npy" || name == "input_0.pb";
          }) &&
          has([](const std::string& name) {
            return name.starts_with("output") && names_an_array(name);
          }));
}

}  // namespace tilesim
