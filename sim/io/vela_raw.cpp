#include "sim/io/vela_raw.h"

#include <set>

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/ethosu/payload.h"
#include "isa/types/elements.h"
#include "sim/io/npy.h"
#include "sim/io/zip.h"

namespace tilesim {
namespace {

class Arrays {
 public:
  explicit Arrays(ByteView file) : files_(unzip(file)) {}

  [[nodiscard]] bool has(const std::string& name) const { return files_.contains(name + ".npy"); }

  [[nodiscard]] ByteView bytes(const std::string& name) const {
    return with_context(name, [&] { return npy_bytes(file(name)); });
  }

  /// In row-major order. NumPy stores an empty list as floats.
  [[nodiscard]] std::vector<int64_t> integers(const std::string& name) const {
    return with_context(name, [&] {
      const Array array = parse_npy(file(name));
      if (!array.data.empty() && is_float(array.element)) {
        throw InputError("it is {}; accepted: integers", describe(array.element, array.shape));
      }
      return array.data.empty() ? std::vector<int64_t>()
                                : decode_integers(array.element, array.data);
    });
  }

  [[nodiscard]] int64_t integer(const std::string& name) const {
    const std::vector<int64_t> values = integers(name);
    if (values.size() == 1) return values[0];
    throw InputError("{} has {} values; accepted: 1", name, values.size());
  }

 private:
  [[nodiscard]] const Bytes& file(const std::string& name) const {
    if (has(name)) return files_.at(name + ".npy");
    throw InputError("the archive lacks it; accepted: a file as Vela wrote it");
  }

  std::map<std::string, Bytes> files_;
};

struct Operand {
  std::string name;
  TensorType type;
  int64_t region;
  int64_t offset;
};

Dims without_leading_ones(const Dims& shape) {
  const size_t ones =
      std::ranges::find_if(shape, [](int64_t size) { return size != 1; }) - shape.begin();
  return shape.part(ones, shape.size());
}

/// Whether one shape only joins neighbouring axes of the other.
bool is_regrouped(const Dims& a, const Dims& b) {
  const auto edges = [](const Dims& shape) {
    std::set<int64_t> products;
    for (size_t axes = 0; axes <= shape.size(); ++axes)
      products.insert(shape.part(0, axes).product());
    return products;
  };
  return a.product() == b.product() &&
         (std::ranges::includes(edges(a), edges(b)) || std::ranges::includes(edges(b), edges(a)));
}

TensorType type_of(int64_t element_bytes, std::span<const int64_t> sizes) {
  using enum DataType;
  for (const DataType element : {int8, int16, int32, int64}) {
    if (size_of(element) != element_bytes) continue;
    const Dims shape = checked_shape(sizes, element);
    const size_t rank = std::max<size_t>(without_leading_ones(shape).size() + 1, 2);
    return {element, shape.part(shape.size() - std::min(rank, shape.size()), shape.size())};
  }
  throw InputError("an element has {} bytes; accepted: 1, 2, 4 or 8", element_bytes);
}

/// `kind` is "input", "output" or "variable".
std::vector<Operand> operands_of(const Arrays& arrays, const std::string& kind) {
  const std::vector<int64_t> shapes = arrays.integers(kind + "_shape");
  const std::vector<int64_t> element_bytes = arrays.integers(kind + "_elem_size");
  const std::vector<int64_t> regions = arrays.integers(kind + "_region");
  const std::vector<int64_t> offsets = arrays.integers(kind + "_offset");
  const size_t count = offsets.size();
  check_node_count(count);
  if (element_bytes.size() != count || regions.size() != count ||
      (count > 0 && shapes.size() % count != 0)) {
    throw InputError(
        "the arrays {}_* differ in length; accepted: an entry in each for every tensor", kind);
  }
  std::vector<Operand> operands;
  operands.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    const std::string name = fmt::format("{}_{}", kind, i);
    const size_t rank = shapes.size() / count;
    const TensorType type = with_context(
        name, [&] { return type_of(element_bytes[i], std::span(shapes).subspan(i * rank, rank)); });
    operands.push_back({name, type, regions[i], offsets[i]});
  }
  return operands;
}

/// A region beyond the scratch regions is as large as its tensors need.
void make_room(vela::RegionSizes& sizes, std::span<const Operand> operands) {
  for (const auto& [name, type, region, offset] : operands) {
    if (region <= vela::kFastScratch || region >= std::ssize(sizes) || offset > kMaxTensorBytes)
      continue;
    sizes.at(region) =
        std::max(sizes.at(region), round_up(offset + type.bytes(), vela::kTensorAlignment));
  }
}

/// Such a kernel moves bytes, and may call them signed whatever they are.
bool only_moves(const ethosu::Kernel& kernel) {
  return !kernel.has_weights() && !kernel.is_elementwise() &&
         kernel.rows.taps * kernel.columns.taps == 1 &&
         kernel.ifm.precision == kernel.ofm.precision &&
         kernel.ifm.zero_point == kernel.ofm.zero_point && kernel.ifm.precision.is_signed;
}

/// The feature maps that the kernels compute with, from the first, or their results, from the last.
std::vector<const ethosu::FeatureMap*> maps_of(const ethosu::Stream& stream, bool results) {
  std::vector<const ethosu::FeatureMap*> maps;
  for (const ethosu::Operation& operation : stream.operations) {
    const ethosu::Kernel* kernel = operation.kernel();
    if (kernel == nullptr || only_moves(*kernel)) continue;
    maps.push_back(results ? &kernel->ofm : &kernel->ifm);
    if (!results && kernel->reads_ifm2()) maps.push_back(&*kernel->ifm2);
  }
  if (results) std::ranges::reverse(maps);
  return maps;
}

/// The feature map of bytes that tells most about an operand: the first that lies in it, or else
/// the first of all. Null if the stream computes with no bytes.
const ethosu::FeatureMap* use_of(const NpuCall& call, AddressRange range, bool is_output) {
  std::vector<const ethosu::FeatureMap*> maps = maps_of(call.stream, is_output);
  std::erase_if(maps, [](const ethosu::FeatureMap* map) { return map->precision.bytes != 1; });
  const auto own = std::ranges::find_if(maps, [&](const ethosu::FeatureMap* map) {
    return vela::lies_in(call, map->region, map->bases[0], range);
  });
  if (own != maps.end()) return *own;
  return maps.empty() ? nullptr : maps.front();
}

AddressRange range_of(const vela::Part& part, const Operand& operand) {
  const int64_t bytes = operand.type.bytes();
  const Address address = with_context(
      operand.name, [&] { return part.address_in(operand.region, operand.offset, bytes); });
  return {address, address + bytes};
}

TensorId add_operand(vela::Model& model, const Operand& operand, bool is_output) {
  vela::Part& part = model.parts[0];
  const AddressRange range = range_of(part, operand);
  (is_output ? part.outputs : part.inputs).push_back(range.begin);
  TensorType type = operand.type;
  const ethosu::FeatureMap* use = use_of(part.call, range, is_output);
  if (type.element == DataType::int8 && use != nullptr && !use->precision.is_signed) {
    type.element = DataType::uint8;
  }
  return model.graph.add({operand.name, operand.name, type});
}

/// As in TFLite, int8 state starts at its zero point, which the stream knows, and any other at 0.
void add_state(vela::Model& model, std::span<const Operand> variables) {
  const vela::Part& part = model.parts[0];
  std::set<Address> seen;
  for (const Operand& variable : variables) {
    const AddressRange range = range_of(part, variable);
    if (!seen.insert(range.begin).second) continue;
    const ethosu::FeatureMap* use = use_of(part.call, range, /*is_output=*/false);
    const bool centred =
        variable.type.element == DataType::int8 && use != nullptr && use->precision.is_signed;
    model.add_variable(
        {variable.name, range.begin, Bytes(range.size(), centred ? use->zero_point : 0)});
  }
}

void adopt_shape(Dims& shape, const Dims& given) {
  if (given.empty()) return;
  // A batch has its runs in place of a leading 1, or in front of it.
  const Dims row = given.part(1, given.size());
  const Dims run = !row.empty() && row[0] == 1 ? row : Dims{1}.followed_by(row);
  for (const Dims& seen : {given, run}) {
    if (seen.size() > kMaxRank || !is_regrouped(seen, shape)) continue;
    shape = seen;
    return;
  }
}

}  // namespace

bool is_vela_raw_file(ByteView file) {
  // An archive starts with the name of its first member, and so a cut one is still recognized.
  constexpr size_t kFirstName = 30;
  const std::string_view text = as_text(file);
  if (!text.starts_with("PK\x03\x04")) return false;
  return text.find("cmd_data.npy", kFirstName) != std::string_view::npos;
}

vela::Model import_vela_raw(ByteView file) {
  const Arrays arrays(file);
  ethosu::Stream stream = ethosu::read_payload(arrays.bytes("cmd_data")).stream;
  const std::vector<Operand> inputs = operands_of(arrays, "input");
  const std::vector<Operand> outputs = operands_of(arrays, "output");
  const std::vector<Operand> variables =
      arrays.has("variable_offset") ? operands_of(arrays, "variable") : std::vector<Operand>();
  if (arrays.has("variable_data")) {
    throw InputError("its variables have initial data; accepted: variables that start from reset");
  }

  // Vela's modes for the U55 have no dedicated SRAM, so there only the stream can prove it.
  const bool dedicated_sram = arrays.integer("scratch_fast_region") == vela::kFastScratch &&
                              (ethosu::npu_of(stream.model).product == 1 ||
                               vela::written_bytes(stream, vela::kFastScratch) > 0);
  vela::RegionSizes sizes{};
  sizes[vela::kScratch] = arrays.integer("scratch_shape");
  if (dedicated_sram) sizes[vela::kFastScratch] = arrays.integer("scratch_fast_shape");
  for (const auto* operands : {&inputs, &outputs, &variables}) make_room(sizes, *operands);
  vela::Model model;
  model.add_part(std::move(stream), arrays.bytes("weight_data"), sizes, dedicated_sram);

  Graph& graph = model.graph;
  for (const Operand& input : inputs) graph.inputs.push_back(add_operand(model, input, false));
  for (const Operand& output : outputs) graph.outputs.push_back(add_operand(model, output, true));
  graph.nodes.push_back({.inputs = {graph.inputs.begin(), graph.inputs.end()},
                         .outputs = graph.outputs,
                         .source_op = std::string(vela::kNpuOperator)});
  add_state(model, variables);
  check_dataflow(graph);
  model.finish();
  return model;
}

void adopt_inputs(vela::Model& model, GivenArrays given) {
  Graph& graph = model.graph;
  bool any_unsigned = false;
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i] == nullptr) continue;
    adopt_shape(graph.tensors[graph.inputs[i]].type.shape, given[i]->shape);
    any_unsigned = any_unsigned || given[i]->element == DataType::uint8;
  }
  if (!any_unsigned || !maps_of(model.parts[0].call.stream, /*results=*/true).empty()) return;
  for (Tensor& tensor : graph.tensors) {
    if (tensor.type.element == DataType::int8) tensor.type.element = DataType::uint8;
  }
}

}  // namespace tilesim
