#pragma once

// A model that Vela has compiled, from any of its file formats, with its memory laid out.

#include <map>

#include "compiler/graph/graph.h"
#include "isa/program/offload.h"

namespace tilesim::vela {

/// The regions that Vela's streams use. The last two come only with `--separate-io-regions`.
inline constexpr int kWeights = 0;
inline constexpr int kScratch = 1;
inline constexpr int kFastScratch = 2;
inline constexpr int kInputs = 3;
inline constexpr int kOutputs = 4;

/// Vela rounds up each tensor's room to this, and its transfers may copy all of that.
inline constexpr int64_t kTensorAlignment = 16;

using RegionSizes = std::array<int64_t, ethosu::kRegionCount>;

/// The `source_op` of a node that stands for a part.
inline constexpr std::string_view kNpuOperator = "CUSTOM ethos-u";

inline bool is_part(const Node& node) { return node.source_op == kNpuOperator; }

/// What one command stream computes.
struct Part {
  /// Its `owners` count from the first of `rows`.
  NpuCall call;
  std::vector<OperatorDecl> rows;
  /// Where the stream has each input and output of its node.
  std::vector<Address> inputs;
  std::vector<Address> outputs;

  /// Throws an InputError unless so many bytes at `offset` lie within the region.
  [[nodiscard]] Address address_in(int64_t region, int64_t offset, int64_t bytes) const;
};

struct Model {
  /// Its nodes are the parts, in order, and the operators that are left to the CPU.
  Graph graph;
  std::vector<Part> parts;
  /// Of the tensors that must lie in a certain place.
  std::map<TensorId, Address> addresses;
  std::vector<ConstantDecl> constants;
  std::vector<size_t> variables;  // as in a Program
  int64_t memory_bytes = 0;

  [[nodiscard]] NpuModel npu() const { return parts.at(0).call.stream.model; }

  /// Each of these takes more memory.
  ethosu::Region add_weights(ByteView weights);
  ethosu::Region add_region(int64_t bytes, ethosu::Port port);
  /// A part that shares no region with another.
  Part& add_part(ethosu::Stream stream, ByteView weights, const RegionSizes& sizes,
                 bool dedicated_sram);

  void add_variable(ConstantDecl initial) {
    variables.push_back(constants.size());
    constants.push_back(std::move(initial));
  }

  /// The last step of an import. It gives the parts their rows and their operands their addresses,
  /// with a copy by the CPU wherever a tensor cannot simply lie where a stream has it.
  void finish();
};

/// Takes `bytes` from a memory of which `used` are taken. Throws an InputError if they are too
/// many.
AddressRange allocate(int64_t& used, int64_t bytes);

/// Where the scratch region, the inputs and the outputs lie. With dedicated SRAM, which holds only
/// the fast scratch region, that is DRAM.
inline ethosu::Port arena_port(bool dedicated_sram) {
  return dedicated_sram ? ethosu::Port::axi1 : ethosu::Port::axi0;
}

/// A tensor like `id`, to copy it to.
TensorId add_twin(Graph& graph, TensorId id);
/// A node that copies the elements in their order. `op` names it in the report.
Node copy_node(const Graph& graph, std::string op, TensorId from, TensorId to);

/// How large a region must be for all that the stream writes there.
int64_t written_bytes(const ethosu::Stream& stream, int region);

/// Whether the byte at `offset` in one of the call's regions lies in `range`.
bool lies_in(const NpuCall& call, int region, int64_t offset, AddressRange range);

/// The position of the last operation whose result starts in `range`.
std::optional<size_t> last_writer(const NpuCall& call, AddressRange range);

}  // namespace tilesim::vela
