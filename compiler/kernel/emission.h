#pragma once

// What a pass over tensors needs from the compilation that it is part of.

#include "compiler/codegen/schedule.h"
#include "compiler/kernel/memory_plan.h"
#include "isa/program/builder.h"

namespace tilesim {

/// An instruction without its tiles, and the block that it reads.
struct Primitive {
  Instruction instruction;
  std::optional<ParameterBlock> block;

  Primitive(const Instruction& fields) : instruction(fields) {}
  template <class Struct>
  Primitive(const Instruction& fields, const Struct& parameters)
      : instruction(fields), block(ParameterBlock::from(parameters)) {}
};

/// Collects the steps of one operator. Tiles may have any rank: axes are merged where they are
/// dense, and what an instruction still has no room for becomes several.
class Emission {
 public:
  Emission(size_t owner, ProgramBuilder& builder, MemoryPlan& memory, Schedule& schedule,
           bool compact)
      : owner_(owner), builder_(builder), memory_(memory), schedule_(schedule), compact_(compact) {}

  [[nodiscard]] const Settings& settings() const { return builder_.settings(); }
  [[nodiscard]] size_t owner() const { return owner_; }
  MemoryPlan& memory() { return memory_; }

  /// Gives tiles of one shape the fewest axes; without the compact path, it only drops those of
  /// size 1.
  void merge(std::span<Tile> tiles) const;

  Tile constant(std::string_view name, DataType type, const Dims& shape, ByteView bytes);
  /// Lasts until the operator ends.
  Tile temporary(DataType type, const Dims& shape);
  /// Loads all of an image that lies in memory, in so many bands of rows, and points `image` at the
  /// copy. If there is no room, it does nothing. The copy lasts as long as the result.
  [[nodiscard]] std::optional<Home> bring_on_chip(Tile& image, int64_t bands = 1);
  void declare_buffer(std::string_view name, Address address, int64_t bytes);
  /// For a tile that the operator writes, and that no declared tensor stands for.
  void declare_buffer(std::string_view name, const Tile& tile);

  /// Throws an InputError if the model would have too many instructions with so many more.
  void check_room(int64_t instructions) const;
  void emit(const Primitive& primitive);

  /// A load, a store, or a move within the scratchpad.
  void transfer(const Tile& dst, const Tile& src);

  /// The sources are broadcast to the shape of `dst`.
  void elementwise(Primitive primitive, const Tile& dst, const std::vector<Tile>& sources = {});

  /// Reduces `src` over the axes where `dst` has size 1. The primitive's `start` and `finish` say
  /// whether `src` is the first and the last part of what is reduced, and its `acc` has room for
  /// one partial result for each element of `dst`.
  void reduce(Primitive primitive, const Tile& dst, const Tile& src);

 private:
  [[nodiscard]] std::string qualified(std::string_view name) const;

  size_t owner_;
  ProgramBuilder& builder_;
  MemoryPlan& memory_;
  Schedule& schedule_;
  bool compact_;
  std::vector<Home> temporaries_;
  std::map<std::pair<std::string_view, Bytes>, size_t> blocks_;
};

/// The last values of `dims`, with `filler` in front if there are too few.
template <size_t kSize>
std::array<int64_t, kSize> last_axes(const Dims& dims, int64_t filler) {
  const Dims wide = dims.widened(kSize, filler);
  std::array<int64_t, kSize> values{};
  std::copy_n(wide.end() - kSize, kSize, values.begin());
  return values;
}

}  // namespace tilesim
