#include "isa/program/program.h"

namespace tilesim {

void CodeMap::set_from(int64_t word, int64_t value) {
  if (value != (changes_.empty() ? 0 : changes_.back().value)) changes_.push_back({word, value});
}

int64_t CodeMap::at(int64_t word) const {
  const auto after = std::ranges::upper_bound(changes_, word, {}, &Change::word);
  return after == changes_.begin() ? 0 : std::prev(after)->value;
}

std::vector<const TensorDecl*> Program::tensors_with(TensorRole role) const {
  std::vector<const TensorDecl*> found;
  for (const TensorDecl& tensor : tensors) {
    if (tensor.role == role) found.push_back(&tensor);
  }
  return found;
}

}  // namespace tilesim
