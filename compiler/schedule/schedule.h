#pragma once

// Which kernels of a module run together, how they are cut, and what stays on chip between them.

#include "compiler/schedule/estimate.h"
#include "compiler/schedule/fusion/fusion.h"

namespace tilesim {

/// Where a buffer is between its kernels.
struct Residence {
  enum class Home : uint8_t { memory, scratchpad, transient };

  Home home = Home::memory;
  /// In the scratchpad. One whose home is memory has it if it is preloaded.
  std::optional<Address> address;
};

/// One kernel, or several that are fused.
struct Group {
  size_t first = 0;
  size_t end = 0;
  /// Buffers in memory that are first loaded whole, and then stay for later kernels too.
  std::vector<BufferId> preloads;
  /// It holds all the slots.
  AddressRange workspace;
  std::optional<Fusion> fusion;
  /// On chip, with the next group's workspace, since loads into that begin early.
  int64_t peak_bytes = 0;

  /// What the choice was made from.
  int64_t free_bytes = 0;
  int64_t resident_bytes = 0;
  CostEstimate estimate;
};

struct Schedule {
  /// The module's, with the loops that suit their groups, and with views that are on chip where
  /// their buffers are.
  std::vector<Kernel> kernels;
  std::vector<KernelSchedule> tilings;  // by kernel
  std::vector<Group> groups;
  std::vector<Residence> buffers;
  int64_t scratchpad_bytes = 0;  // that it was made for

  [[nodiscard]] CostEstimate total() const {
    CostEstimate sum;
    for (const Group& group : groups) {
      sum.cycles += group.estimate.cycles;
      sum.traffic += group.estimate.traffic;
    }
    return sum;
  }
};

/// The schedule with the lowest estimate. Unless `fuse`, each kernel is a group of its own. If one
/// does not fit, its node is added to `failures`, and the schedule is of no further use.
Schedule schedule_kernels(const KernelModule& module, const Settings& settings, bool fuse,
                          Failures& failures);

/// Throws a std::logic_error unless the groups have each kernel once, the tiles cover each loop and
/// keep the order of each reduction, and every tile and stripe has a slot that holds it, apart from
/// those in use with it and within the workspace.
void verify(const Schedule& schedule, const KernelModule& module);

/// Each group's loops, stripes and slots, and what speaks for it. `unfused` is the same module's
/// schedule without fusion.
std::string to_text(const Schedule& schedule, const Schedule& unfused, const KernelModule& module);

}  // namespace tilesim
