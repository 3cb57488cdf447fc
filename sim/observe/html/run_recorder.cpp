#include "sim/observe/html/run_recorder.h"

#include "sim/observe/debug/instruction_names.h"

namespace tilesim {
namespace {

int64_t& part_for(const Slice& slice, RunRecorder::Usage& usage) {
  return slice.stall ? usage.stalled : usage.busy;
}

}  // namespace

void RunRecorder::on_fetch(const DynamicInstruction& inst) {
  Slicer::on_fetch(inst);
  Executions& executions = recording_.by_key[listing_key(inst)];
  executions = {inst.word, inst.operation,   inst.owner, executions.count + 1,
                inst.unit, executions.cycles};
}

void RunRecorder::on_end(const DynamicInstruction& inst) {
  Slicer::on_end(inst);
  occupancy_.add(inst);
}

void RunRecorder::on_retire(const DynamicInstruction& inst) {
  Slicer::on_retire(inst);
  const PerUnit<Usage>& shares = shares_[inst.number];
  const auto* const busiest = std::ranges::max_element(shares, {}, &Usage::busy);
  Executions& executions = recording_.by_key[listing_key(inst)];
  executions.unit = static_cast<Unit>(busiest - shares.data());
  executions.cycles = *busiest;
  shares_.erase(inst.number);
}

void RunRecorder::after_run(ByteView /*memory*/) {
  recording_.occupancy = occupancy_.finish();
  recording_.occupancy_grain = occupancy_.grain();
}

void RunRecorder::on_slice(const DynamicInstruction& inst, const Slice& slice) {
  if (retires(inst)) {
    part_for(slice, shares_[inst.number].at(index_of(slice.unit))) += slice.length().count;
  } else if (slice.unit == inst.unit) {
    part_for(slice, recording_.by_key[listing_key(inst)].cycles) += slice.length().count;
  }
  if (recording_.slices.size() < kMostSlices / cores_) {
    recording_.slices.push_back({slice, listing_key(inst), inst.owner});
  } else {
    recording_.complete_until = std::min(recording_.complete_until, slice.begin);
  }
  add_to_bins(slice);
}

void RunRecorder::add_to_bins(const Slice& slice) {
  const int64_t& width = recording_.bin_cycles;
  const int64_t most = std::max<int64_t>(kMostBins / static_cast<int64_t>(cores_), kFewestBins);
  while (slice.end.count > most * width) halve_bins();
  auto& bins = recording_.bins;
  bins.resize(std::max<size_t>(bins.size(), ceil_div(slice.end.count, width)));
  for (int64_t from = slice.begin.count; from < slice.end.count;) {
    const int64_t until = std::min(slice.end.count, round_up(from + 1, width));
    part_for(slice, bins[from / width].at(index_of(slice.unit))) += until - from;
    from = until;
  }
}

void RunRecorder::halve_bins() {
  const auto narrow = std::exchange(recording_.bins, {});
  recording_.bins.resize((narrow.size() + 1) / 2);
  recording_.bin_cycles *= 2;
  for (size_t i = 0; i < narrow.size(); ++i) {
    for (size_t unit = 0; unit < kMaxUnits; ++unit) {
      Usage& wide = recording_.bins[i / 2].at(unit);
      wide.busy += narrow[i].at(unit).busy;
      wide.stalled += narrow[i].at(unit).stalled;
    }
  }
}

}  // namespace tilesim
