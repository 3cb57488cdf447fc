#include "compiler/codegen/parameter_registers.h"

#include "compiler/kernel/module.h"

namespace tilesim {
namespace {

constexpr Register kFarAddress{30};
constexpr Register kBlockBase{31};

}  // namespace

ParameterRegisters::ParameterRegisters(const SequentialCode& code, ProgramBuilder& builder,
                                       std::optional<int64_t> distance)
    : builder_(builder), distance_(distance), base_{kBlockBase, {}} {
  if (distance > 0) builder.reserve(Space::memory, *distance);
  for (const CodeSection& section : code) {
    for (const auto& [owner, block] : section.blocks) {
      addresses_.push_back(builder.add_block(qualified_name(owner, block.layout().name), block));
    }
  }
}

/// Offsets are signed, so a base past the first block reaches twice as many.
void ParameterRegisters::set_base(size_t first) {
  const int64_t reach = builder_.settings().params.near_reach;
  base_.address = distance_ ? addresses_[first] + -*distance_
                            : std::min(addresses_[first] + reach, addresses_.back());
  builder_.emit(load_immediate(base_.name, base_.address.value));
}

/// Blocks lie in the order of their use, so the base moves on when a section's leave its reach.
void ParameterRegisters::follow_blocks() {
  const Settings::Params& params = builder_.settings().params;
  if (distance_ || params.near_reach == 0) return;
  const bool near =
      std::ranges::all_of(std::span(addresses_).subspan(first_, section_->blocks.size()),
                          [&](Address block) { return params.is_near(block - base_.address); });
  if (!near && base_.address < addresses_[first_] + params.near_reach) set_base(first_);
}

std::vector<ParameterUse> ParameterRegisters::begin_section(const CodeSection& section) {
  if (section_ == nullptr && !addresses_.empty()) set_base(0);
  if (section_ != nullptr) first_ += section_->blocks.size();
  section_ = &section;
  follow_blocks();

  constexpr size_t kRegisters = kParamRegisterCount - 1;
  std::array<std::optional<size_t>, kRegisters> held;
  size_t loads = 0;
  std::vector<ParameterUse> uses;
  for_each_executed(
      section.code, [&](const MachineInstruction& one, std::span<const int64_t> /*trips*/) {
        ParameterUse& use = uses.emplace_back();
        if (!one.block) return;
        const auto* found = std::ranges::find(held, one.block);
        const size_t slot = found != held.end() ? found - held.begin() : loads++ % kRegisters;
        use.held_in = static_cast<ParamRegister>(slot + 1);
        if (found != held.end()) return;
        if (std::exchange(held.at(slot), one.block)) {
          use.reloads = *one.block;
        } else {
          builder_.resume_operator(one.owner);
          load(use.held_in, *one.block);
        }
      });
  return uses;
}

void ParameterRegisters::load(ParamRegister into, size_t block) {
  builder_.load_parameters(into, addresses_[first_ + block],
                           std::ssize(section_->blocks[block].block.bytes()), base_, kFarAddress);
}

}  // namespace tilesim
