#pragma once

#include <set>

#include "sim/observe/debug/accesses.h"
#include "sim/observe/sanitizer/shadow.h"

namespace tilesim {

/// Finds declarations that overlap while both are in use: one is read, and gives bytes that were
/// written as part of the other. It leaves out those that share room by naming their operators,
/// unless an instruction names them.
class Overlaps {
 public:
  Overlaps(const Program& program, const Settings& machine, Findings& findings);
  Overlaps(const Overlaps&) = delete;
  Overlaps& operator=(const Overlaps&) = delete;

  void on_start(const DynamicInstruction& inst, const Accesses& accesses);
  /// The host reads the outputs.
  void check_outputs();

 private:
  using Holders = std::vector<const Region*>;

  /// For each byte of a declaration, 1 if it has ever been written as part of it.
  Bytes& written(const Region& region, const Actor& actor) {
    return written_[{&region, region.space == Space::memory ? 0 : actor.unit.core}];
  }
  /// The declarations that a tile lies in.
  [[nodiscard]] Holders around(const Tile& tile, size_t core = 0) const;
  /// Those of them that the instruction names for it.
  [[nodiscard]] Holders named(const DynamicInstruction& inst, const Tile& tile, bool writes) const;
  [[nodiscard]] bool are_aliases(const Region& a, const Region& b) const;
  void read(const Actor& reader, const TableEntries& bytes, const Region& region);
  /// If there are several holders, it may be any of them.
  void write(const Actor& writer, const Tile& tile, const Holders& holders);

  const Program& program_;
  Findings& findings_;
  std::vector<Region> regions_;
  std::set<std::pair<std::string_view, std::string_view>> aliases_;
  std::map<std::pair<const Region*, size_t>, Bytes> written_;
  Shadows shadows_;
};

}  // namespace tilesim
