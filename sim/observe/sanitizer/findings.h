#pragma once

#include <map>

#include "models/interfaces/events.h"
#include "sim/observe/sanitizer/regions.h"

namespace tilesim {

/// One execution of an instruction, as far as a finding tells of it.
struct Actor {
  int64_t number = -1;  // none
  int64_t word = -1;
  /// For a transfer, what it moves in external memory.
  const Region* moved = nullptr;
  UnitId unit;
};

inline Actor actor_of(const DynamicInstruction& inst, const Region* moved = nullptr) {
  return {inst.number, inst.word, moved, inst.unit_id()};
}

/// Bytes, and the declaration that they belong to if there is one.
struct Site {
  Space space = Space::scratchpad;
  AddressRange range;
  const Region* region = nullptr;
  /// In an Ethos-U's stream, the range counts from the start of this one of its regions.
  std::optional<int> npu_region;

  /// "bytes 0x0 to 0xf of the scratchpad, in buffer 'tile'"
  [[nodiscard]] std::string text() const;
};

struct Finding {
  enum class Kind : uint8_t {
    race,
    unwritten_read,
    padding,
    stray_access,
    overflow,
    stray_parameters,
    unwritten_output,
    overlap,
    outside_region
  };

  /// An instruction, with what it did to the bytes.
  struct Party {
    std::string_view did;
    Actor actor;
  };

  Kind kind;
  Site site;
  Party party;
  Party other;
  std::string detail;
};

/// Keeps a bounded number of findings. Those of one kind by the same instructions in the same
/// declaration count as one.
class Findings {
 public:
  explicit Findings(const Program& program) : program_(program) {}

  /// If the same executions already have the finding, it grows to take in these bytes.
  void add(Finding finding);
  /// The bytes turn out to be written too late, which is a race.
  void withdraw_unwritten_read(const Actor& reader);

  [[nodiscard]] bool empty() const { return kept_.empty(); }
  /// The earliest findings in full, and a count of the rest.
  [[nodiscard]] std::string text() const;
  /// Those of them that an instruction has, in a line each.
  [[nodiscard]] std::vector<Remark> remarks() const;

 private:
  struct Kept {
    Finding finding;
    int64_t order;
    std::pair<size_t, int64_t> latest;  // the core and the number
    int64_t times = 1;
  };

  [[nodiscard]] std::vector<const Kept*> earliest() const;
  [[nodiscard]] std::string text(const Kept& kept) const;

  const Program& program_;
  std::map<std::tuple<Finding::Kind, int64_t, int64_t, const Region*>, Kept> kept_;
  int64_t added_ = 0;
  bool dropped_ = false;
};

}  // namespace tilesim
