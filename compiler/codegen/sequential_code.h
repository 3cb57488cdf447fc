#pragma once

// A model as code that gives the right result if its instructions run one after another. Its loops
// are those of the schedule, and it has no waits or parameter registers yet.

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "isa/program/program.h"

namespace tilesim {

/// How far each of `kPointers` moves from one trip of a loop to the next, and then a part's bytes
/// and its slot.
using Advances = std::array<int64_t, kPointers.size() + 2>;
inline constexpr size_t kPartAdvance = kPointers.size();
inline constexpr size_t kSlotAdvance = kPointers.size() + 1;

struct MachineInstruction {
  Instruction instruction;      // as it is in the first trip of every loop
  std::optional<size_t> block;  // among its section's
  size_t owner = 0;
  std::optional<PartDecl> part;
  /// One for each loop around it, outermost first.
  std::vector<Advances> advances;

  /// The instruction in these trips of those loops.
  [[nodiscard]] Instruction in_trips(std::span<const int64_t> trips) const;
  [[nodiscard]] std::optional<PartDecl> part_in_trips(std::span<const int64_t> trips) const;
};

struct CodeItem;

struct CodeSequence {
  std::vector<CodeItem> items;
  int64_t length = 0;  // how many instructions it executes
};

struct CodeLoop {
  CodeSequence body;
  /// How many instructions it executes in all. Its last trip may stop short.
  int64_t length;
};

struct CodeItem {
  std::variant<MachineInstruction, CodeLoop> content;

  [[nodiscard]] const CodeLoop* loop() const { return std::get_if<CodeLoop>(&content); }
  [[nodiscard]] int64_t length() const { return loop() != nullptr ? loop()->length : 1; }
};

struct OwnedBlock {
  size_t owner;
  ParameterBlock block;
};

/// The code of one operator, or of several that are fused.
struct CodeSection {
  size_t first_owner;
  /// With several cores.
  size_t stage = 0;
  CodeSequence code;
  std::vector<OwnedBlock> blocks;
};

using SequentialCode = std::vector<CodeSection>;

/// For an analysis: calls `visit` with each instruction and the trips of its loops, in the order in
/// which they execute.
using ExecutionVisitor = std::function<void(const MachineInstruction&, std::span<const int64_t>)>;
void for_each_executed(const CodeSequence& code, const ExecutionVisitor& visit);

}  // namespace tilesim
