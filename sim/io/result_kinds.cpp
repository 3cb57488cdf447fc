#include "sim/io/result_kinds.h"

#include <filesystem>
#include <fstream>

namespace tilesim {

bool is_of_kind(const std::string& path, const ResultKind& kind) {
  std::error_code ignored;
  if (!kind.mark || !std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(kind.start, ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  std::erase_if(start, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return start.find(*kind.mark) != std::string::npos;
}

}  // namespace tilesim
