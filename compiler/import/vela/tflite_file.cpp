#include "compiler/import/vela/tflite_file.h"

#include "compiler/import/tflite/inference.h"
#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/ethosu/payload.h"

namespace tilesim::vela {
namespace {

/// An `ethos-u` operator. Four inputs come before those that are the model's own tensors.
struct NpuOperator {
  ethosu::Payload payload;
  TensorId weights;
  TensorId scratch;
  TensorId fast_scratch;
  /// The rest of its inputs, and then its outputs.
  std::vector<TensorId> operands;
};

/// Several parts may each write a slice of one tensor, and more than one may list it.
void check_order(Graph graph) {
  std::set<TensorId> written;
  for (Node& node : graph.nodes) {
    if (!is_part(node)) continue;
    std::erase_if(node.outputs, [&](TensorId id) { return !written.insert(id).second; });
  }
  check_dataflow(graph);
}

class Importer {
 public:
  explicit Importer(tflite::Model file)
      : offsets_(std::move(file.arena_offsets)), variables_(file.main.variables) {
    size_t operations = 0;
    for (Node& node : file.main.graph.nodes) {
      if (!is_part(node)) continue;
      with_context(place_of(operators_.size()), [&] { take_operator(file.main.graph, node); });
      ethosu::check_operation_count(operations +=
                                    operators_.back().payload.stream.operations.size());
    }
    for (const Tensor& tensor : file.main.graph.tensors)
      stored_bytes_.push_back(tensor.type.bytes());
    check_order(file.main.graph);
    model_.graph = tflite::infer_shapes(std::move(file));
    offsets_.resize(model_.graph.tensors.size(), -1);
    stored_bytes_.resize(model_.graph.tensors.size());
    // Any tensor that an expansion has made may pass between two calls.
    for (TensorId id = 0; Tensor & made : model_.graph.tensors) {
      if (made.id.empty()) made.id = std::to_string(id);
      ++id;
    }
  }

  Model run() && {
    if (!operators_.empty()) lay_out_arena();
    for (const Node& node : model_.graph.nodes) {
      if (is_part(node)) with_context(place_of(model_.parts.size()), [&] { add_part(node); });
    }
    place_variables();
    model_.finish();
    return std::move(model_);
  }

 private:
  static std::string place_of(size_t part) { return fmt::format("ethos-u operator {}", part + 1); }

  [[nodiscard]] const Tensor& tensor(TensorId id) const { return model_.graph.tensors[id]; }
  [[nodiscard]] int64_t offset_of(TensorId id) const { return offsets_[id]; }
  [[nodiscard]] bool separate_io() const { return operators_[0].payload.separate_io; }

  /// Leaves the node only the tensors that pass between operators.
  void take_operator(Graph& graph, Node& node) {
    constexpr size_t kLeading = 4;
    if (!node.problem.empty()) throw InputError("{}", node.problem);
    std::vector<TensorId> ids;
    for (const std::optional<TensorId> id : node.inputs) {
      if (id) ids.push_back(*id);
    }
    if (ids.size() < std::max(kLeading, node.inputs.size())) {
      throw InputError(
          "it has {} inputs; accepted: the payload, the weights and two scratch "
          "tensors first, and none absent",
          ids.size());
    }
    ids.insert(ids.end(), node.outputs.begin(), node.outputs.end());
    operators_.push_back({ethosu::read_payload(graph.data_of(ids[0]).value_or(ByteView())),
                          ids[1],
                          ids[2],
                          ids[3],
                          {ids.begin() + kLeading, ids.end()}});

    node.inputs.erase(node.inputs.begin(), node.inputs.begin() + kLeading);
    // The stream has its own copy of a constant, and a variable is in place from the start.
    std::erase_if(node.inputs, [&](auto id) { return graph.data_of(*id).has_value(); });
    std::erase_if(node.outputs, [&](TensorId id) { return variables_.contains(id); });
    // Early versions list the scratch tensors as inputs, so that TFLite Micro keeps room for them.
    std::erase_if(graph.inputs, [&](TensorId id) { return id == ids[2] || id == ids[3]; });
  }

  /// No file names its memory mode. Without dedicated SRAM no stream uses the fast scratch tensor:
  /// Regor gives the other one twice, and the older compiler gives a second view of the arena.
  [[nodiscard]] bool has_dedicated_sram() const {
    return std::ranges::any_of(operators_, [&](const NpuOperator& op) {
      const ethosu::Stream& stream = op.payload.stream;
      const bool is_u65 = ethosu::npu_of(stream.model).product == 1;
      return op.fast_scratch != op.scratch && (written_bytes(stream, kFastScratch) > 0 ||
                                               (is_u65 && stored_bytes_[op.fast_scratch] == 0));
    });
  }

  /// Those that operators pass to each other. An input that nothing reads may have any offset.
  [[nodiscard]] std::set<TensorId> arena_tensors() const {
    std::set<TensorId> ids;
    if (separate_io()) return ids;
    for (const Node& node : model_.graph.nodes) {
      for (const std::optional<TensorId> id : node.inputs) {
        if (id) ids.insert(*id);
      }
      ids.insert(node.outputs.begin(), node.outputs.end());
    }
    std::erase_if(ids, [&](TensorId id) {
      return offset_of(id) < 0 || tensor(id).data || tensor(id).type.bytes() != stored_bytes_[id];
    });
    return ids;
  }

  void lay_out_arena() {
    const std::set<TensorId> placed = arena_tensors();
    int64_t bytes = 0;
    int64_t fast_bytes = 0;
    for (const TensorId id : placed) bytes = std::max(bytes, offset_of(id) + stored_bytes_[id]);
    for (const NpuOperator& op : operators_) {
      bytes = std::max(bytes, start_of(op.scratch) + stored_bytes_[op.scratch]);
      fast_bytes = std::max(fast_bytes, stored_bytes_[op.fast_scratch]);
    }
    const bool dedicated = has_dedicated_sram();
    arena_ = model_.add_region(bytes, arena_port(dedicated));
    if (dedicated) fast_scratch_ = model_.add_region(fast_bytes, ethosu::Port::axi0);
    for (const TensorId id : placed) model_.addresses[id] = arena_.range.begin + offset_of(id);
  }

  [[nodiscard]] int64_t start_of(TensorId scratch) const {
    return std::max<int64_t>(offset_of(scratch), 0);
  }

  void add_part(const Node& node) {
    NpuOperator& op = operators_[model_.parts.size()];
    Part& part = model_.parts.emplace_back(Part{{std::move(op.payload.stream)}});
    ethosu::Regions& regions = part.call.regions;
    if (!weights_.contains(op.weights)) {
      weights_[op.weights] = model_.add_weights(tensor(op.weights).data.value_or(ByteView()));
    }
    regions[kWeights] = weights_[op.weights];
    const Address scratch = arena_.range.begin + start_of(op.scratch);
    regions[kScratch] = {{scratch, scratch + stored_bytes_[op.scratch]}, arena_.port};
    regions[kFastScratch] = fast_scratch_.value_or(regions[kScratch]);
    if (separate_io()) add_io_regions(op, node, regions);

    for (const std::optional<TensorId> id : node.inputs) {
      part.inputs.push_back(address_of(id.value(), part, kInputs));
    }
    for (const TensorId id : node.outputs) part.outputs.push_back(address_of(id, part, kOutputs));
    for (const TensorId id : op.operands) {
      if (variables_.contains(id)) add_state(id, address_of(id, part));
    }
  }

  /// Each part has these regions to itself. Vela gives a tensor one offset, which therefore cannot
  /// tell where it lies if parts share an output, or if it is state.
  void add_io_regions(const NpuOperator& op, const Node& node, ethosu::Regions& regions) {
    const auto is_open = [&](TensorId id) {
      return written_.contains(id) || variables_.contains(id);
    };
    if (node.outputs.empty() || std::ranges::any_of(op.operands, is_open)) {
      throw InputError(
          "it has state, or uses an output of another part, and the file does not say "
          "where that lies; accepted: a file compiled without --separate-io-regions");
    }
    written_.insert(node.outputs.begin(), node.outputs.end());
    std::vector<TensorId> inputs;
    inputs.reserve(node.inputs.size());
    for (const std::optional<TensorId> id : node.inputs) inputs.push_back(id.value());
    regions[kInputs] = add_io_region(inputs);
    regions[kOutputs] = add_io_region(node.outputs);
  }

  /// If Vela leaves out one offset, the others are not right either. The tensors then lie in order.
  ethosu::Region add_io_region(std::span<const TensorId> ids) {
    const bool in_order = std::ranges::any_of(ids, [&](TensorId id) { return offsets_[id] < 0; });
    int64_t size = 0;
    for (const TensorId id : ids) {
      if (in_order) offsets_[id] = size;
      size = std::max(size, round_up(offsets_[id] + stored_bytes_[id], kTensorAlignment));
    }
    for (const TensorId id : ids) {
      for (const TensorId other : ids) {
        if (id < other) refuse_overlap(id, other);
      }
    }
    return model_.add_region(size, arena_.port);
  }

  void refuse_overlap(TensorId one, TensorId other) const {
    const auto range_of = [&](TensorId id) {
      return AddressRange{Address(offsets_[id]), Address(offsets_[id] + stored_bytes_[id])};
    };
    if (!range_of(one).overlaps(range_of(other))) return;
    throw InputError(
        "Vela has given '{}' and '{}' the same bytes; accepted: a file compiled without "
        "--separate-io-regions",
        printable(tensor(one).name), printable(tensor(other).name));
  }

  [[nodiscard]] Address address_of(TensorId id, const Part& part, int io_region = kScratch) const {
    return with_context(fmt::format("tensor '{}'", printable(tensor(id).name)), [&] {
      if (tensor(id).type.bytes() != stored_bytes_[id]) {
        throw InputError("it has {} bytes; accepted: {}, which Vela compiled for",
                         tensor(id).type.bytes(), stored_bytes_[id]);
      }
      const int region = separate_io() ? io_region : kScratch;
      const int64_t start =
          region == kScratch ? part.call.regions[kScratch].range.begin - arena_.range.begin : 0;
      return part.address_in(region, offset_of(id) - start, stored_bytes_[id]);
    });
  }

  /// A variable of the CPU's operators lies beside the arena, so that all their calls reach it.
  /// Reading and assigning it are then copies.
  void place_variables() {
    for (Node& node : model_.graph.nodes) {
      if (!node.uses_variable()) continue;
      const TensorId id = node.inputs[0].value();
      if (const auto initial = std::exchange(model_.graph.tensors[id].data, std::nullopt)) {
        model_.addresses[id] = allocate(model_.memory_bytes, std::ssize(*initial)).begin;
        model_.add_variable({tensor(id).name, model_.addresses[id], copy_of(*initial)});
      }
      if (node.kind == OpKind::assign_variable)
        model_.addresses[node.outputs[0]] = model_.addresses.at(id);
      node.inputs = {node.inputs.back()};
      node.kind = OpKind::reshape;
    }
  }

  /// Each step of an LSTM has a variable of its own, at the same address.
  void add_state(TensorId id, Address address) {
    if (!state_.insert(address).second) return;
    model_.add_variable({tensor(id).name, address, copy_of(tensor(id).data.value())});
  }

  Model model_;
  std::vector<NpuOperator> operators_;
  std::vector<int64_t> offsets_;       // by tensor
  std::vector<int64_t> stored_bytes_;  // by tensor
  std::set<TensorId> variables_;
  std::set<TensorId> written_;  // by the parts so far
  std::set<Address> state_;
  std::map<TensorId, ethosu::Region> weights_;
  ethosu::Region arena_;
  std::optional<ethosu::Region> fast_scratch_;
};

}  // namespace

Model import_tflite(tflite::Model file) { return Importer(std::move(file)).run(); }

}  // namespace tilesim::vela
