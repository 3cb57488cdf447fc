#pragma once

// Small changes to a program that might be what its author meant.

#include "sim/verify/trace/steps.h"

namespace tilesim::trace {

/// The ranks of edits, by where the new value comes from. The lower is the likelier.
inline constexpr int kDeclared = 0;
inline constexpr int kUsedElsewhere = 1;
inline constexpr int kNeighbour = 2;

struct Edit {
  int rank = 0;
  /// The instruction that it is about. For a block's field, the first that reads the block.
  int64_t word = 0;
  /// "src_strides=[1000, 1] in place of [992, 1]"
  std::string text;
  /// In place of the instructions at these words.
  Code code;
  /// The block that those instructions are to load or to read.
  const BlockDecl* other_block = nullptr;
  /// In place of the block at the same address.
  std::optional<BlockDecl> new_block;
};

/// For the instructions at `words`, in order of rank. `tensors` has those that give shapes, scales
/// and zero points.
std::vector<Edit> edits_for(const Program& program, const Code& code, std::span<const Step> steps,
                            std::span<const int64_t> words, std::span<const TensorType> tensors);

/// Where the program has declared something.
struct Declaration {
  std::string_view name;
  Space space;
  AddressRange range;
};
std::vector<Declaration> declarations_of(const Program& program);

}  // namespace tilesim::trace
