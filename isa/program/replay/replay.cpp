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
  if (pitch < write.shape[2] * size) return std::nullopt;
  for (size_t i = 0; i < tiles.reads.size(); ++i) {
    const Tile& read = tiles.reads[i];
    const bool is_same = read.as(write.type) == write && size_of(read.type) == size;
    const bool is_window = i == 0 && def.has(field::window);
    if (read.extent().overlaps(write.extent()) && (is_window || !is_same)) return std::nullopt;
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
    return actions_[action].run();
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
    if (!own.plan && !actions_[shared].plan && !has_weights) actions_[shared] = planned(operation);
    if (!own.plan && !actions_[shared].plan) actions_[shared] = unplanned(operation);
    holds_weights.push_back(own.plan != nullptr);
    order.push_back(own.plan ? actions_.size() : shared);
    if (own.plan) actions_.push_back(std::move(own));
    if (!actions_[order[step++]].run()) return false;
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
  if (target) return {std::move(plan), scratchpad, &scratchpad[tiles.write.address.value]};
  return through_buffer(std::move(plan), tiles.write, scratchpad);
}

Replay::Action Replay::through_buffer(Plan plan, const Tile& write, ByteSpan scratchpad) {
  return {[this, plan = std::move(plan), bytes = write.bytes(), copy = TileCopy::scattering(write)](
              ByteView from, uint8_t* to) {
            if (!plan(from, simd::reuse(buffer_, bytes))) return false;
            copy(buffer_.data(), to);
            return true;
          },
          scratchpad, scratchpad.data()};
}

Replay::Action Replay::unplanned(const Operation& operation) {
  const InstructionDef& def = definition_of(operation.instruction.opcode);
  // Each operation has its parameters with it, so their loads have nothing to do.
  if (!def.semantics) return {[](ByteView, uint8_t*) { return true; }};
  if (def.semantics->execute == nullptr) return transfer(operation);
  const Tile write = def.semantics->footprint(operation.instruction).write;
  const auto anew = [this, &operation, &def, bytes = write.bytes()](ByteView from, uint8_t* to) {
    compute(*def.semantics,
            {operation.instruction, operation.params, from, ByteSpan(to, bytes), kernels_});
    return true;
  };
  return through_buffer(anew, write, scratchpads_[operation.core]);
}

Replay::Action Replay::transfer(const Operation& operation) {
  const Instruction& in = operation.instruction;
  const ByteSpan scratchpad = scratchpads_[operation.core];
  const Footprint tiles = definition_of(in.opcode).semantics->footprint(in);
  const bool stores = tiles.write.space == Space::memory;
  Tile read = tiles.reads[0];
  const AddressRange outside = (stores ? tiles.write : read).extent();
  // A table may claim entries that the memory does not have.
  if (outside.size() > 0 && !outside.within(std::ssize(memory_.own_bytes()))) {
    return {[](ByteView, uint8_t*) { return false; }};
  }
  const ByteView source = stores ? scratchpad : memory_.lent().locate(read, outside);
  const ByteSpan destination = stores ? memory_.own_bytes() : scratchpad;
  if (!in.is_indexed()) return {copying(read, tiles.write), source, destination.data()};
  return {[=](ByteView, uint8_t*) {
    const auto [entry, offsets] =
        select_entries(stores ? tiles.write : read, tiles.reads[1], scratchpad);
    if (stores) {
      scatter(entry, offsets, gather(read, source), destination);
    } else {
      Bytes elements(tiles.write.bytes());
      gather(entry, offsets, source, elements);
      scatter(tiles.write, elements, destination);
    }
    return true;
  }};
}

}  // namespace tilesim
