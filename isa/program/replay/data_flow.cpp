#include "isa/program/replay/data_flow.h"

#include "isa/encoding/table.h"
#include "isa/semantics/plans/plan.h"

namespace tilesim {
namespace {

/// The same bytes, in as few runs as another order of the axes gives.
Runs runs_covering(const Tile& tile) {
  std::vector<int64_t> order;
  for (size_t axis = 0; axis < tile.rank(); ++axis) {
    if (tile.strides[axis] != 0) order.push_back(static_cast<int64_t>(axis));
  }
  std::ranges::sort(order, std::greater(), [&](int64_t axis) { return tile.strides[axis]; });
  return Runs(order.empty() ? Tile::dense(tile.space, tile.address, tile.type, {1})
                            : tile.permuted(Dims(order)));
}

bool has_flag(Runs runs, const Bytes& flags) {
  for (bool more = true; more; more = runs.next()) {
    if (std::memchr(&flags[runs.address().value], 1, runs.length()) != nullptr) return true;
  }
  return false;
}

void set_flags(Runs runs, Bytes& flags, bool value) {
  for (bool more = true; more; more = runs.next()) {
    std::memset(&flags[runs.address().value], value ? 1 : 0, runs.length());
  }
}

}  // namespace

DataFlow::DataFlow(const Recording& recording, const Program& program, int64_t scratchpad_bytes)
    : recording_(recording), flags_(program.cores, Bytes(scratchpad_bytes)) {
  find_varying_memory(program);
  for (const Recording::Operation* operation : recording.operations()) {
    const Access& access = accesses_.emplace_back(access_of(*operation));
    if (access.is_parameter_load && access.reads_varying_memory) has_fixed_parameters_ = false;
  }
  for (const uint32_t step : recording.steps()) {
    const Access& access = accesses_[step];
    Bytes& varying = flags_[access.core];
    bool result_varies = access.reads_varying_memory;
    bool weights_vary = false;
    for (const auto& [bytes, is_weights] : access.reads) {
      bool& varies = is_weights ? weights_vary : result_varies;
      varies = varies || has_flag(bytes, varying);
    }
    fixed_weights_.push_back(!weights_vary);
    fixed_result_.push_back(!result_varies && !weights_vary);
    if (access.write) set_flags(*access.write, varying, !fixed_result_.back());
  }
}

void DataFlow::find_varying_memory(const Program& program) {
  std::vector<AddressRange> ranges;
  for (const TensorDecl* input : program.tensors_with(TensorRole::input)) {
    ranges.push_back(input->tile().extent());
  }
  for (const size_t variable : program.variables) {
    const ConstantDecl& constant = program.constants[variable];
    ranges.push_back({constant.address, constant.address + std::ssize(constant.bytes)});
  }
  for (const Recording::Operation* operation : recording_.operations()) {
    const InstructionDef& def = definition_of(operation->instruction.opcode);
    if (def.unit != Unit::store) continue;
    const AddressRange all{Address(0), Address(program.memory_bytes)};
    const AddressRange range = def.semantics->footprint(operation->instruction).write.extent();
    if (range.size() == 0) continue;
    ranges.push_back(range.within(all.size()) ? range : all);  // a table may claim more entries
    stored_memory_ = ranges.back().joined_with(stored_memory_);
  }
  std::ranges::sort(ranges, {}, &AddressRange::begin);
  for (const AddressRange range : ranges) {
    if (range.size() == 0) continue;
    if (varying_memory_.empty() || varying_memory_.back().end < range.begin) {
      varying_memory_.push_back(range);
    }
    varying_memory_.back().end = std::max(varying_memory_.back().end, range.end);
  }
}

bool DataFlow::varies(AddressRange memory) const {
  const auto next = std::ranges::upper_bound(varying_memory_, memory.begin, {}, &AddressRange::end);
  return next != varying_memory_.end() && next->overlaps(memory);
}

DataFlow::Access DataFlow::access_of(const Recording::Operation& operation) const {
  const Instruction& in = operation.instruction;
  const InstructionDef& def = definition_of(in.opcode);
  Access access{operation.core};
  if (!def.semantics) {
    access.is_parameter_load = true;
    access.reads_varying_memory = varies({in.src.offset, in.src.offset + in.bytes});
    return access;
  }
  const auto [write, reads] = def.semantics->footprint(in);
  if (write.space == Space::scratchpad && write.elements() > 0) access.write = runs_covering(write);
  for (size_t i = 0; i < reads.size(); ++i) {
    if (reads[i].space == Space::memory) {
      access.reads_varying_memory = varies(reads[i].extent());
    } else if (reads[i].elements() > 0) {
      access.reads.push_back({runs_covering(reads[i]), is_held_by_plan(in, i)});
    }
  }
  return access;
}

std::vector<bool> DataFlow::needed_steps(const std::vector<bool>& holds_weights) {
  for (Bytes& flags : flags_) std::ranges::fill(flags, 0);
  std::vector<bool> needed(recording_.steps().size());
  for (size_t step = needed.size(); step-- > 0;) {
    const Access& access = accesses_[recording_.steps()[step]];
    Bytes& read_later = flags_[access.core];
    if (access.is_parameter_load) continue;
    // One that varies might fault.
    if (access.write && fixed_result_[step] && !has_flag(*access.write, read_later)) continue;
    needed[step] = true;
    if (access.write) set_flags(*access.write, read_later, false);
    for (const auto& [bytes, is_weights] : access.reads) {
      if (!is_weights || !holds_weights[step]) set_flags(bytes, read_later, true);
    }
  }
  return needed;
}

}  // namespace tilesim
