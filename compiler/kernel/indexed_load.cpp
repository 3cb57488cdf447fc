#include "compiler/kernel/indexed_load.h"

#include "compiler/kernel/passes.h"
#include "isa/layout/axis_order.h"
#include "isa/timing/transfer_cost.h"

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

/// The three tiles have one shape, and `entry` is the first of the table's.
void emit_loads(Emission& emission, const Tile& table, const Tile& output, const Tile& entry,
                const Tile& indices) {
  const Roles roles = roles_of(entry, indices);
  const auto arranged = [&](const Dims& values, int64_t filler) {
    const Dims listed = in_order(values, roles.listed).widened(1, filler);
    return last_axes<3>(listed.followed_by(in_order(values, roles.within).widened(2, filler)), 0);
  };
  Instruction instruction{.opcode = Opcode::load_indexed,
                          .shape = arranged(output.shape, 1),
                          .dst_type = table.type,
                          .src_type = table.type,
                          .src2_type = indices.type,
                          .dst_strides = arranged(output.strides, 0),
                          .src_strides = arranged(entry.strides, 0),
                          .src2_strides = arranged(indices.strides, 0),
                          .entries = table.shape[0]};
  instruction.src_strides[0] = table.strides[0];
  for_each_index(in_order(output.shape, roles.repeated), [&](const Dims& index) {
    const auto at = [&](const Tile& tile) {
      return tile.address + index.dot(in_order(tile.strides, roles.repeated));
    };
    instruction.dst = at(output);
    instruction.src = at(entry);
    instruction.src2 = at(indices);
    emission.emit(instruction);
  });
}

/// Each entry is a transfer of its own, and each instruction waits for the loads before it.
Cycles load_cycles(Tile entry, const Dims& size, const Settings& settings) {
  for (size_t axis = 0; axis < size.size(); ++axis) {
    entry.shape[axis] = entry.strides[axis] == 0 ? 1 : size[axis];
  }
  const Route route =
      route_for(MemoryPlan::is_constant(entry) ? Access::constant : Access::read, settings);
  const Cycles each = transfer_occupancy(entry.permuted(storage_order(entry)), route, settings);
  return each * (size.product() / entry.elements()) + route.latency;
}

}  // namespace

void load_indexed(Emission& emission, const Tile& output, const Tile& table, const Tile& indices) {
  if (output.elements() == 0) return;
  Home stored{table};
  if (table.space == Space::scratchpad) {
    stored = emission.memory().in_memory(table.type, table.shape);
    emission.declare_buffer("table", stored.tile);
    copy(emission, stored.tile, table);
  }
  std::array tiles = {output, stored.tile.permuted(plain_order(table.rank()).part(1, table.rank())),
                      indices};
  for (Tile& tile : tiles) tile = tile.broadcast(output.shape).permuted(storage_order(output));
  merge_axes(tiles);
  const Tile& entry = tiles[1];

  const Settings& settings = emission.settings();
  const Nest nest{.extents = entry.shape,
                  .granules = Dims{settings.scratchpad.alignment}.widened(entry.rank(), 1),
                  .kept = {plain_order(entry.rank())},
                  .inputs = {operand_of("indices", tiles[2])},
                  .outputs = {operand_of("output", tiles[0])},
                  .compute = [&](const Dims& size) { return load_cycles(entry, size, settings); }};
  run_nest(emission, nest, [&](const Visit& visit) {
    Tile part = entry;
    part.address += visit.start.dot(entry.strides);
    part.shape = visit.size;
    emit_loads(emission, stored.tile, visit.outputs[0], part,
               visit.inputs[0].broadcast(visit.size));
  });
}

}  // namespace tilesim
