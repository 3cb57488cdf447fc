#include "compiler/import/vela/model.h"

#include "compiler/import/vela/rows.h"
#include "compiler/ops/op_def.h"
#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/ethosu/dense.h"
#include "isa/program/checks.h"

namespace tilesim::vela {
namespace {

std::vector<int64_t> count_uses(const Graph& graph) {
  std::vector<int64_t> uses(graph.tensors.size());
  for (const Node& node : graph.nodes) {
    for (const std::optional<TensorId> id : node.inputs) {
      if (id) ++uses[*id];
    }
  }
  for (const TensorId id : graph.outputs) ++uses[id];
  return uses;
}

void place_operands(Model& model) {
  Graph& graph = model.graph;
  const std::vector<int64_t> uses = count_uses(graph);
  auto part = model.parts.begin();
  for (Node& node : std::exchange(graph.nodes, {})) {
    for (size_t i = 0; is_part(node) && i < node.inputs.size(); ++i) {
      const TensorId id = node.inputs[i].value();
      const Address wanted = part->inputs[i];
      const bool constant = graph.tensors[id].data.has_value();
      // A stream may overwrite its inputs.
      if (uses[id] == 1 && !constant) model.addresses.try_emplace(id, wanted);
      const auto placed = model.addresses.find(id);
      if (!constant && placed != model.addresses.end() && placed->second == wanted) continue;
      const TensorId copy = add_twin(graph, id);
      graph.nodes.push_back(copy_node(graph, "COPY", id, copy));
      model.addresses[copy] = wanted;
      node.inputs[i] = copy;
    }
    if (is_part(node)) {
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        model.addresses[node.outputs[i]] = part->outputs[i];
      }
      ++part;
    }
    graph.nodes.push_back(std::move(node));
  }
}

}  // namespace

Address Part::address_in(int64_t region, int64_t offset, int64_t bytes) const {
  if (region <= kWeights || region >= ethosu::kRegionCount) {
    throw InputError("it lies in region {}; accepted: 1 to {}", region, ethosu::kRegionCount - 1);
  }
  const AddressRange range = call.regions.at(region).range;
  if (offset < 0 || offset > range.size() - bytes) {
    throw InputError(
        "its {} bytes lie at offset {} of region {}; accepted: within that region's {}", bytes,
        offset, region, range.size());
  }
  return range.begin + offset;
}

ethosu::Region Model::add_weights(ByteView weights) {
  const AddressRange range = allocate(memory_bytes, std::ssize(weights));
  if (!weights.empty()) constants.push_back({"weights", range.begin, copy_of(weights)});
  return {range, ethosu::Port::axi1, /*read_only=*/true};
}

ethosu::Region Model::add_region(int64_t bytes, ethosu::Port port) {
  return {allocate(memory_bytes, bytes), port};
}

Part& Model::add_part(ethosu::Stream stream, ByteView weights, const RegionSizes& sizes,
                      bool dedicated_sram) {
  Part& part = parts.emplace_back(Part{{std::move(stream)}});
  part.call.regions[kWeights] = add_weights(weights);
  for (int region = kScratch; region < ethosu::kRegionCount; ++region) {
    part.call.regions.at(region) =
        add_region(sizes.at(region), arena_port(dedicated_sram && region != kFastScratch));
  }
  return part;
}

void Model::finish() {
  if (parts.empty()) throw InputError("no part of it runs on an Ethos-U");
  for (size_t i = 0; i < parts.size(); ++i) {
    const NpuModel model = parts[i].call.stream.model;
    if (model != npu()) {
      throw InputError("it has parts for {} and for {}; accepted: one NPU",
                       ethosu::npu_of(npu()).name(), ethosu::npu_of(model).name());
    }
    add_rows(parts[i], parts.size() > 1 ? fmt::format("{}:", i + 1) : "");
  }
  place_operands(*this);
}

AddressRange allocate(int64_t& used, int64_t bytes) {
  // The NPU's bursts are cut by offsets within a region, as if it were aligned at least to this.
  constexpr int64_t kAlignment = 256;
  const Address begin(round_up(used, kAlignment));
  if (bytes < 0 || bytes > kMaxTensorBytes) {
    throw InputError("a region has {} bytes; accepted: 0 to {}", bytes, kMaxTensorBytes);
  }
  used = begin.value + bytes;
  if (used > kSegmentBytes) {
    throw InputError("memory takes {} bytes or more; accepted: up to 4 GiB", with_commas(used));
  }
  return {begin, begin + bytes};
}

TensorId add_twin(Graph& graph, TensorId id) {
  const Tensor& tensor = graph.tensors[id];
  return graph.add({.name = tensor.name + ".copy",
                    .id = fmt::format("{}.copy{}", tensor.id, graph.tensors.size()),
                    .type = tensor.type,
                    .strides = tensor.strides});
}

Node copy_node(const Graph& graph, std::string op, TensorId from, TensorId to) {
  Node node = make_node(OpKind::reshape);
  node.name = graph.tensors[to].name;
  node.source_op = std::move(op);
  node.inputs = {from};
  node.outputs = {to};
  return node;
}

int64_t written_bytes(const ethosu::Stream& stream, int region) {
  int64_t end = 0;
  for (const ethosu::Operation& operation : stream.operations) {
    const ethosu::Kernel* kernel = operation.kernel();
    const ethosu::Transfer* transfer = operation.transfer();
    if (kernel != nullptr && kernel->ofm.region == region) {
      const ethosu::Extent extent = extent_of(kernel->ofm);
      end = std::max(end, extent.offset + extent.bytes);
    }
    if (transfer != nullptr && transfer->destination.region == region) {
      const auto [inner, outer] = transfer->counts;
      end = std::max(end,
                     transfer->destination.offset_of(inner - 1, outer - 1) + transfer->run_bytes);
    }
  }
  return round_up(end, ethosu::kBrick * 4);  // a whole brick of the widest elements
}

bool lies_in(const NpuCall& call, int region, int64_t offset, AddressRange range) {
  if (region == ethosu::kSharedBuffer) return false;
  const Address address = call.regions.at(region).range.begin + offset;
  return range.begin <= address && address < range.end;
}

std::optional<size_t> last_writer(const NpuCall& call, AddressRange range) {
  for (size_t i = call.stream.operations.size(); i-- > 0;) {
    const ethosu::Kernel* kernel = call.stream.operations[i].kernel();
    const ethosu::Transfer* transfer = call.stream.operations[i].transfer();
    if ((kernel != nullptr && lies_in(call, kernel->ofm.region, kernel->ofm.bases[0], range)) ||
        (transfer != nullptr &&
         lies_in(call, transfer->destination.region, transfer->destination.offset, range))) {
      return i;
    }
  }
  return std::nullopt;
}

}  // namespace tilesim::vela
