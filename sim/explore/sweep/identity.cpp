#include "sim/explore/sweep/identity.h"

#include <fmt/ranges.h>
#include <xxhash.h>

#include "isa/config/settings_file.h"
#include "isa/program/offload.h"
#include "isa/program/program_file.h"

namespace tilesim {
namespace {

/// Each part's hash is the seed of the next, so that parts cannot run together.
struct Hash {
  uint64_t value = 0;

  void add(ByteView bytes) { value = XXH3_64bits_withSeed(bytes.data(), bytes.size(), value); }
  void add(std::string_view text) { add(bytes_of(text)); }
};

/// No program file can hold what Vela has compiled, so its calls are added one by one.
void add_program(Hash& hash, const Program& program) {
  if (!program.offload) return hash.add(save_program(program));
  Program declarations = program;
  declarations.offload = nullptr;
  hash.add(save_program(declarations));
  for (const Call& call : program.offload->calls) {
    hash.add(fmt::format("{} {}", fmt::join(call.inputs, ","), fmt::join(call.outputs, ",")));
    if (const auto* npu = std::get_if<NpuCall>(&call.work)) {
      hash.add(bytes_of(npu->stream.words));
      for (const auto& [range, port, read_only] : npu->regions) {
        hash.add(
            fmt::format("{} {} {}", range.begin.value, range.end.value, static_cast<int>(port)));
      }
    } else {
      hash.add(save_program(std::get<Program>(call.work)));
    }
  }
}

void add_target(Hash& hash, const SweepTarget& target) {
  hash.add(target.name);
  // The program stands for the model, the compiler's options and the compiler itself.
  add_program(hash, target.session.program());
  const CompileOptions& compiling = target.session.compile_options();
  hash.add(
      fmt::format("{} {} {}", compiling.fuse, compiling.compact, target.running.max_cycles.count));
  hash.add(to_toml(target.base));
  for (int64_t run = 0; run < target.session.batch().runs(); ++run) {
    for (const ByteView input : target.session.batch().inputs_of(run)) hash.add(input);
  }
  hash.add(bytes_of(target.quality.labels));
  if (!target.tuning) return;
  hash.add(target.tuning->source.bytes);  // it may have branches that its own values do not take
  if (target.tuning->model) hash.add(target.tuning->model->bytes);
}

}  // namespace

std::string identity_of(std::span<const SweepTarget> targets, const Grid& grid,
                        std::string_view version) {
  Hash hash;
  hash.add(version);
  for (const SweepTarget& target : targets) add_target(hash, target);
  for (size_t point = 0; point < grid.size(); ++point) hash.add(join(grid.changes(point)));
  // It starts with a letter, so that no spreadsheet takes it for a number.
  return fmt::format("{:016x}", hash.value | uint64_t{0xA} << 60);
}

}  // namespace tilesim
