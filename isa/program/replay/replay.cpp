#include "isa/program/replay/replay.h"

#include "isa/base/interrupt.h"
#include "isa/encoding/table.h"
#include "isa/semantics/simd/arguments.h"
#include "isa/semantics/transfer.h"

namespace tilesim {
namespace {

/// Past either limit, the weights of further steps are packed anew in each run.
constexpr int64_t kMostPanelBytes = int64_t{1} << 30;
constexpr size_t kMostActions = 1 << 18;

/// The written tile as a plan's target, if it can be that. Otherwise the results go by a buffer.
std::optional<Tile> target_in_place(const InstructionDef& def, const Footprint& tiles) {
  const Tile& write = tiles.write;
  if (write.rank() != 3) return std::nullopt;
  const int64_t size = size_of(write.type);
  const int64_t pixels = write.shape[0] * write.shape[1];
  const std::optional<Tile> rows = write.reshaped({pixels, write.shape[2]});
  if (!rows || rows->strides[1] != size) return std::nullopt;
  const int64_t pitch = pixels > 1 ? rows->strides[0] : write.shape[2] * size;
  const auto is_in_the_way = [&](const Tile& read) {
    const bool is_same = read.as(write.type) == write && size_of(read.type) == size;
    return read.extent().overlaps(write.extent()) &&
           (!is_same || def.has(field::window) || def.unit == Unit::matrix);
  };
  if (pitch < write.shape[2] * size || std::ranges::any_of(tiles.reads, is_in_the_way)) {
    return std::nullopt;
  }
  return Tile{write.space, {}, write.type, write.shape, {write.shape[1] * pitch, pitch, size}};
}

}  // namespace

Replay::Replay(Recording recording, const Program& program, const Settings& machine,
               MemoryImage& memory, const simd::KernelSet* kernels, uint8_t scratchpad_fill)
    : recording_(std::move(recording)),
      memory_(memory),
      kernels_(kernels),
      fill_(scratchpad_fill),
      flow_(recording_, program, machine.scratchpad.addressable()),
      scratchpads_(program.cores, Bytes(machine.scratchpad.addressable())) {
  for (const AddressRange range : flow_.varying_memory()) memory.lent().copy_in(range);
}

bool Replay::run() {
  if (!flow_.has_fixed_parameters()) return false;
  for (Bytes& scratchpad : scratchpads_) std::ranges::fill(scratchpad, fill_);
  if (!order_) return plan_and_run();
  return std::ranges::all_of(*order_, [&](uint32_t action) {
    leave_if_interrupted();
    return actions_[action]();
  });
}

bool Replay::plan_and_run() {
  // The first actions are those of the operations. A step that holds weights gets one of its own.
  actions_.assign(recording_.operations().size(), {});
  panels_ = {};
  std::vector<uint32_t> order;
  std::vector<bool> holds_weights;
  for (size_t step = 0; const uint32_t shared : recording_.steps()) {
    leave_if_interrupted();
    const Operation& operation = *recording_.operations()[shared];
    const bool has_weights = is_held_by_plan(operation.instruction, 1);
    Action own;
    if (has_weights && flow_.has_fixed_weights(step) && panels_.bytes() < kMostPanelBytes &&
        actions_.size() < kMostActions) {
      own = planned(operation);
    }
    if (!own && !actions_[shared] && !has_weights) actions_[shared] = planned(operation);
    if (!own && !actions_[shared]) actions_[shared] = unplanned(operation);
    holds_weights.push_back(own != nullptr);
    order.push_back(own ? actions_.size() : shared);
    if (own) actions_.push_back(std::move(own));
    if (!actions_[order[step++]]()) return false;
  }
  const std::vector<bool> needed = flow_.needed_steps(holds_weights);
  order_.emplace();
  for (size_t step = 0; step < order.size(); ++step) {
    if (needed[step]) order_->push_back(order[step]);
  }
  return true;
}

Replay::Action Replay::planned(const Operation& operation) {
  const auto& [core, instruction, params] = operation;
  const InstructionDef& def = definition_of(instruction.opcode);
  if (!def.semantics || def.semantics->execute == nullptr) return {};
  const ByteSpan scratchpad = scratchpads_[core];
  const Footprint tiles = def.semantics->footprint(instruction);
  const std::optional<Tile> target = target_in_place(def, tiles);
  Plan plan = plan_of({{instruction, params, scratchpad, {}, kernels_},
                       target.value_or(tiles.write.made_dense()),
                       &panels_});
  if (!plan) return {};
  if (target) {
    return [plan = std::move(plan), scratchpad, to = &scratchpad[tiles.write.address.value]] {
      return plan(scratchpad, to);
    };
  }
  return [this, plan = std::move(plan), scratchpad, bytes = tiles.write.bytes(),
          copy = TileCopy::scattering(tiles.write)] {
    if (!plan(scratchpad, simd::reuse(buffer_, bytes))) return false;
    copy(buffer_.data(), scratchpad.data());
    return true;
  };
}

Replay::Action Replay::unplanned(const Operation& operation) {
  const InstructionDef& def = definition_of(operation.instruction.opcode);
  if (!def.semantics) return [] { return true; };  // each operation has its parameters with it
  if (def.semantics->execute == nullptr) return transfer(operation);
  const Tile write = def.semantics->footprint(operation.instruction).write;
  return [this, &operation, &def, bytes = write.bytes(), copy = TileCopy::scattering(write)] {
    Bytes& scratchpad = scratchpads_[operation.core];
    const ByteSpan result(simd::reuse(buffer_, bytes), bytes);
    compute(*def.semantics,
            {operation.instruction, operation.params, scratchpad, result, kernels_});
    copy(result.data(), scratchpad.data());
    return true;
  };
}

Replay::Action Replay::transfer(const Operation& operation) {
  const Instruction& in = operation.instruction;
  const ByteSpan scratchpad = scratchpads_[operation.core];
  const Footprint tiles = definition_of(in.opcode).semantics->footprint(in);
  const bool stores = tiles.write.space == Space::memory;
  Tile from = tiles.reads[0];
  const AddressRange outside = (stores ? tiles.write : from).extent();
  // Only the entries that a table's indices select have to be there.
  if (outside.size() > 0 && !outside.within(std::ssize(memory_.own_bytes()))) {
    return [] { return false; };
  }
  const ByteView source = stores ? scratchpad : memory_.lent().locate(from, outside);
  const ByteSpan destination = stores ? memory_.own_bytes() : scratchpad;
  if (!in.is_indexed()) {
    return [source, destination, copy = TileCopy(from, tiles.write)] {
      copy(source.data(), destination.data());
      return true;
    };
  }
  return [=] {
    const auto [entry, offsets] =
        select_entries(stores ? tiles.write : from, tiles.reads[1], scratchpad);
    if (stores) {
      scatter(entry, offsets, gather(from, source), destination);
    } else {
      Bytes elements(tiles.write.bytes());
      gather(entry, offsets, source, elements);
      scatter(tiles.write, elements, destination);
    }
    return true;
  };
}

}  // namespace tilesim
