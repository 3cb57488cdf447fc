#include "compiler/kernel/printer.h"

#include "compiler/partition/partition.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

std::string from_to(std::string_view noun, size_t first, size_t last) {
  return first == last ? fmt::format("{} {}", noun, first)
                       : fmt::format("{}s {} to {}", noun, first, last);
}

std::string placement_of(const Stage& stage, const Kernel& last) {
  const std::string cores = from_to("core", stage.tasks.front().core, stage.tasks.back().core);
  if (stage.kind == Stage::Kind::alone) return "on " + cores;
  const LoopRange range = stage.tasks[0].ranges.back().value();
  return fmt::format("{} on {}, {} of {} < {} in each of {}",
                     stage.kind == Stage::Kind::split ? "split" : "pipelined", cores, range.end,
                     loop_name(last, range.loop), last.nest.extents[range.loop],
                     counted(std::ssize(stage.tasks), "task"));
}

}  // namespace

std::string to_text(const Partition& partition, const KernelModule& module) {
  std::string text;
  for (size_t index = 0; const Stage& stage : partition.stages) {
    text += fmt::format("stage {}: {}, {}\n", index++,
                        from_to("operator", module.kernels[stage.first].origin.owner,
                                module.kernels[stage.end - 1].origin.owner),
                        placement_of(stage, partition.kernels[stage.end - 1]));
  }
  return text;
}

}  // namespace tilesim
