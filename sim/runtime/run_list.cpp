#include "sim/runtime/run_list.h"

#include "sim/io/csv.h"

namespace tilesim {

std::string run_list(const Session& session) {
  const std::vector<const TensorDecl*> inputs = session.program().tensors_with(TensorRole::input);
  std::vector<std::vector<std::string>> lines = {{"output_row"}};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<GivenInput>& given = session.given()[i];
    if (!given || given->files.empty()) continue;
    lines[0].push_back(inputs[i]->name);
    for (size_t row = 0; row < given->files.size(); ++row) {
      if (lines.size() == row + 1) lines.push_back({std::to_string(row)});
      lines[row + 1].push_back(given->files[row]);
    }
  }
  return lines.size() == 1 ? "" : join(lines, "\n", csv_line) + '\n';
}

void add_run_list(OutputFiles& files, const std::string& folder, const std::string& list) {
  const std::string path = folder + "/runs.csv";
  if (!list.empty()) return files.add(path, bytes_of(list), result::kRunList);
  if (is_of_kind(path, result::kRunList)) files.retire(path, result::kRunList);
}

}  // namespace tilesim
