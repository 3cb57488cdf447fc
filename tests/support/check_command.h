#pragma once

#include <filesystem>

#include "sim/io/npy.h"
#include "tests/support/command.h"

namespace tilesim::test {

/// With the example network as the case "shapes", and the tutorial's abs.s and abs.onnx.
class CheckCommand : public Command {
 protected:
  CheckCommand() {
    std::filesystem::copy(source_path("examples/shapes"), work_.path("shapes"));
    std::filesystem::copy(source_path("examples/tutorial"), work_.path(""));
  }

  /// Writes a copy of a file in which the first `from` has become `to`.
  void edit(std::string_view source, std::string_view target, std::string_view from,
            std::string_view to) {
    std::string text = file(source);
    work_.write(target, text.replace(text.find(from), from.size(), to));
  }

  void flip_a_bit(std::string_view name) {
    std::string bytes = file(name);
    bytes.back() ^= 1;
    work_.write(name, bytes);
  }

  void save(std::string_view name, const Array& array) {
    work_.write(name, as_text(format_npy(array)));
  }
  [[nodiscard]] Array array(std::string_view name) const { return parse_npy(bytes_of(file(name))); }
  [[nodiscard]] bool exists(std::string_view name) const {
    return std::filesystem::exists(work_.path(name));
  }
  void remove(std::string_view name) { std::filesystem::remove_all(work_.path(name)); }
};

}  // namespace tilesim::test
