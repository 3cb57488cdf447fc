#include "isa/timing/reduction_cost.h"

#include "isa/timing/vector_cost.h"

namespace tilesim {
namespace {

/// The n lanes of each result have to become one.
Cycles join_cycles(const Tile& windows, int64_t results, const Settings::Vector& unit) {
  const int64_t lanes =
      std::clamp<int64_t>(unit.lanes / size_of(windows.type), 1, windows.shape.back());
  return Cycles(unit.reduce_tree ? std::bit_width<uint64_t>(lanes - 1) : lanes - 1) * results;
}

}  // namespace

int64_t LineBuffers::take_in(const Tile& tile) {
  const int64_t held = std::ssize(lines_);
  Runs runs(tile);
  for (bool more = true; more; more = runs.next()) {
    const int64_t end = ceil_div(runs.address().value + runs.length(), alignment_);
    for (int64_t line = runs.address().value / alignment_; line < end; ++line) lines_.insert(line);
  }
  return (std::ssize(lines_) - held) * alignment_;
}

Cycles LineBuffers::stream(Cycles intake, Cycles results) {
  const Cycles cycles = std::max(intake - lead_, results);
  lead_ += cycles - intake;
  return cycles;
}

void LineBuffers::drop(int64_t first, int64_t end) {
  lines_.erase(lines_.lower_bound(first), lines_.lower_bound(end));
}

void LineBuffers::clear() {
  lines_.clear();
  lead_ = {};
}

Cost reduction_cost(const Instruction& instruction, const Footprint& tiles,
                    const Settings& settings, LineBuffers* buffers) {
  const Settings::Vector& unit = settings.vector;
  const Tile& windows = tiles.reads.front();
  // The lanes lie along the window's row if its elements are adjacent, else along the results.
  const bool along_window =
      instruction.window[1] > 1 && instruction.window_strides[1] == size_of(windows.type);
  const Tile in_order = along_window ? windows : windows.permuted({0, 1, 3, 4, 2});
  const int64_t cycles = step_cycles(instruction, unit);
  const Cycles joins =
      along_window ? join_cycles(windows, tiles.write.elements(), unit) * cycles : Cycles(0);
  const Cost results =
      vector_cost(std::span(tiles.reads).subspan(1), &tiles.write, unit.simple_cycles, settings);

  if (buffers == nullptr) {
    Cost cost = vector_cost({&in_order, 1}, nullptr, cycles, settings);
    cost.work += joins + results.work;
    cost.overheads += results.overheads;
    cost.scratchpad_bytes += results.scratchpad_bytes;
    return cost;
  }
  // Each new line goes through the lanes once, and results leave while lines still come in.
  const int64_t bytes = buffers->take_in(in_order);
  const Cycles intake = Cycles(ceil_div(bytes, unit.lanes) * cycles) + joins;
  Cost cost = results;
  cost.work = buffers->stream(intake, results.work);
  cost.elements = windows.elements();
  cost.scratchpad_bytes += bytes;

  return cost;
}

}  // namespace tilesim
