#include "isa/program/program.h"

#include <algorithm>
#include <map>
#include <tuple>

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

std::vector<Program::State> Program::states() const {
  const auto positions = [&](TensorRole role) {
    std::map<std::string_view, size_t> by_name;
    for (size_t i = 0; const TensorDecl* one : tensors_with(role)) by_name.emplace(one->name, i++);
    return by_name;
  };
  const auto inputs = positions(TensorRole::input);
  const auto outputs = positions(TensorRole::output);
  std::vector<State> found;
  for (const auto& [name, of] : aliases) {
    for (const auto& [input, output] : {std::tie(of, name), std::tie(name, of)}) {
      if (inputs.contains(input) && outputs.contains(output)) {
        found.push_back({inputs.at(input), outputs.at(output)});
      }
    }
  }
  return found;
}

std::string_view Program::expansion_of(int64_t word) const {
  const int64_t number = expansion_at.at(word);
  return number == 0 ? std::string_view() : expansions.at(number - 1);
}

std::string Program::place_of(int64_t word) const {
  if (expansion_at.at(word) > 0) return printable(expansion_of(word));
  const int64_t line = line_at.at(word);
  return line > 0 ? fmt::format("{}:{}", printable(source), line) : "";
}

bool Program::has_values() const {
  return std::ranges::none_of(constants, is_absent, &ConstantDecl::bytes);
}

int64_t Program::peak_bytes(Space space) const {
  int64_t peak = 0;
  for (const GroupDecl& group : groups) {
    peak = std::max(peak, space == Space::memory ? group.memory_bytes : group.scratchpad_bytes);
  }
  if (space == Space::memory) return groups.empty() ? memory_bytes : peak;
  const auto reach = [&](Address end) {  // further ones lie in the accumulator memory
    if (end.value <= settings.scratchpad.size) peak = std::max(peak, end.value);
  };
  for (const TensorDecl& tensor : tensors) {
    if (tensor.lies_in(space)) reach(tensor.tile().extent().end);
  }
  for (const BufferDecl& buffer : buffers) {
    if (buffer.space == space) reach(buffer.address + buffer.bytes);
  }
  return peak;
}

}  // namespace tilesim
