#include "compiler/import/onnx/import.h"

#include <set>

#include "compiler/graph/problems.h"
#include "compiler/import/onnx/translations.h"

namespace tilesim::onnx {
namespace {

std::string declaration_of(const Declared& value) {
  if (!value.problem.empty()) return "as the model declares it, " + value.problem;
  const auto size_text = [](const Declared::Size& size) {
    return size.fixed            ? std::to_string(*size.fixed)
           : size.symbol.empty() ? "?"
                                 : printable(size.symbol);
  };
  return fmt::format("the model declares {}{}", value.element ? name_of(*value.element) : "",
                     value.shape ? '[' + join(*value.shape, ", ", size_text) + ']' : "");
}

class Importer {
 public:
  Importer(Model model, GivenArrays given)
      : model_(std::move(model)), values_(model_.opset, given) {
    for (const auto* list : {&model_.internal, &model_.outputs}) {
      for (const Declared& value : *list) declared_[value.name] = &value;
    }
  }

  Graph run(const InputShapes& inputs) && {
    Graph& graph = values_.graph();
    graph.open_sizes = inputs.open_sizes;
    for (const OpenSize& size : inputs.open_sizes) symbols_[size.name] = size.value;
    for (const Declared& input : model_.inputs) {
      const Dims shape = checked_input_shape(input, inputs.shapes[graph.inputs.size()]);
      graph.inputs.push_back(
          graph.add({.type = {*input.element, shape}, .is_cache = input.is_past()}));
      values_.name(graph.inputs.back(), input.name);
    }
    for (StoredTensor& stored : model_.constants) {
      const std::string name = stored.name;
      values_.name(add_constant(std::move(stored)), name);
    }
    for (; position_ < model_.nodes.size(); ++position_) add_node(model_.nodes[position_]);
    for (const Declared& output : model_.outputs) {
      const TensorId id = graph.outputs.emplace_back(values_.named(output.name));
      if (problems_.contains(id)) throw InputError("{}", problems_[id]);
      check_declared("output", output);
    }
    // Inside a model, shapes often stay behind when its inputs are edited, and runtimes drop them.
    for (Declared value : model_.internal) {
      value.shape.reset();
      if (values_.has(value.name) && !problems_.contains(values_.named(value.name)))
        check_declared("tensor", value);
    }
    if (graph.outputs.empty()) throw InputError("the model has no outputs");
    return std::move(values_).finish();
  }

 private:
  /// A file that expects another result means something else than we make of it.
  void check_declared(std::string_view role, const Declared& value) {
    if (refused_.contains(values_.named(value.name))) return;
    const TensorType& type = values_.graph().tensors[values_.named(value.name)].type;
    const auto agrees = [](const Declared::Size& size, int64_t found) {
      return size.fixed.value_or(found) == found;
    };
    if (value.problem.empty() && value.element.value_or(type.element) == type.element &&
        (!value.shape || std::ranges::equal(*value.shape, type.shape, agrees))) {
      return;
    }
    throw InputError("{} '{}' is computed as {}, but {}", role, printable(value.name),
                     describe(type.element, type.shape), declaration_of(value));
  }

  TensorId add_constant(StoredTensor stored) {
    const std::string problem =
        stored.problem.empty()
            ? ""
            : fmt::format("tensor '{}': {}", printable(stored.name), stored.problem);
    const TensorId id = values_.constant(std::move(stored));
    if (!problem.empty()) problems_[id] = problem;
    return id;
  }

  /// Empty unless the file declares it in full.
  [[nodiscard]] std::optional<TensorType> declared_type(const std::string& name) const {
    const auto found = declared_.find(values_.label() + name);
    if (found == declared_.end()) return std::nullopt;
    const auto& [unused, element, sizes, problem] = *found->second;
    if (!sizes || !element) return std::nullopt;
    std::vector<int64_t> shape;
    for (const auto& [fixed, symbol, usual] : *sizes) {
      if (!fixed && !symbols_.contains(symbol)) return std::nullopt;
      shape.push_back(fixed ? *fixed : symbols_.at(symbol));
    }
    try {
      return TensorType{*element, checked_shape(shape, *element)};
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  /// Stands in for a node that was not translated. Where the file gives the types of its results,
  /// the nodes after it can still be checked.
  void add_failed(const SourceNode& source, Node node) {
    for (const std::string& name : source.inputs) {
      if (!name.empty()) node.inputs.emplace_back(values_.named(name));
    }
    for (const std::string& name : source.outputs) {
      if (name.empty()) continue;
      const std::optional<TensorType> type = declared_type(name);
      node.outputs.push_back(values_.graph().add({.type = type.value_or(TensorType())}));
      values_.name(node.outputs.back(), name);
      refused_.insert(node.outputs.back());
      if (!type) untyped_.insert(node.outputs.back());
    }
    values_.graph().nodes.push_back(std::move(node));
    ++failures_;
  }

  void add_node(const SourceNode& source) {
    static constexpr Translation kOwnFunction{"", own_function};
    const std::string& label = values_.label();
    Node blank{.name = label + source.name,
               .problem = source.problem,
               .source_op = source.op,
               .position = position_};
    if (!source.outputs.empty() &&
        (source.name.empty() || !node_names_.insert(blank.name).second)) {
      blank.name = label + source.outputs[0];
    }
    const Translation* translation =
        source.attributes.contains(kFunctionBody) ? &kOwnFunction : find_translation(source.op);
    bool typed = true;
    for (const std::string& name : source.inputs) {
      if (name.empty()) continue;
      const TensorId id = values_.named(name);
      if (problems_.contains(id)) blank.problem = problems_[id];
      typed = typed && !untyped_.contains(id);
    }
    if (translation == nullptr) blank.problem = kUnknownOperator;
    if (!blank.problem.empty() || !typed) return add_failed(source, blank);

    Call call(values_, source, blank,
              [this](const Body& body, auto arguments, const std::string& own) {
                return guard_([&] { return add_body(body, arguments, own); });
              });
    try {
      translation->translate(call, *translation);
      call.check_all_used();
    } catch (const InputError& error) {
      blank.problem = error.what();
      return add_failed(source, blank);
    } catch (const FailedInside&) {
      // Or else the refused nodes would pass for ones that no output needs.
      blank.inputs.assign(refused_.begin(), refused_.end());
      return add_failed(source, blank);
    }
    call.name_results();
  }

  std::vector<TensorId> add_body(const Body& body, std::span<const TensorId> arguments,
                                 const std::string& label) {
    if (arguments.size() != body.inputs.size()) {
      throw InputError("it passes {}; accepted by its body: {}",
                       counted(std::ssize(arguments), "tensor"), body.inputs.size());
    }
    values_.begin_body(label);
    const struct Scope {
      Values& values;
      ~Scope() { values.end_body(); }
    } scope{values_};
    for (size_t i = 0; i < arguments.size(); ++i) values_.bind(arguments[i], body.inputs[i]);
    for (const StoredTensor& stored : body.constants) {
      if (!body_constants_.contains(&stored)) body_constants_[&stored] = add_constant(stored);
      values_.bind(body_constants_[&stored], stored.name);
    }
    const int64_t failures = failures_;
    for (const SourceNode& node : body.nodes) add_node(node);
    std::vector<TensorId> results;
    for (const std::string& name : body.outputs) {
      const TensorId id = results.emplace_back(values_.named(name));
      if (problems_.contains(id)) throw InputError("{}", problems_[id]);
      if (untyped_.contains(id)) throw FailedInside();
    }
    if (failures_ > failures) throw FailedInside();
    return results;
  }

  Model model_;
  Values values_;
  std::map<std::string, int64_t> symbols_;
  std::map<std::string, const Declared*> declared_;
  std::map<TensorId, std::string> problems_;  // of constants
  std::set<TensorId> refused_;                // the results of nodes that were not translated
  std::set<TensorId> untyped_;
  int64_t failures_ = 0;
  size_t position_ = 0;  // in the main graph
  InliningGuard guard_;
  std::map<const StoredTensor*, TensorId> body_constants_;  // which all passes share
  std::set<std::string> node_names_;
};

}  // namespace

Graph import_model(Model model, GivenArrays given, const GivenSizes& dims) {
  const InputShapes inputs = settle_input_shapes(model.inputs, given, dims);
  return Importer(std::move(model), given).run(inputs);
}

}  // namespace tilesim::onnx
