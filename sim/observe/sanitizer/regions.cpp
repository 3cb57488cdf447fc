#include "sim/observe/sanitizer/regions.h"

#include <numeric>

#include "isa/base/text.h"

namespace tilesim {
namespace {

using Kind = Region::Kind;
constexpr std::array<std::string_view, 6> kKindNames = {"input",  "output",   "tensor",
                                                        "buffer", "constant", "block"};

Region region_of(const TensorDecl& tensor, int64_t alignment) {
  AddressRange range = tensor.tile().extent();
  if (tensor.space == Space::scratchpad && range.size() > 0) {  // its last row has padding too
    range.end = Address(round_up(range.end.value, alignment));
  }
  const Kind kind = tensor.role == TensorRole::input    ? Kind::input
                    : tensor.role == TensorRole::output ? Kind::output
                                                        : Kind::tensor;
  return {kind, tensor.name, tensor.space, range, tensor.writer};
}

std::vector<Region> distinct(std::vector<Region> all) {
  // An operator of many passes declares the same room again and again.
  const auto key = [](const Region& one) {
    return std::tuple(one.range.begin, one.range.end, one.space, one.owner, one.kind);
  };
  std::ranges::stable_sort(all, {}, key);
  all.erase(std::ranges::unique(all, {}, key).begin(), all.end());
  return all;
}

}  // namespace

std::vector<Region> declared_regions(const Program& program, int64_t alignment) {
  std::vector<Region> all;
  all.reserve(program.tensors.size());
  for (const TensorDecl& tensor : program.tensors) {
    if (!tensor.transient) all.push_back(region_of(tensor, alignment));
  }
  for (const auto& [name, address, bytes, owner, space, core] : program.buffers) {
    all.push_back({Kind::buffer, name, space, {address, address + bytes}, owner, core});
  }
  for (const auto& [name, address, bytes] : program.constants) {
    all.push_back({Kind::constant, name, Space::memory, {address, address + std::ssize(bytes)}});
  }
  for (const auto& [name, address, block, line] : program.blocks) {
    all.push_back({Kind::block, name, Space::memory, {address, address + kParamRegisterBytes}});
  }
  return all;
}

std::string Region::title() const {
  return fmt::format("{} '{}'", kKindNames.at(static_cast<size_t>(kind)), printable(name));
}

void Regions::Index::add(const Region& region) {
  regions_.push_back(&region);
  reach_.push_back(reach_.empty() ? region.range.end : std::max(reach_.back(), region.range.end));
}

const Region* Regions::Index::around(AddressRange range, size_t op) const {
  // The latest result so far, since an earlier one in the same room is dead.
  const auto likelihood = [&](const Region& region) {
    const size_t owner = region.owner.value_or(op);
    return std::tuple(owner <= op, owner == op || region.kind != Kind::buffer, owner);
  };
  const auto begin_of = [](const Region* region) { return region->range.begin; };
  const Region* best = nullptr;
  for (size_t i = std::ranges::upper_bound(regions_, range.begin, {}, begin_of) - regions_.begin();
       i-- > 0 && reach_[i] >= range.end;) {
    if (regions_[i]->range.end < range.end) continue;
    if (best == nullptr || likelihood(*regions_[i]) > likelihood(*best)) best = regions_[i];
  }
  return best;
}

Regions::Regions(const Program& program, int64_t alignment, size_t core)
    : owners_(program.operators.size()), regions_(declared_regions(program, alignment)) {
  std::erase_if(regions_, [&](const Region& one) { return one.core.value_or(core) != core; });
  std::iota(owners_.begin(), owners_.end(), 0);
  for (const GroupDecl& group : program.groups) {
    for (size_t op = group.first; op <= group.last; ++op) owners_[op] = group.first;
  }
  for (Region& region : regions_) {
    if (region.owner) region.owner = owner_for(*region.owner);
  }
  regions_ = distinct(std::move(regions_));
  for (Memory& memory : memories_) memory.by_owner.resize(program.operators.size());
  for (const Region& region : regions_) {
    Memory& memory = memories_.at(static_cast<size_t>(region.space));
    memory.all.add(region);
    (region.owner ? memory.by_owner.at(*region.owner) : memory.shared).add(region);
  }
}

Regions::Home Regions::home_of(const Tile& tile, size_t op, bool writes) const {
  const auto& [all, shared, by_owner] = memories_.at(static_cast<size_t>(tile.space));
  if (all.empty() || tile.elements() == 0) return {};
  op = owner_for(op);
  const AddressRange range = tile.extent();
  if (const Region* home = shared.around(range, op)) return {home};
  if (const Region* home = by_owner[op].around(range, op)) return {home};

  // What starts in the operator's own room is not saved by another's having been larger. But it may
  // read a tensor that its result is replacing.
  const AddressRange first{tile.address, tile.address + 1};
  const Region* own = by_owner[op].around(first, op);
  if (own != nullptr && (writes || own->kind == Kind::buffer)) return {own, true};
  if (const Region* home = all.around(range, op)) return {home};

  const Region* left = all.around(first, op);
  return {left != nullptr ? left : all.around({range.end + -1, range.begin + 1}, op), true};
}

}  // namespace tilesim
