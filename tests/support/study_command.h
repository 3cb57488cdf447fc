#pragma once

#include <map>

#include "sim/verify/check/checks.h"
#include "tests/support/command.h"

namespace tilesim::test {

class StudyCommand : public Command {
 protected:
  using Record = std::map<std::string, std::string>;

  StudyCommand() {
    work_.write("m.tflite", read_text(source_path("examples/shapes/model.tflite")));
  }

  /// Of a CSV whose only commas within a field are in its status.
  static std::vector<Record> records(const std::string& csv) {
    const std::vector<std::string_view> lines = pieces(csv, '\n');
    const std::vector<std::string_view> names = pieces(lines[0], ',');
    std::vector<Record> all;
    for (size_t i = 1; i + 1 < lines.size(); ++i) {
      const std::vector<std::string_view> fields = pieces(lines[i], ',');
      Record& record = all.emplace_back();
      for (size_t j = 0; j < names.size(); ++j) record[std::string(names[j])] = fields.at(j);
    }
    return all;
  }
};

}  // namespace tilesim::test
