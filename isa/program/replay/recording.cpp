#include "isa/program/replay/recording.h"

namespace tilesim {

size_t Recording::Hash::operator()(const Operation& operation) const {
  const Instruction& in = operation.instruction;
  const std::array<int64_t, 8> telling = {static_cast<int64_t>(in.opcode),
                                          in.dst.offset.value,
                                          in.src.offset.value,
                                          in.src2.offset.value,
                                          in.shape[2],
                                          in.value,
                                          in.bias.offset.value,
                                          static_cast<int64_t>(operation.core)};
  const std::hash<std::string_view> hash;
  return hash(as_text(bytes_of(telling))) ^ hash(as_text(operation.params));
}

void Recording::add(size_t core, const Instruction& instruction, const ParamBytes& params) {
  // These keep it and its replay within a few hundred megabytes.
  constexpr size_t kMostOperations = 1 << 17;
  constexpr size_t kMostSteps = 1 << 24;
  if (!is_whole_) return;
  if (operations_.size() == kMostOperations || steps_.size() == kMostSteps) {
    *this = {};
    is_whole_ = false;
    return;
  }
  const bool has_block = instruction.params != ParamRegister::none;
  const auto [place, is_new] = positions_.try_emplace(
      {core, instruction, has_block ? params : ParamBytes{}}, operations_.size());
  if (is_new) operations_.push_back(&place->first);
  steps_.push_back(place->second);
}

}  // namespace tilesim
