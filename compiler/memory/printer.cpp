#include "compiler/kernel/printer.h"
#include "compiler/memory/allocation.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

/// The lines of one memory.
class Table {
 public:
  void add(AddressRange range, size_t first, size_t end, std::string_view what) {
    const std::string groups =
        first + 1 == end ? std::to_string(first) : fmt::format("{} to {}", first, end - 1);
    lines_ += fmt::format("  {:#010x} {:>10}  {:<12} {}\n", range.begin.value, range.size(), groups,
                          what);
    end_ = std::max(end_, range.end);
  }

  [[nodiscard]] std::string text(Storage storage, Address begin) const {
    if (lines_.empty()) return "";
    return fmt::format("{}: {}\n  {:<10} {:>10}  {:<12} buffer\n{}", name_of(storage),
                       counted(end_ - begin, "byte"), "address", "bytes", "live in", lines_);
  }

 private:
  std::string lines_;
  Address end_;
};

}  // namespace

std::string to_text(const Allocation& allocation, const Schedule& schedule,
                    const KernelModule& module) {
  std::map<Storage, Table> tables;
  size_t next = 0;
  const auto add_workspaces = [&](size_t end) {
    for (; next < end; ++next) {
      const AddressRange workspace = schedule.groups[next].workspace;
      if (workspace.size() > 0)
        tables[Storage::scratchpad].add(workspace, next, next + 1, "workspace");
    }
  };
  for (const auto& [buffer, storage, range, first, end] : allocation.placements) {
    add_workspaces(first);
    tables[storage].add(range, first, end,
                        fmt::format("%{} '{}'", buffer, printable(module.buffers[buffer].name)));
  }
  add_workspaces(schedule.groups.size());
  return tables[Storage::scratchpad].text(Storage::scratchpad, Address(0)) +
         tables[Storage::memory].text(Storage::memory, allocation.arena.begin) +
         tables[Storage::constant].text(Storage::constant, Address(0));
}

}  // namespace tilesim
