#include "compiler/partition/division.h"

#include "compiler/schedule/fusion/fusion.h"
#include "compiler/schedule/operand_buffer.h"
#include "isa/timing/transfer_cost.h"

namespace tilesim {
namespace {

Dims size_within(const LoopNest& nest, std::span<const LoopRange> ranges, size_t task) {
  Dims size = nest.extents;
  if (!ranges.empty()) size[ranges[task].loop] = ranges[task].end - ranges[task].begin;
  return size;
}

bool can_slice_all(const Kernel& kernel, std::span<const LoopRange> ranges) {
  return std::ranges::all_of(ranges, [&](LoopRange one) { return can_slice(kernel, one); });
}

}  // namespace

std::optional<Division> Division::along(const ScheduleContext& context, size_t end, size_t loop,
                                        int64_t parts) {
  const int64_t extent = context.nest(end - 1).extents[loop];
  const int64_t granule = context.costs[end - 1].granules()[loop];
  const int64_t size = round_up(ceil_div(extent, parts), granule);
  Ranges ranges;
  for (int64_t begin = 0; begin < extent; begin += size) {
    ranges.push_back({loop, begin, std::min(begin + size, extent)});
  }
  if (ranges.size() < 2 || !can_slice_all(context.split[end - 1], ranges)) return std::nullopt;
  Division division(context, end);
  division.work_.compute.resize(ranges.size());
  division.work_.transfers.resize(ranges.size());
  division.add(std::move(ranges));
  for (const KernelOperand& output : context.nest(end - 1).outputs) {
    division.count_transfers(end - 1, output, /*writes=*/true, 1);
  }
  return division;
}

std::optional<Sweep> Division::sweep(size_t kernel, const KernelOperand& operand) const {
  if (ranges_of(kernel).empty()) return std::nullopt;
  return sweep_of(operand, ranges_of(kernel)[0].loop, context_->nest(kernel).extents,
                  context_->module.buffers[operand.view.buffer].bytes);
}

bool Division::streams(BufferId buffer) const {
  for (size_t kernel = first(); kernel < end_; ++kernel) {
    const LoopNest& nest = context_->nest(kernel);
    for (size_t i = 0; i < nest.operands(); ++i) {
      if (nest.operand(i).view.buffer != buffer) continue;
      const std::optional<Sweep> found = sweep(kernel, nest.operand(i));
      if (!found || found->span != context_->module.buffers[buffer].bytes) return false;
    }
  }
  return true;
}

bool Division::may_join(size_t kernel) const {
  const LoopNest& nest = context_->nest(kernel);
  const auto stays_within = [&](const KernelOperand& output) {
    const BufferUse& use = context_->uses[output.view.buffer];
    return !use.must_be_in_memory() && use.writers.size() == 1 && !use.readers.empty() &&
           use.readers.front() > kernel && use.readers.back() < end_;
  };
  // Another task might overwrite it first.
  const auto is_overwritten = [&](const KernelOperand& input) {
    return std::ranges::binary_search(context_->uses[input.view.buffer].writers, end_ - 1);
  };
  return std::ranges::all_of(nest.outputs, stays_within) &&
         std::ranges::none_of(nest.inputs, is_overwritten);
}

std::optional<Division::Demand> Division::demand_on(BufferId buffer) const {
  Demand demand{.bytes = std::vector<AddressRange>(tasks(), {Address(INT64_MAX), Address(0)})};
  for (const size_t reader : context_->uses[buffer].readers) {
    for (const KernelOperand& input : context_->nest(reader).inputs) {
      if (input.view.buffer != buffer) continue;
      const std::optional<Sweep> found = sweep(reader, input);
      if (!found || (demand.span > 0 && demand.span != found->span)) return std::nullopt;
      const auto [span, start, stride, length] = *found;
      demand.span = span;
      for (size_t task = 0; auto& [low, high] : demand.bytes) {
        const auto [loop, begin, end] = ranges_of(reader)[task++];
        low = std::min(low, Address(start + begin * stride));
        high = std::max(high, Address(start + (end - 1) * stride + length));
      }
    }
  }
  return demand;
}

Division::Ranges Division::ranges_for(size_t kernel, const KernelOperand& output,
                                      const Demand& demand) const {
  const LoopNest& nest = context_->nest(kernel);
  const int64_t bytes = context_->module.buffers[output.view.buffer].bytes;
  Ranges best;
  int64_t widest = 0;
  for (size_t loop = 0; loop < nest.extents.size(); ++loop) {
    const int64_t extent = nest.extents[loop];
    const std::optional<Sweep> own = sweep_of(output, loop, nest.extents, bytes);
    if (extent == 1 || !own || own->span != demand.span || !own->is_apart() ||
        own->stride <= widest)
      continue;
    // Together they cover the loop, even where nothing reads it, since a dump shows all of it.
    Ranges ranges;
    for (const auto [low, high] : demand.bytes) {
      const int64_t begin =
          std::clamp<int64_t>(floor_div(low.value - own->start, own->stride), 0, extent);
      if (!ranges.empty()) ranges.back().end = std::max(ranges.back().end, begin);
      ranges.push_back({loop, ranges.empty() ? 0 : begin,
                        std::min(ceil_div(high.value - own->start, own->stride), extent)});
    }
    ranges.back().end = extent;
    if (!can_slice_all(context_->split[kernel], ranges)) continue;
    best = std::move(ranges);
    widest = own->stride;
  }
  return best;
}

bool Division::extend() {
  if (first() == 0 || !may_join(first() - 1)) return false;
  const size_t kernel = first() - 1;
  const std::vector<KernelOperand>& outputs = context_->nest(kernel).outputs;
  const std::optional<Demand> demand =
      outputs.size() == 1 ? demand_on(outputs[0].view.buffer) : std::nullopt;
  add(demand ? ranges_for(kernel, outputs[0], *demand) : Ranges());

  for (const KernelOperand& output : outputs) {
    const BufferId buffer = output.view.buffer;
    if (!context_->may_be_kept(buffer)) {
      count_transfers(kernel, output, /*writes=*/true, 1);
      continue;
    }
    for (const size_t reader : context_->uses[buffer].readers) {
      for (const KernelOperand& input : context_->nest(reader).inputs) {
        if (input.view.buffer == buffer) count_transfers(reader, input, /*writes=*/false, -1);
      }
    }
  }
  return true;
}

void Division::add(Ranges ranges) {
  ranges_.push_back(std::move(ranges));
  const size_t kernel = first();
  const LoopNest& nest = context_->nest(kernel);
  Dims size;
  Cycles cycles;
  for (size_t task = 0; task < tasks(); ++task) {
    if (const Dims own = size_within(nest, ranges_of(kernel), task); own != size) {
      cycles = context_->compute(kernel, size = own);
    }
    work_.compute[task] += cycles;
  }
  for (const KernelOperand& input : nest.inputs)
    count_transfers(kernel, input, /*writes=*/false, 1);
}

void Division::count_transfers(size_t kernel, const KernelOperand& operand, bool writes,
                               int64_t sign) {
  const LoopNest& nest = context_->nest(kernel);
  const bool constant = operand.view.storage == Storage::constant;
  const Route& route = context_->route_of(operand.view.buffer, writes);
  Dims size;
  int64_t bytes = 0;
  Cycles cycles;
  for (size_t task = 0; task < tasks(); ++task) {
    if (const Dims own = size_within(nest, ranges_of(kernel), task); own != size) {
      bytes = operand.bytes_moved(size = own);
      Tile tile = operand.view.relative();
      tile.shape = largest_part(operand, size);
      cycles =
          operand.direct || tile.elements() == 0
              ? route.time_for(bytes)
              : transfer_occupancy(tile.permuted(storage_order(tile)), route, context_->settings);
    }
    (constant ? work_.constant_bytes : work_.other_bytes) += sign * bytes;
    work_.transfers[task] += cycles * sign;
  }
  (constant ? work_.distinct_constants : work_.distinct_others) +=
      sign * operand.bytes_moved(nest.extents);
}

Stage Division::stage(Stage::Kind kind) const {
  Stage stage{first(), end_, kind, std::vector<CoreTask>(tasks())};
  for (size_t kernel = first(); kernel < end_; ++kernel) {
    const Ranges& ranges = ranges_of(kernel);
    for (size_t task = 0; task < tasks(); ++task) {
      stage.tasks[task].ranges.push_back(ranges.empty() ? std::nullopt
                                                        : std::optional(ranges[task]));
    }
  }
  return stage;
}

}  // namespace tilesim
