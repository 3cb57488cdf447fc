#pragma once

#include <deque>
#include <vector>

#include "isa/instructions/instruction.h"

namespace tilesim {

/// The instructions that a sequencer has decoded and found to fit its machine, by their position.
class DecodedCode {
 public:
  /// Calls `decode` unless it holds this word's instruction. Valid until the next call.
  template <class Decode>
  const Instruction& at(int64_t word, Decode decode) {
    if (word < std::ssize(places_) && places_[word] != nullptr) return *places_[word];
    if (instructions_.size() == kMostHeld) return latest_ = decode();
    places_.resize(std::max(std::ssize(places_), word + 1));
    return *(places_[word] = &instructions_.emplace_back(decode()));
  }

 private:
  /// An instruction is many times the size of its words, and long code is mostly executed once.
  static constexpr size_t kMostHeld = 1 << 15;

  std::vector<const Instruction*> places_;
  std::deque<Instruction> instructions_;
  Instruction latest_;
};

}  // namespace tilesim
