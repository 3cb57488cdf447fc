#pragma once

// A program as the list of what it executes. No branch depends on data, so that list is the same
// for every input.

#include <functional>
#include <map>

#include "isa/encoding/table.h"
#include "isa/program/run_in_order.h"

namespace tilesim::trace {

/// The instructions by their words.
using Code = std::map<int64_t, Instruction>;

Code code_of(const Program& program);

/// "abs.s:8" without the macro calls and repetitions that lead there, and then those.
std::pair<std::string, std::string> origin_of(const Program& program, int64_t word);

/// The instruction at `word`, with any later ones that a macro or a repetition has made from the
/// same line.
Code copies_from(const Program& program, const Code& code, int64_t word);

/// One execution of a tile instruction or a parameter load.
struct Step {
  int64_t word = 0;
  int64_t number = 0;  // as in the instruction log
  size_t core = 0;
  Instruction instruction;  // with the base registers added in
  /// Of an indexed transfer, once it has been carried out.
  std::vector<int64_t> offsets;

  [[nodiscard]] bool loads_block() const { return !definition_of(instruction.opcode).semantics; }
  /// A parameter load reads its bytes, and writes none.
  [[nodiscard]] Footprint footprint() const;
};

/// Goes through each core's steps in order, and turns to the next core at a wait that is not yet
/// answered. Returns false if `visit` does, or if the cores do not all halt within `limit`
/// instructions.
bool for_each_step(const Code& code, size_t cores, int64_t limit,
                   const std::function<bool(Step&)>& visit);

/// Carries out steps, which may be wrong in any way, on one program's memories.
class Sandbox {
 public:
  explicit Sandbox(const Program& program, std::span<const ByteView> inputs);

  void reset(std::span<const ByteView> inputs);
  /// Whether all that the step touches lies within the memories.
  [[nodiscard]] bool is_safe(const Footprint& tiles) const;
  /// Whether each field that the step reads is in its range, which a block of another layout may
  /// not be.
  [[nodiscard]] bool has_valid_block(const Step& step) const;
  /// The step must be safe, and its block valid. Throws a Fault for a bad operand.
  void execute(Step& step, const Footprint& tiles);
  /// Until the next reset.
  void overwrite(Address address, ByteView bytes);

  InOrderCore& core(size_t number) { return cores_.at(number); }
  [[nodiscard]] const MemoryImage& memory() const { return memory_; }

 private:
  void note_written(AddressRange range);

  const Program& program_;
  MemoryImage memory_;
  std::vector<InOrderCore> cores_;
  std::vector<AddressRange> written_;
};

}  // namespace tilesim::trace
