#include "compiler/codegen/tile_instance.h"

namespace tilesim {
namespace {

/// What an instruction's axes stand for: the list of indices, and two within an entry. It is
/// repeated along the others.
struct Roles {
  Dims listed;
  Dims within;
  Dims repeated;
};

Roles roles_of(const Tile& entry, const Tile& indices) {
  Roles roles;
  Dims shared;  // the axes along which one index serves
  for (const int64_t axis : storage_order(entry)) {
    if (entry.strides[axis] != 0) {
      (indices.strides[axis] == 0 ? shared : roles.repeated).push_back(axis);
    } else if (roles.listed.empty()) {
      roles.listed = {axis};
    } else {
      const bool longer = entry.shape[axis] > entry.shape[roles.listed[0]];
      roles.repeated.push_back(longer ? std::exchange(roles.listed[0], axis) : axis);
    }
  }
  const size_t surplus = shared.size() - std::min<size_t>(shared.size(), 2);
  roles.repeated = roles.repeated.followed_by(shared.part(0, surplus));
  roles.within = shared.part(surplus, shared.size());
  return roles;
}

}  // namespace

void emit_tile(InstructionSelector& selector, const LoopNest& nest, const IndexedBody& /*body*/,
               const TileInstance& tile) {
  const bool stores = IndexedBody::stores(nest);
  const Tile& source = tile.inputs[IndexedBody::kSource];
  const Tile listed = (stores ? source : tile.outputs[0]).broadcast(tile.size);
  const Tile& table = stores ? tile.outputs[0] : source;
  const Tile entry = table.permuted(plain_order(table.rank()).part(1, table.rank()));
  const Tile indices = tile.inputs[IndexedBody::kIndices].broadcast(tile.size);
  const Roles roles = roles_of(entry, indices);
  const auto arranged = [&](const Dims& values, int64_t filler) {
    const Dims listed = in_order(values, roles.listed).widened(1, filler);
    return last_axes<3>(listed.followed_by(in_order(values, roles.within).widened(2, filler)), 0);
  };
  Instruction instruction{.opcode = stores ? Opcode::store_indexed : Opcode::load_indexed,
                          .shape = arranged(listed.shape, 1),
                          .dst_type = table.type,
                          .src_type = table.type,
                          .src2_type = indices.type,
                          .dst_strides = arranged(listed.strides, 0),
                          .src_strides = arranged(entry.strides, 0),
                          .src2_strides = arranged(indices.strides, 0),
                          .entries = table.shape[0]};
  instruction.src_strides[0] = table.strides[0];
  if (stores) std::swap(instruction.dst_strides, instruction.src_strides);
  selector.loops(in_order(listed.shape, roles.repeated), [&](const Dims& index) {
    const auto at = [&](const Tile& whole) {
      return whole.address + index.dot(in_order(whole.strides, roles.repeated));
    };
    instruction.dst = at(stores ? entry : listed);
    instruction.src = at(stores ? listed : entry);
    instruction.src2 = at(indices);
    selector.emit(instruction);
  });
}

}  // namespace tilesim
