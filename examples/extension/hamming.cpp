// An instruction for binary networks and similarity search: how many bits differ between two
// strings of bytes. Add it with -DTILESIM_EXTENSIONS=examples/extension/hamming.cpp.

#include <tilesim/extension.h>

#include <algorithm>
#include <bit>

namespace {

namespace api = tilesim::api;

void require_bytes(const std::string& name, const api::Operands& operands) {
  const std::string type = operands.tile(name).type;
  if (type != "uint8") throw api::Error(name + "_type is " + type + "; accepted: uint8");
}

void check(const api::Operands& operands) {
  require_bytes("src", operands);
  require_bytes("src2", operands);
  const std::string type = operands.tile("dst").type;
  if (type != "int16" && type != "int32") {
    throw api::Error("dst_type is " + type + "; accepted: int16, int32");
  }
}

/// Each element of a source is only the start of a string, so its tile gains an axis.
api::Footprint footprint(const api::Operands& operands) {
  api::Footprint tiles{operands.tile("dst"), {operands.tile("src"), operands.tile("src2")}};
  for (api::Tile& source : tiles.reads) {
    source.shape.push_back(operands.value("length"));
    source.strides.push_back(1);
  }
  return tiles;
}

/// Each lane takes a byte a cycle, and the lanes work on one pair of strings at a time.
api::Cost cost(const api::Timing& timing) {
  const int64_t lanes = timing.setting("vector.lanes");
  int64_t work = (timing.value("length") + lanes - 1) / lanes;
  for (const int64_t size : timing.tile("dst").shape) work *= size;
  return {.startup = timing.setting("vector.startup"), .work = work};
}

void execute(api::Execution& execution) {
  const std::vector<int64_t> a = execution.integers(0);
  const std::vector<int64_t> b = execution.integers(1);
  const int64_t length = execution.value("length");
  std::vector<int64_t> distances(a.size() / length);
  for (size_t i = 0; i < a.size(); ++i) {
    distances[i / length] += std::popcount(static_cast<uint8_t>(a[i] ^ b[i]));
  }
  const int64_t limit = execution.parameter("limit");
  for (int64_t& distance : distances) distance = std::min(distance, limit);
  execution.write(distances);
}

const api::Extension kHamming(
    "hamming",
    {{.opcode = 0xC0,
      .mnemonic = "vhamming",
      .summary = "`dst` = the number of bits in which the strings at `src` and `src2` differ.",
      .sources = 2,
      .operands = {{.name = "length", .meaning = "bytes in a string", .min = 1, .max = 1024}},
      .parameters =
          {{.name = "limit", .meaning = "highest result", .default_value = INT16_MAX, .min = 0}},
      .check = check,
      .footprint = footprint,
      .cost = cost,
      .execute = execute}});

}  // namespace
