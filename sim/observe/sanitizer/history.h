#pragma once

#include "sim/observe/debug/accesses.h"
#include "sim/observe/sanitizer/happens_before.h"
#include "sim/observe/sanitizer/shadow.h"

namespace tilesim {

/// An instruction that is starting.
struct Starting {
  const DynamicInstruction& inst;
  Actor actor;
  Horizon after;
  size_t owner;  // of the room that it works in
};

/// The bytes that an instruction reads and that hold no value.
struct Undefined {
  std::vector<AddressRange> ranges;
  /// Whether any are unwritten or come from such bytes. If not, they are padding or come from it.
  bool unwritten = false;
  std::optional<Leak> leak;
};

/// Who has written and read each byte of both memories, and what it holds. Finds races, reads of
/// unwritten bytes, and what is wrong with the outputs.
class History {
 public:
  History(const Program& program, const Settings& machine, Findings& findings);

  /// Findings name the queues from it.
  void set_units(const UnitTable& units) { units_ = units; }

  /// Adds to `undefined`, in the order of the operand's elements.
  void read(const Starting& reader, const OperandAccess& operand, const Region* home,
            Undefined& undefined);
  /// `affected` tells which bytes of the result, in dense order, depend on `undefined` ones.
  void write(const Starting& writer, const OperandAccess& operand, const Region* home,
             const Undefined& undefined, ByteView affected);
  /// The region's owner is the one that must have written it.
  void check_output(const TensorDecl& output, const Region& region);

  /// For each byte, in dense order, 0xff if it holds a value and otherwise 0. A scratchpad is that
  /// of core 0.
  Bytes mask(const TableEntries& bytes);

 private:
  void add_race(const Starting& starting, std::string_view did, const Finding::Party& other,
                const Site& site);
  /// Bytes that another operator than `owner` has left behind count as unwritten.
  void find_undefined(const Starting& reader, const OperandAccess& operand, const Region* home,
                      std::optional<size_t> owner, Undefined& undefined);
  /// How many of the bytes, which are unwritten, fill up a line that begins with written ones.
  int64_t padding_in(Shadow& scratchpad, AddressRange range, std::optional<size_t> owner) const;

  const Program& program_;
  UnitTable units_;
  int64_t alignment_;
  Findings& findings_;
  Shadows shadows_;
};

}  // namespace tilesim
