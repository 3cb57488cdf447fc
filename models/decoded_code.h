#pragma once

#include <deque>
#include <vector>

#include "isa/instructions/instruction.h"

namespace tilesim {

/// The instructions that a sequencer has decoded and found to fit its machine, by their position.
class DecodedCode {
 public:
  /// Calls `decode` the first time that it is asked for this word.
  template <class Decode>
  const Instruction& at(int64_t word, Decode decode) {
    if (word >= std::ssize(places_)) places_.resize(2 * word + 1);
    if (places_[word] == nullptr) places_[word] = &instructions_.emplace_back(decode());
    return *places_[word];
  }

 private:
  std::vector<const Instruction*> places_;
  std::deque<Instruction> instructions_;
};

}  // namespace tilesim
