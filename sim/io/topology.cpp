#include "sim/io/topology.h"

#include <algorithm>

#include "compiler/import/blocks/node_builder.h"
#include "isa/base/units.h"
#include "sim/io/csv.h"

namespace tilesim {
namespace {

using enum DataType;

constexpr int64_t kMostLayers = 10'000;
constexpr int64_t kMostSize = 1 << 24;
constexpr std::array<std::string_view, 3> kProductColumns = {"M", "N", "K"};
constexpr std::array<std::string_view, 7> kConvolutionColumns = {
    "IFMAP Height", "IFMAP Width", "Filter Height", "Filter Width",
    "Channels",     "Num Filter",  "Strides"};
constexpr std::array<std::string_view, 6> kFormats = {"int8",    "int4",     "int16",
                                                      "float16", "bfloat16", "float32"};

std::vector<std::string> fields_of(std::string_view line, char separator) {
  std::vector<std::string> fields = csv_fields(line, separator);
  for (std::string& field : fields) field = std::string(trimmed(field));
  if (fields.size() > 1 && fields.back().starts_with('#')) fields.pop_back();  // a remark
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

struct Heading {
  char separator;
  Names columns;
};

/// Files spell a convolution's columns in many ways, and SCALE-Sim goes by their positions.
std::optional<Heading> heading_of(std::string_view line) {
  for (const char separator : kCsvSeparators) {
    if (line.find(separator) == std::string_view::npos) continue;
    const std::vector<std::string> fields = fields_of(lower_case(line), separator);
    if (fields.size() < 4) continue;
    if (fields[1] == "m" && fields[2] == "n" && fields[3] == "k")
      return Heading{separator, kProductColumns};
    if (fields[1].starts_with("ifmap") && fields[2].starts_with("ifmap"))
      return Heading{separator, kConvolutionColumns};
  }
  return std::nullopt;
}

bool is_blank(std::string_view line) {
  return line.find_first_not_of(" \t,;") == std::string_view::npos;
}

class TopologyReader {
 public:
  TopologyReader(Heading heading, const ImportOptions& options) : heading_(heading) {
    const std::string_view format = kFormats.at(
        index_of(options.weights.value_or("int8"), kFormats, "weight format of a topology"));
    weights_ = static_cast<DataType>(index_of(format, kDataTypeNames, "type"));
    for (const auto& [name, value] : options.dims) {
      index_of(name, std::array<std::string_view, 1>{"batch"}, "size");
      if (value < 1) throw InputError("its size 'batch' is {}; accepted: from 1", value);
      batch_ = value;
    }
    graph_.open_sizes = {{"batch", batch_}};
  }

  void add(std::string_view line) {
    std::vector<std::string> fields = fields_of(line, heading_.separator);
    if (fields.size() == 1 && std::ranges::count(line, heading_.separator) > 0) return;  // a title
    // Whatever stands beyond an empty column is a note.
    if (fields.size() > heading_.columns.size())
      fields.erase(std::find(fields.begin() + std::ssize(heading_.columns) + 1, fields.end(), ""),
                   fields.end());
    if (std::ssize(graph_.outputs) == kMostLayers)
      throw InputError("there are more layers than the {} that are accepted",
                       with_commas(kMostLayers));
    if (fields.size() == heading_.columns.size() + 2 &&
        fields.back().find(':') != std::string::npos) {
      if (fields.back() != "1:1") {
        throw InputError("the sparsity is {}; accepted: 1:1, with numerics.prune for all layers",
                         printable(fields.back()));
      }
      fields.pop_back();
    }
    if (fields.size() != heading_.columns.size() + 1) {
      throw InputError("found {}; accepted: a name, {}, and notes only beyond an empty column",
                       counted(std::ssize(fields), "field"), join(heading_.columns));
    }
    Ints sizes;
    for (const std::string_view column : heading_.columns) {
      const std::string& field = fields[sizes.size() + 1];
      if (Bounds{1, kMostSize}.contains(sizes.emplace_back(parse_integer(field).value_or(0))))
        continue;
      throw InputError("{} is '{}'; accepted: 1 to {}", column, printable(field), kMostSize);
    }
    sizes.size() == kProductColumns.size() ? add_product(fields[0], sizes)
                                           : add_convolution(fields[0], sizes);
  }

  Graph finish() && {
    if (graph_.outputs.empty())
      throw InputError("it has no layers; accepted: a line for each, under the heading");
    return std::move(graph_);
  }

 private:
  static TensorType with_scale(DataType element, const Dims& shape) {
    return {element, shape, is_float(element) ? Quantization() : Quantization{{1}, {0}}};
  }

  void add_layer(const std::string& name, OpKind kind, const Dims& input, const Dims& filter,
                 const Attributes& attributes) {
    const DataType data = is_packable(weights_) ? int8 : weights_;
    const std::string id = fmt::format("layer_{}", graph_.outputs.size());
    const TensorId x =
        graph_.add({id + ".input", id + ".input", with_scale(data, checked_shape(input, data))});
    const TensorType type = with_scale(weights_, checked_shape(filter, weights_, kMaxWeightBytes));
    const TensorId weights =
        graph_.add({id + ".weights", id + ".weights", type, absent_bytes(type.bytes())});
    const TensorId y = NodeBuilder(graph_, name.empty() ? id : name, "")
                           .infer(kind, {x, weights}, with_scale(data, {}), attributes);
    graph_.tensors[y].name = graph_.tensors[y].id = id;
    graph_.inputs.push_back(x);
    graph_.outputs.push_back(y);
  }

  void add_product(const std::string& name, const Ints& sizes) {
    add_layer(name, OpKind::fully_connected, {batch_ * sizes[0], sizes[2]}, {sizes[1], sizes[2]},
              {});
  }

  /// As in SCALE-Sim, a last window may hang over the edge, and with DP in its name a layer has the
  /// filters for each channel.
  void add_convolution(const std::string& name, const Ints& sizes) {
    const auto [channels, filters, step] = std::tuple(sizes[4], sizes[5], sizes[6]);
    Sliding sliding{.step = {step, step}};
    for (const size_t axis : {0, 1}) {
      const int64_t room = sizes[axis] - sizes[axis + 2];
      if (room < 0) {
        throw InputError("{} is {}; accepted: up to the {}, {}", kConvolutionColumns.at(axis + 2),
                         sizes[axis + 2], kConvolutionColumns.at(axis), sizes[axis]);
      }
      sliding.pad_after.at(axis) = round_up(room, step) - room;
    }
    const bool depthwise = name.find("DP") != std::string::npos;
    add_layer(
        name, depthwise ? OpKind::depthwise_conv_2d : OpKind::conv_2d,
        {batch_, sizes[0], sizes[1], channels},
        {depthwise ? 1 : filters, sizes[2], sizes[3], depthwise ? channels * filters : channels},
        ConvAttributes{sliding});
  }

  Heading heading_;
  DataType weights_;
  int64_t batch_ = 1;
  Graph graph_{.dialect = {.name = "workload", .reads_weights = false}};
};

}  // namespace

bool is_topology(std::string_view text) {
  const std::vector<std::string_view> lines = lines_of(text.substr(0, 4096));
  const auto first = std::ranges::find_if_not(lines, is_blank);
  try {
    return first != lines.end() && heading_of(*first);
  } catch (const InputError&) {
    return false;  // it is no table at all
  }
}

Graph import_topology(std::string_view text, const ImportOptions& options) {
  std::optional<TopologyReader> reader;
  for (int64_t number = 1; const std::string_view line : lines_of(text)) {
    const std::string place = fmt::format("line {}", number++);
    if (is_blank(line)) continue;
    if (reader) {
      with_context(place, [&] { reader->add(line); });
    } else if (const std::optional<Heading> heading = heading_of(line)) {
      reader.emplace(*heading, options);
    } else {
      throw InputError("{}: this is no heading of a topology", place);
    }
  }
  return std::move(reader.value()).finish();
}

}  // namespace tilesim
