#pragma once

#include "compiler/codegen/sequential_code.h"
#include "isa/program/builder.h"

namespace tilesim {

struct ParameterUse {
  ParamRegister held_in = ParamRegister::none;
  /// The block, if it must be loaded just before the instruction.
  std::optional<uint32_t> reloads;
};

/// Lays the blocks out in memory, and loads them into the registers, which are reused in turn.
class ParameterRegisters {
 public:
  /// `distance` is from the base register to the first block. By default that is as near as it can
  /// be.
  ParameterRegisters(const SequentialCode& code, ProgramBuilder& builder,
                     std::optional<int64_t> distance);

  /// For each section in turn. Loads its first blocks, so that their latency passes while the
  /// first tiles arrive, and returns the use of each instruction as it executes.
  std::vector<ParameterUse> begin_section(const CodeSection& section);
  /// Of the section's blocks.
  void load(ParamRegister into, size_t block);

 private:
  void set_base(size_t first);
  void follow_blocks();

  ProgramBuilder& builder_;
  std::optional<int64_t> distance_;
  std::vector<Address> addresses_;
  ProgramBuilder::Base base_;
  const CodeSection* section_ = nullptr;
  size_t first_ = 0;  // of its blocks, among the addresses
};

}  // namespace tilesim
