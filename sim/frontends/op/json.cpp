// Scripts rely on these keys: add, but never remove or rename.

#include <nlohmann/json.hpp>

#include "isa/base/text.h"
#include "sim/frontends/op/results.h"

namespace tilesim {
namespace {

using Json = nlohmann::ordered_json;
constexpr int kSchema = 1;

/// JSON has no numbers for these, so they are the strings "nan", "inf" and "-inf".
Json number(Real value) {
  const auto narrow = static_cast<double>(value);
  if (std::isfinite(narrow)) return narrow;
  return std::isnan(narrow) ? "nan" : narrow > 0 ? "inf" : "-inf";
}

Json tensor_json(const std::string& name, const Array& array, const Quantization& quantization) {
  Json json = {{"name", name},
               {"type", name_of(array.element)},
               {"shape", std::vector(array.shape.begin(), array.shape.end())},
               {"quantization", nullptr},
               {"values", Json::array()}};
  if (!quantization.scales.empty()) {
    json["quantization"] = {{"scales", quantization.scales},
                            {"zero_points", quantization.zero_points},
                            {"axis", quantization.axis}};
  }
  Json& values = json["values"];
  for (const Real value : stored_values(array)) {
    values.push_back(is_float(array.element) ? number(value) : Json(static_cast<int64_t>(value)));
  }
  return json;
}

Json tensor_json(const ReferenceComparison& comparison, TensorId id) {
  const Tensor& tensor = comparison.graph.tensors[id];
  return tensor_json(tensor.name, array_in(comparison.graph, id, comparison.values),
                     tensor.type.quantization);
}

Json result_json(const ReferenceComparison& comparison, const CheckedTensor& checked) {
  Json exact = Json::array();
  Json bounds = Json::array();
  for (const Expected& expected : checked.expected) {
    exact.push_back(number(expected.ideal));
    bounds.push_back(number(expected.bound()));
  }
  Json json = tensor_json(comparison, checked.id);
  json["op"] = name_of(comparison.graph.nodes[checked.node].kind);
  json["exact"] = std::move(exact);
  json["bounds"] = std::move(bounds);
  json["failures"] = checked.verdict.failures;
  json["saturated"] = checked.verdict.saturated;
  return json;
}

Json block_json(const BlockDecl& declared) {
  const BlockLayout& layout = declared.block.layout();
  Json json = {
      {"name", declared.name}, {"layout", layout.name}, {"address", declared.address.value}};
  for (size_t i = 0; i < layout.fields.size(); ++i) {
    json["fields"][std::string(layout.fields[i].name)] = declared.block.values()[i];
  }
  return json;
}

}  // namespace

void require_fit_for_json(const Graph& graph) {
  constexpr int64_t kMostElements = 1 << 22;  // each takes some 200 bytes on the way
  for (const Tensor& tensor : graph.tensors) {
    if (tensor.type.shape.product() <= kMostElements) continue;
    throw InputError("{} has {} elements; accepted with --json: up to {}", tensor.name,
                     with_commas(tensor.type.shape.product()), with_commas(kMostElements));
  }
}

std::string to_json(const ReferenceComparison& comparison, bool with_instructions) {
  Json json = {{"schema", kSchema},
               {"format", comparison.graph.dialect.name},
               {"within_bounds", comparison.failure().empty()}};
  for (const char* list : {"operands", "stages", "results", "blocks"}) json[list] = Json::array();
  for (const std::optional<TensorId> id : comparison.graph.nodes[0].inputs) {
    json["operands"].push_back(tensor_json(comparison, *id));
  }
  for (const auto& [name, values] : comparison.stages) {
    json["stages"].push_back(tensor_json(name, values, {}));
  }
  for (const CheckedTensor& checked : comparison.checked) {
    json["results"].push_back(result_json(comparison, checked));
  }
  for (const BlockDecl& block : comparison.program.blocks)
    json["blocks"].push_back(block_json(block));
  if (with_instructions) json["instructions"] = instruction_lines(comparison.program);
  json["report"] = Json::parse(to_json(comparison.report));
  return json.dump(2) + '\n';
}

}  // namespace tilesim
