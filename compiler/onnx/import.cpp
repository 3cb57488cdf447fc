#include "compiler/onnx/import.h"

#include <set>

#include "compiler/graph/problems.h"
#include "compiler/onnx/translations.h"

namespace tilesim::onnx {
namespace {

class Importer {
 public:
  Importer(Model model, std::span<const Array* const> given)
      : model_(std::move(model)), values_(model_.opset, given) {
    for (const auto* list : {&model_.internal, &model_.outputs}) {
      for (const Declared& value : *list) declared_[value.name] = &value;
    }
  }

  Graph run() && {
    Graph& graph = values_.graph();
    for (const Declared& input : model_.inputs) {
      with_context(fmt::format("input '{}'", printable(input.name)), [&] { add_input(input); });
    }
    for (StoredTensor& stored : model_.constants) {
      values_.name(values_.constant(std::move(stored.array)), stored.name);
      if (!stored.problem.empty()) problems_[stored.name] = stored.problem;
    }
    for (const SourceNode& node : model_.nodes) add_node(node);
    for (const Declared& output : model_.outputs) {
      if (problems_.contains(output.name)) throw InputError("{}", problem_of(output.name));
      graph.outputs.push_back(values_.named(output.name));
    }
    if (graph.outputs.empty()) throw InputError("the model has no outputs");
    return std::move(values_).finish();
  }

 private:
  /// The array may have an axis of runs in front, or lack a leading 1.
  void add_input(const Declared& input) {
    if (!input.problem.empty()) throw InputError("{}", input.problem);
    const Array* array = values_.given(values_.graph().inputs.size());
    if (!input.shape && array == nullptr) throw InputError("it has no shape; give an array for it");
    const Dims seen = array == nullptr ? Dims() : array->shape;
    std::vector<int64_t> shape(seen.begin(), seen.end());
    if (input.shape) {
      shape.insert(shape.begin(), input.shape->size(), 1);
      shape.erase(shape.begin(), shape.end() - std::ssize(*input.shape));
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        const auto& [fixed, symbol] = (*input.shape)[axis];
        if (fixed) shape[axis] = *fixed;
        if (fixed || symbol.empty()) continue;
        // Runs of a batch repeat an input, but a symbol's axes do not, so those must agree.
        const int64_t size = symbols_.try_emplace(symbol, shape[axis]).first->second;
        if (array != nullptr && size != shape[axis]) {
          throw InputError("its size '{}' is {}; accepted: {}, as before", printable(symbol),
                           shape[axis], size);
        }
        shape[axis] = size;
      }
    }
    const TensorId id =
        values_.graph().add({.type = {input.element, checked_shape(shape, input.element)}});
    values_.name(id, input.name);
    values_.graph().inputs.push_back(id);
  }

  [[nodiscard]] std::string problem_of(const std::string& tensor) const {
    return fmt::format("tensor '{}': {}", printable(tensor), problems_.at(tensor));
  }

  /// Empty unless the file declares it in full.
  [[nodiscard]] std::optional<TensorType> declared_type(const std::string& name) const {
    const auto found = declared_.find(name);
    if (found == declared_.end()) return std::nullopt;
    const auto& [unused, element, sizes, problem] = *found->second;
    if (!sizes || !problem.empty()) return std::nullopt;
    std::vector<int64_t> shape;
    for (const auto& [fixed, symbol] : *sizes) {
      if (!fixed && !symbols_.contains(symbol)) return std::nullopt;
      shape.push_back(fixed ? *fixed : symbols_.at(symbol));
    }
    try {
      return TensorType{element, checked_shape(shape, element)};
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
      if (!type) untyped_.insert(name);
    }
    values_.add(std::move(node));
  }

  void add_node(const SourceNode& source) {
    Node blank{.name = source.name, .source_op = source.op};
    if (!source.outputs.empty() && (blank.name.empty() || !node_names_.insert(blank.name).second)) {
      blank.name = source.outputs[0];
    }
    const Translation* translation = find_translation(source.op);
    bool typed = true;
    for (const std::string& name : source.inputs) {
      if (problems_.contains(name)) blank.problem = problem_of(name);
      typed = typed && !untyped_.contains(name);
    }
    if (translation == nullptr) blank.problem = kUnknownOperator;
    if (!blank.problem.empty() || !typed) return add_failed(source, blank);

    Call call(values_, source, blank);
    try {
      translation->translate(call, *translation);
      call.check_all_used();
    } catch (const InputError& error) {
      blank.problem = error.what();
      return add_failed(source, blank);
    }
    call.name_results();
  }

  Model model_;
  Values values_;
  std::map<std::string, int64_t> symbols_;
  std::map<std::string, const Declared*> declared_;
  std::map<std::string, std::string> problems_;  // of constants
  std::set<std::string> untyped_;
  std::set<std::string> node_names_;
};

}  // namespace

Graph import_model(Model model, std::span<const Array* const> given) {
  return Importer(std::move(model), given).run();
}

}  // namespace tilesim::onnx
