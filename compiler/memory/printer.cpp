#include "compiler/kernel/printer.h"
#include "compiler/memory/allocation.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

/// The kernels from `first` up to, but not including, `end`.
struct LiveRange {
  size_t first;
  size_t end;
};

std::vector<LiveRange> live_ranges(const KernelModule& module) {
  std::vector<LiveRange> ranges;
  size_t kernels = 0;
  for (const auto [kind, index] : module.timeline) {
    if (kind == TimelineEntry::Kind::run) ++kernels;
    if (kind == TimelineEntry::Kind::release) ranges[index].end = kernels;
    if (kind != TimelineEntry::Kind::allocate) continue;
    const bool constant = module.buffers[index].storage == Storage::constant;
    ranges.push_back({constant ? 0 : kernels, module.kernels.size()});
  }
  return ranges;
}

/// The lines of one memory.
class Table {
 public:
  void add(AddressRange range, LiveRange live, std::string_view what) {
    const std::string kernels = live.first == live.end ? "none"
                                : live.first + 1 == live.end
                                    ? std::to_string(live.first)
                                    : fmt::format("{} to {}", live.first, live.end - 1);
    lines_ += fmt::format("  {:#010x} {:>10}  {:<12} {}\n", range.begin.value, range.size(),
                          kernels, what);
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

std::string to_text(const Allocation& allocation, const KernelModule& module) {
  const std::vector<LiveRange> live = live_ranges(module);
  std::map<Storage, Table> tables;
  for (const auto [kind, index] : module.timeline) {
    if (kind == TimelineEntry::Kind::allocate) {
      const VirtualBuffer& buffer = module.buffers[index];
      const Address address = allocation.buffers[index];
      tables[buffer.storage].add({address, address + buffer.bytes}, live[index],
                                 fmt::format("%{} '{}'", index, printable(buffer.name)));
    } else if (kind == TimelineEntry::Kind::run && allocation.workspaces[index].size() > 0) {
      tables[Storage::scratchpad].add(allocation.workspaces[index], {index, index + 1},
                                      "workspace");
    }
  }
  return tables[Storage::scratchpad].text(Storage::scratchpad, Address(0)) +
         tables[Storage::memory].text(Storage::memory, allocation.arena.begin) +
         tables[Storage::constant].text(Storage::constant, Address(0));
}

}  // namespace tilesim
