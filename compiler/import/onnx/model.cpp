#include "compiler/import/onnx/model.h"

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <set>

#include "compiler/graph/graph.h"
#include "isa/base/error.h"
#include "isa/base/file.h"
#include "isa/base/text.h"
#include "isa/base/units.h"
#include "isa/types/elements.h"

namespace tilesim::onnx {
namespace {

namespace proto = ::onnx;

constexpr int64_t kOldestOpset = 7;  // before it, broadcasting had other rules
// Those of ONNX 1.24.
constexpr int64_t kNewestOpset = 29;
constexpr int64_t kNewestIrVersion = 14;
constexpr int64_t kNewestForeignOpset = 1;  // in each other domain that we have operators of

bool is_default_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string full_name(const std::string& domain, const std::string& op) {
  return is_default_domain(domain) ? op : domain + '.' + op;
}

/// Empty if there is no such type.
std::string type_name(int64_t code) {
  // These are newer than some of the ONNX libraries that we build with.
  constexpr int64_t kFirstNew = 17;
  constexpr std::array kNew = {"float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
                               "uint4",        "int4",           "float4e2m1", "float8e8m0",
                               "uint2",        "int2",           "float6e2m3", "float6e3m2"};
  if (code >= kFirstNew && code < kFirstNew + std::ssize(kNew)) return kNew.at(code - kFirstNew);
  return lower_case(proto::TensorProto::DataType_Name(static_cast<int>(code)));
}

/// Without raw data, everything narrower than 64 bits but float32 is in a list of int32.
Bytes listed_data(const proto::TensorProto& stored, DataType element) {
  if (element == DataType::float32) return copy_of(bytes_of(stored.float_data()));
  if (element == DataType::int64) return copy_of(bytes_of(stored.int64_data()));
  const std::vector<int64_t> values(stored.int32_data().begin(), stored.int32_data().end());
  if (is_packable(element)) element = DataType::uint8;  // two in each
  const Bounds bounds = is_float(element) ? unsigned_bounds(bits_of(element)) : bounds_of(element);
  for (const int64_t value : values) {
    if (bounds.contains(value)) continue;
    throw InputError("it holds {}; accepted: {} to {}", value, bounds.min, bounds.max);
  }
  Bytes bytes(values.size() * size_of(element));
  encode_integers(element, values, bytes);
  return bytes;
}

Declared declared(const proto::ValueInfoProto& info) {
  Declared result{info.name()};
  if (info.type().value_case() == proto::TypeProto::VALUE_NOT_SET) return result;
  try {
    if (!info.type().has_tensor_type()) throw InputError("it is no tensor; accepted: tensors");
    const int64_t code = info.type().tensor_type().elem_type();
    if (code != proto::TensorProto::UNDEFINED) result.element = element_type(code);
  } catch (const InputError& error) {
    result.problem = error.what();
  }
  if (!info.type().tensor_type().has_shape()) return result;
  result.shape.emplace();
  for (const auto& size : info.type().tensor_type().shape().dim()) {
    // Some exporters write -1 for a size that is not known.
    const bool fixed = size.has_dim_value() && size.dim_value() >= 0;
    result.shape->push_back(
        {fixed ? std::optional(size.dim_value()) : std::nullopt, size.dim_param()});
  }
  return result;
}

/// The call of a function, while that is read.
struct Caller {
  /// Null for one that the function has, but the call does not give.
  std::map<std::string, const proto::AttributeProto*> attributes;
  std::set<std::string> absent_inputs;
  int depth = 0;
};

class Reader {
 public:
  explicit Reader(const std::string& path) : path_(path) {}

  Model run(const proto::ModelProto& source) && {
    read_versions(source);
    for (const auto& function : source.functions()) {
      functions_.emplace(full_name(function.domain(), function.name()), &function);
    }
    const proto::GraphProto& graph = source.graph();
    std::set<std::string> constants;
    for (const proto::TensorProto& stored : graph.initializer()) {
      constants.insert(model_.constants.emplace_back(tensor(stored, /*may_map=*/true)).name);
    }
    for (const proto::SparseTensorProto& stored : graph.sparse_initializer()) {
      constants.insert(stored.values().name());
      model_.constants.push_back(
          {stored.values().name(), {}, "it is sparse; accepted: dense tensors"});
    }
    for (const auto& info : graph.input()) {
      (constants.contains(info.name()) ? model_.optional_inputs : model_.inputs)
          .push_back(declared(info));
    }
    for (const auto& info : graph.output()) model_.outputs.push_back(declared(info));
    for (const auto& info : graph.value_info()) model_.internal.push_back(declared(info));
    for (const proto::NodeProto& node : graph.node()) model_.nodes.push_back(node_of(node, {}));
    return std::move(model_);
  }

  StoredTensor tensor(const proto::TensorProto& stored, bool may_map = false) {
    try {
      const DataType element = element_type(stored.data_type());
      const bool external = stored.data_location() == proto::TensorProto::EXTERNAL;
      const Dims shape =
          checked_shape(std::vector(stored.dims().begin(), stored.dims().end()), element,
                        external && may_map ? kMaxWeightBytes : kMaxTensorBytes);
      const int64_t bytes = ceil_div(shape.product() * bits_of(element), 8);
      const SharedBytes file = external ? external_data(stored, bytes) : SharedBytes();
      const Bytes listed =
          external || stored.has_raw_data() ? Bytes() : listed_data(stored, element);
      const ByteView data = external                ? file
                            : stored.has_raw_data() ? bytes_of(stored.raw_data())
                                                    : listed;
      if (std::ssize(data) != bytes) {
        throw InputError("it has {} bytes of data; accepted for {}: {}", data.size(),
                         describe(element, shape), bytes);
      }
      if (is_packable(element)) {
        return {stored.name(), {element, shape, unpack_rows(element, data, shape.product())}};
      }
      if (external && may_map) return {stored.name(), {element, shape}, "", file};
      return {stored.name(), {element, shape, copy_of(data)}};
    } catch (const InputError& error) {
      return {stored.name(), {}, error.what()};
    }
  }

 private:
  void read_versions(const proto::ModelProto& source) {
    if (source.ir_version() > kNewestIrVersion) {
      throw InputError("the ONNX IR version is {}; accepted: up to {}", source.ir_version(),
                       kNewestIrVersion);
    }
    for (const auto& opset : source.opset_import()) {
      if (!is_default_domain(opset.domain())) {
        foreign_opsets_[opset.domain()] =
            std::max(foreign_opsets_[opset.domain()], opset.version());
        continue;
      }
      if (opset.version() < kOldestOpset || opset.version() > kNewestOpset) {
        throw InputError("the ONNX opset is {}; accepted: from {} to {}", opset.version(),
                         kOldestOpset, kNewestOpset);
      }
      model_.opset = opset.version();
    }
  }

  /// A model from a stranger must not be able to read other files, even through a link.
  const SharedBytes& external_file(const std::string& location) {
    namespace fs = std::filesystem;
    const std::string path = path_beside(path_, location);
    if (const auto found = files_.find(path); found != files_.end()) return found->second;
    std::error_code error;
    const fs::path folder = fs::weakly_canonical(fs::absolute(path_).parent_path(), error);
    const fs::path inside =
        fs::weakly_canonical(fs::absolute(path), error).lexically_relative(folder);
    if (error || inside.empty() || *inside.begin() == ".." || fs::path(location).is_absolute()) {
      throw InputError("its data is in '{}'; accepted: a file within the model's folder",
                       printable(location));
    }
    if (!fs::is_regular_file(path, error)) {
      throw InputError("its data is in '{}', and there is no such file", printable(path));
    }
    model_.included.push_back(path);
    return files_[path] = map_file(path);
  }

  SharedBytes external_data(const proto::TensorProto& stored, int64_t wanted) {
    std::map<std::string, std::string> entries = {{"offset", "0"},
                                                  {"length", std::to_string(wanted)}};
    for (const auto& entry : stored.external_data()) entries[entry.key()] = entry.value();
    const SharedBytes& file = external_file(entries["location"]);
    const int64_t offset = parse_integer(entries["offset"]).value_or(-1);
    const int64_t length = parse_integer(entries["length"]).value_or(-1);
    if (offset < 0 || length < 0 || length > std::ssize(file) - offset) {
      throw InputError("its data is {} bytes at {} of '{}', which has {}",
                       printable(entries["length"]), printable(entries["offset"]),
                       printable(entries["location"]), file.size());
    }
    return file.sharing(ByteView(file).subspan(offset, length));
  }

  Attribute attribute(const proto::AttributeProto& given, const Caller& caller) {
    switch (given.type()) {
      case proto::AttributeProto::INT: return given.i();
      case proto::AttributeProto::FLOAT: return given.f();
      case proto::AttributeProto::STRING: return given.s();
      case proto::AttributeProto::INTS:
        return std::vector(given.ints().begin(), given.ints().end());
      case proto::AttributeProto::FLOATS:
        return std::vector(given.floats().begin(), given.floats().end());
      case proto::AttributeProto::TENSOR: return tensor(given.t());
      case proto::AttributeProto::STRINGS:
        return std::vector(given.strings().begin(), given.strings().end());
      case proto::AttributeProto::GRAPH: return body_of(given.g(), caller);
      default: return {};
    }
  }

  std::shared_ptr<const Body> body_of(const proto::GraphProto& graph, const Caller& caller) {
    auto body = std::make_shared<Body>();
    for (const auto& stored : graph.initializer()) body->constants.push_back(tensor(stored));
    for (const auto& info : graph.input()) body->inputs.push_back(info.name());
    for (const auto& info : graph.output()) body->outputs.push_back(info.name());
    for (const auto& node : graph.node()) body->nodes.push_back(node_of(node, caller));
    return body;
  }

  std::shared_ptr<const Body> body_of(const proto::FunctionProto& function, const SourceNode& call,
                                      Caller own) {
    auto body = std::make_shared<Body>();
    for (const std::string& name : function.attribute()) own.attributes.emplace(name, nullptr);
    for (size_t i = 0; const std::string& name : function.input()) {
      const size_t position = i++;
      if (position >= call.inputs.size() || call.inputs[position].empty()) {
        own.absent_inputs.insert(name);
      } else {
        body->inputs.push_back(name);
      }
    }
    body->outputs.assign(function.output().begin(), function.output().end());
    for (const auto& node : function.node()) body->nodes.push_back(node_of(node, own));
    return body;
  }

  /// A reference to an attribute of the function around the node gives way to that of the call.
  static Caller attributes_of(const proto::NodeProto& stored, const Caller& caller,
                              SourceNode& node) {
    Caller own{.depth = caller.depth + 1};
    for (const auto& given : stored.attribute()) {
      const auto referred = caller.attributes.find(given.ref_attr_name());
      const proto::AttributeProto* value =
          referred != caller.attributes.end() ? referred->second : &given;
      if (value == nullptr) continue;
      if (own.attributes.emplace(given.name(), value).second && value->ref_attr_name().empty())
        continue;
      node.problem = fmt::format(
          "its attribute '{}' {}; accepted: one value", printable(given.name()),
          value->ref_attr_name().empty() ? "is there twice" : "refers to one that no call gives");
    }
    return own;
  }

  SourceNode node_of(const proto::NodeProto& stored, const Caller& caller) {
    check_node_count(++nodes_);
    if (caller.depth > kMaxNesting)
      throw InputError("its subgraphs and functions nest too deep; accepted: {}", kMaxNesting);
    SourceNode node{full_name(stored.domain(), stored.op_type()),
                    stored.name(),
                    {stored.input().begin(), stored.input().end()},
                    {stored.output().begin(), stored.output().end()}};
    for (std::string& name : node.inputs) {
      if (caller.absent_inputs.contains(name)) name.clear();
    }
    const Caller own = attributes_of(stored, caller, node);
    if (const auto function = functions_.find(node.op); function != functions_.end()) {
      if (functions_.count(node.op) > 1)
        node.problem = "the model defines several functions of this name; accepted: one";
      node.attributes.emplace(kFunctionBody, body_of(*function->second, node, own));
      return node;
    }
    if (is_default_domain(stored.domain()) && model_.opset == 0) {
      throw InputError("the model uses {}, and names no opset for it", printable(node.op));
    }
    if (const int64_t opset = foreign_opsets_[stored.domain()]; opset > kNewestForeignOpset) {
      node.problem =
          fmt::format("the opset of its domain is {}; accepted: {}", opset, kNewestForeignOpset);
    }
    Caller within = caller;
    within.depth = own.depth;
    for (const auto& [name, given] : own.attributes) {
      if (name != kFunctionBody) node.attributes.emplace(name, attribute(*given, within));
    }
    return node;
  }

  const std::string& path_;
  Model model_;
  std::map<std::string, int64_t> foreign_opsets_;
  std::multimap<std::string, const proto::FunctionProto*> functions_;
  size_t nodes_ = 0;
  std::map<std::string, SharedBytes> files_;
};

}  // namespace

void Model::override_constant(const std::string& name) {
  const auto input = std::ranges::find(optional_inputs, name, &Declared::name);
  if (input == optional_inputs.end()) {
    throw InputError(
        "'{}' is an initializer that the model does not list among its inputs, so it cannot be "
        "replaced",
        printable(name));
  }
  inputs.push_back(std::move(*input));
  optional_inputs.erase(input);
  std::erase_if(constants, [&](const StoredTensor& constant) { return constant.name == name; });
}

/// The format has no signature, but Protobuf writes fields in order, and the first is the version.
bool is_onnx_file(ByteView bytes) {
  return bytes.size() > 2 && bytes[0] == 0x08 && bytes[1] < 0x80;
}

Model read_model(ByteView file, const std::string& path) {
  proto::ModelProto source;
  if (!source.ParseFromArray(file.data(), static_cast<int>(file.size())) || !source.has_graph()) {
    throw InputError("the ONNX file is damaged or cut short, or is no model ({} bytes)",
                     file.size());
  }
  return Reader(path).run(source);
}

StoredTensor read_tensor(ByteView file, const std::string& path) {
  proto::TensorProto source;
  if (!source.ParseFromArray(file.data(), static_cast<int>(file.size())) ||
      !source.has_data_type()) {
    throw InputError("the file is damaged or cut short, or is no ONNX tensor ({} bytes)",
                     file.size());
  }
  StoredTensor stored = Reader(path).tensor(source);
  if (stored.problem.empty()) return stored;
  // The file does not say what it is, and a sequence or a map also parses as a tensor.
  throw InputError("read as an ONNX tensor, {}", stored.problem);
}

DataType element_type(int64_t code) {
  if (const std::optional<DataType> type = find_type(&TypeDef::onnx, code)) return *type;
  const std::string name = type_name(code);
  throw InputError("its type is {}{}; accepted: {}", code, name.empty() ? "" : " (" + name + ")",
                   join(kDataTypeNames));
}

}  // namespace tilesim::onnx
