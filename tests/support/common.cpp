#include "tests/support/common.h"

#include <filesystem>
#include <fstream>

#include "isa/assembly/assembler.h"
#include "isa/base/file.h"
#include "isa/config/setting_table.h"
#include "isa/config/settings_file.h"
#include "sim/runtime/options.h"
#include "sim/runtime/random_inputs.h"

namespace tilesim::test {

Settings machine(const Changes& changes) { return MachineChoice{{}, changes}.applied_to(); }

Changes preset(std::string_view name) {
  Settings settings = default_settings();
  apply_config(settings, std::string(name));
  Changes changes;
  for (const Setting& setting : setting_table()) {
    changes.push_back(fmt::format("{}={}", setting.key, setting.get(settings)));
  }
  return changes;
}

bool has_bounds(const Changes& changes) { return !machine(changes).numerics.accumulator_bits; }

Array array_of(DataType type, const Dims& shape, const Ints& values) {
  Array array{type, shape, Bytes(values.size() * size_of(type))};
  encode_integers(type, values, array.data);
  return array;
}

Ints values_of(const Array& array) { return decode_integers(array.element, array.data); }

RunResult run_program(const Program& program, const std::vector<Array>& inputs,
                      const RunRequest& request) {
  const std::vector<const TensorDecl*> declared = program.tensors_with(TensorRole::input);
  Batch batch;
  for (size_t i = 0; i < declared.size(); ++i) {
    batch.add(declared[i]->type,
              i < inputs.size() ? inputs[i] : random_array(declared[i]->type, i));
  }
  return run_batch(program, program.settings, batch, request);
}

RunResult run_text(std::string_view text, const std::vector<Array>& inputs,
                   const Changes& changes) {
  return run_program(assemble(text, {"kernel.s", machine(changes)}), inputs);
}

std::string source_path(std::string_view relative) {
  return fmt::format("{}/{}", TILESIM_SOURCE_DIR, relative);
}

std::string read_text(const std::string& path) { return std::string(as_text(read_file(path))); }

Ints Random::codes(DataType type, int64_t count) {
  Ints values(count);
  for (int64_t& value : values) value = code(type);
  return values;
}

TemporaryFolder::TemporaryFolder() : root_(::testing::TempDir() + "tilesim test é-XXXXXX") {
  if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot make " + root_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

std::string TemporaryFolder::path(std::string_view name) const {
  return fmt::format("{}/{}", root_, name);
}

std::string TemporaryFolder::write(std::string_view name, std::string_view contents) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  std::ofstream(path(name), std::ios::binary) << contents;
  return path(name);
}

std::vector<std::string> TemporaryFolder::contents() const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root_)) {
    names.push_back(entry.path().lexically_relative(root_));
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace tilesim::test
