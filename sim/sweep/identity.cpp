#include "sim/sweep/identity.h"

#include "isa/program/program_file.h"
#include "isa/settings/setting_table.h"

namespace tilesim {
namespace {

/// 64-bit FNV-1a. Each part's length goes in too, so that parts cannot run together.
class Hash {
 public:
  void add(ByteView bytes) {
    for (const uint8_t byte : bytes) mix(byte);
    mix(bytes.size());
  }
  void add(std::string_view text) { add(bytes_of(text)); }

  [[nodiscard]] uint64_t value() const { return value_; }

 private:
  void mix(uint64_t part) { value_ = (value_ ^ part) * 0x100000001b3; }

  uint64_t value_ = 0xcbf29ce484222325;
};

void add_subject(Hash& hash, const Subject& subject) {
  hash.add(subject.name);
  // The program stands for the model, the compiler's options and the compiler itself.
  hash.add(save_program(subject.workload.program));
  const CompileOptions& compiling = subject.compiling;
  hash.add(
      fmt::format("{} {} {}", compiling.fuse, compiling.compact, subject.running.max_cycles.count));
  for (const Setting& setting : setting_table()) hash.add(setting.get(subject.base));
  for (int64_t run = 0; run < subject.inputs.batch.runs(); ++run) {
    for (const ByteView input : subject.inputs.batch.inputs_of(run)) hash.add(input);
  }
  hash.add(bytes_of(subject.labels));
}

}  // namespace

std::string identity_of(std::span<const Subject> subjects, const Grid& grid,
                        std::string_view version) {
  Hash hash;
  hash.add(version);
  for (const Subject& subject : subjects) add_subject(hash, subject);
  for (size_t point = 0; point < grid.size(); ++point) hash.add(join(grid.changes(point)));
  return fmt::format("{:016x}", hash.value());
}

}  // namespace tilesim
