#include "compiler/codegen/emitter.h"

#include "compiler/codegen/loops.h"
#include "compiler/codegen/ordering.h"

namespace tilesim {
namespace {

// r1 and up move the addresses in a loop.
constexpr size_t kMovingRegisters = 28;
constexpr Register kCounter{29};
constexpr Register kFarAddress{30};
constexpr Register kBlockBase{31};

bool is_parameter_load(const MachineInstruction& step) {
  return step.instruction.opcode == Opcode::pload_near;
}

/// Gives one operator's steps their parameter registers, which are reused in turn. The first loads
/// come before all the steps, so that their latency passes while the first tiles arrive.
std::vector<MachineInstruction> with_parameter_loads(std::span<const MachineInstruction> steps) {
  constexpr size_t kRegisters = kParamRegisterCount - 1;
  std::array<std::optional<size_t>, kRegisters> held;
  std::vector<MachineInstruction> result;
  int64_t loads = 0;
  for (MachineInstruction step : steps) {
    if (step.block) {
      const auto* found = std::ranges::find(held, step.block);
      const size_t slot = found != held.end() ? found - held.begin() : loads % kRegisters;
      step.instruction.params = static_cast<ParamRegister>(slot + 1);
      if (found == held.end()) {
        const MachineInstruction load{
            {.opcode = Opcode::pload_near, .params = step.instruction.params},
            step.owner,
            step.block};
        result.insert(held.at(slot) ? result.end() : result.begin() + loads, load);
        held.at(slot) = step.block;
        ++loads;
      }
    }
    result.push_back(step);
  }
  return result;
}

class Emitter {
 public:
  Emitter(const SequentialCode& code, ProgramBuilder& builder, std::optional<int64_t> distance)
      : code_(code), builder_(builder), distance_(distance) {
    if (distance > 0) builder.reserve(Space::memory, *distance);
    for (const auto& [block, owner] : code.blocks) {
      addresses_.push_back(
          builder.add_block(fmt::format("op{}.{}", owner, block.layout().name), block));
    }
  }

  void run() {
    const std::vector<MachineInstruction> ordered = with_ordering(code_.instructions);
    for (std::span rest = ordered; !rest.empty();) {
      const size_t owner = rest[0].owner;
      const std::span own(rest.begin(),
                          std::ranges::find_if(rest, [&](const MachineInstruction& step) {
                            return step.owner != owner;
                          }));
      builder_.resume_operator(owner);
      if (rest.size() == ordered.size() && !addresses_.empty()) set_block_base(0);
      follow_blocks(own);
      emit_operator(with_parameter_loads(own));
      rest = rest.subspan(own.size());
    }
    builder_.emit({.opcode = Opcode::halt});
  }

 private:
  /// Offsets are signed, so a base past the first block reaches twice as many.
  void set_block_base(size_t first) {
    const int64_t reach = builder_.settings().params.near_reach;
    base_.address = distance_ ? addresses_[first] + -*distance_
                              : std::min(addresses_[first] + reach, addresses_.back());
    builder_.emit(load_immediate(base_.name, base_.address.value));
  }

  /// Blocks lie in the order of their use, so the base moves on when an operator's leave its reach.
  void follow_blocks(std::span<const MachineInstruction> steps) {
    const Settings::Params& params = builder_.settings().params;
    if (distance_ || params.near_reach == 0) return;
    size_t first = SIZE_MAX;
    bool near = true;
    for (const MachineInstruction& step : steps) {
      if (!step.block) continue;
      first = std::min(first, *step.block);
      near &= params.is_near(addresses_[*step.block] - base_.address);
    }
    if (!near && base_.address < addresses_[first] + params.near_reach) set_block_base(first);
  }

  void emit_operator(std::span<const MachineInstruction> steps) {
    const LoopFinder finder(steps, kMovingRegisters);
    for (size_t first = 0; first < steps.size();) {
      const Loop loop = finder.at(first);
      if (loop.trips == 1) {
        emit(steps[first]);
      } else {
        emit_loop(steps.subspan(first), loop);
      }
      first += loop.length * loop.trips;
    }
  }

  void emit_loop(std::span<const MachineInstruction> steps, const Loop& loop) {
    const auto moving = [&](int64_t advance) {
      return static_cast<Register>(1 + std::ranges::find(loop.advances, advance) -
                                   loop.advances.begin());
    };
    for (const int64_t advance : loop.advances) builder_.emit(load_immediate(moving(advance), 0));
    builder_.emit(load_immediate(kCounter, loop.trips));
    const ProgramBuilder::Label top = builder_.new_label();
    builder_.bind(top);
    for (size_t i = 0; i < loop.length; ++i) {
      MachineInstruction step = steps[i];
      for (const auto member : kPointers) {
        Pointer& pointer = step.instruction.*member;
        const int64_t advance =
            (steps[i + loop.length].instruction.*member).offset - pointer.offset;
        if (advance != 0) pointer.base = moving(advance);
      }
      emit(step);
    }
    for (const int64_t advance : loop.advances) {
      builder_.emit(
          {.opcode = Opcode::addi, .rd = moving(advance), .rs = moving(advance), .imm = advance});
    }
    builder_.emit({.opcode = Opcode::loop, .rd = kCounter}, top);
  }

  void emit(const MachineInstruction& step) {
    if (!is_parameter_load(step)) return builder_.emit(step.instruction);
    const size_t block = step.block.value();
    builder_.load_parameters(step.instruction.params, addresses_[block],
                             std::ssize(code_.blocks[block].block.bytes()), base_, kFarAddress);
  }

  const SequentialCode& code_;
  ProgramBuilder& builder_;
  std::optional<int64_t> distance_;
  std::vector<Address> addresses_;
  ProgramBuilder::Base base_{kBlockBase, {}};
};

}  // namespace

void emit_code(const SequentialCode& code, ProgramBuilder& builder,
               std::optional<int64_t> parameter_distance) {
  Emitter(code, builder, parameter_distance).run();
}

}  // namespace tilesim
