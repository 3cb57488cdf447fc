#pragma once

#include <map>

#include "isa/program/program.h"
#include "models/interfaces/events.h"

namespace tilesim {

/// How much of the scratchpad holds data that is still needed: each tile, with its padding, from
/// the start of the instruction that writes it to the end of the last that reads it. It goes by
/// what is executed, so a kernel need declare nothing.
class Occupancy {
 public:
  /// By what wrote them: a load of a constant, another load, or a unit's arithmetic.
  static constexpr std::array<std::string_view, 3> kKindNames = {"constants", "loaded", "computed"};
  using Amounts = std::array<int64_t, kKindNames.size()>;

  struct Sample {
    Cycles from;
    Amounts bytes;
  };

  explicit Occupancy(const Program& program);

  /// An instruction whose end has become known.
  void add(const DynamicInstruction& inst);

  /// After the run: a sample wherever the amounts change.
  std::vector<Sample> finish();
  /// Samples lie at multiples of this. It is 1 until there would be too many of them.
  [[nodiscard]] int64_t grain() const { return grain_; }

 private:
  struct Piece {
    Address end;
    size_t kind;
    Cycles written;
    Cycles last_use;
    bool was_read = false;
  };
  using Pieces = std::map<Address, Piece>;

  [[nodiscard]] size_t kind_of(const DynamicInstruction& inst) const;
  /// The first piece from `address` on, after cutting one that lies across it.
  Pieces::iterator cut_at(Address address);
  void read(AddressRange range, const DynamicInstruction& inst);
  void write(const Tile& tile, const DynamicInstruction& inst);
  void retire(Address begin, const Piece& piece);

  /// The end of each constant, by its address.
  std::map<Address, Address> constants_;
  Pieces pieces_;
  std::map<int64_t, Amounts> steps_;
  int64_t grain_ = 1;
};

}  // namespace tilesim
