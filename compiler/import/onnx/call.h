#pragma once

#include <set>

#include "compiler/import/blocks/term.h"
#include "compiler/import/onnx/model.h"
#include "compiler/import/onnx/values.h"
#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim::onnx {

/// What products of this type add up to.
inline DataType sum_type(DataType element) { return is_float(element) ? element : DataType::int32; }

/// One ONNX node, as the function that translates it sees it. What the function cannot accept it
/// throws as an InputError. An input, attribute or output that it leaves alone is refused for it.
class Call : public NodeBuilder {
 public:
  /// Adds a body's nodes, with a label for their names, and gives its results.
  using Inliner = std::function<std::vector<TensorId>(const Body&, std::span<const TensorId>,
                                                      const std::string&)>;

  /// Every node that it adds has the names of `blank`.
  Call(Values& values, const SourceNode& source, const Node& blank, Inliner inliner);

  [[nodiscard]] int64_t opset() const { return opset_; }
  Values& values() { return values_; }

  [[nodiscard]] size_t input_count() const { return inputs_.size(); }
  [[nodiscard]] size_t output_count() const { return source_.outputs.size(); }
  [[nodiscard]] bool has_input(size_t i) const { return i < inputs_.size() && inputs_[i]; }
  [[nodiscard]] bool wants_output(size_t i) const {
    return i < output_count() && !source_.outputs[i].empty();
  }
  /// To ONNX, an integer is just that, whichever node made it.
  TensorId input(size_t i);
  std::optional<TensorId> optional_input(size_t i);
  /// The same for past keys or values, which stay in place if they are an input of the model.
  TensorId cache_input(size_t i);
  /// For an operator that only moves elements: the input with its one scale, if it has one.
  TensorId moved_input(size_t i);
  /// In float32, which it must be, or a narrower float.
  Term real_input(size_t i);
  /// The value of an input that decides a shape, or that input as a constant.
  TensorId known_input(size_t i, std::string_view role);
  int64_t integer_from(size_t i, std::string_view role);
  Ints integers_from(size_t i, std::string_view role);
  std::vector<float> reals_from(size_t i, std::string_view role);
  /// Empty unless they follow from constants alone.
  std::optional<Ints> known_integers(TensorId id);
  /// A list that was an attribute before opset `since`, and is input `i` from then on.
  std::optional<Ints> list(std::string_view name, size_t i, int64_t since);
  /// From here on, the node reads as one with these inputs, in this opset.
  void read_as(NodeInputs inputs, int64_t opset);

  /// Empty if the node does not have it.
  template <class T>
  std::optional<T> attribute(std::string_view name) {
    const Attribute* found = find_attribute(name);
    if (found == nullptr) return std::nullopt;
    if (const T* value = std::get_if<T>(found)) return *value;
    throw InputError("its attribute {} is of the wrong kind", name);
  }
  int64_t integer(std::string_view name, int64_t fallback);
  int64_t required_integer(std::string_view name);
  float real(std::string_view name, float fallback);
  bool flag(std::string_view name, bool fallback = false);
  /// The position of its text in `accepted`, whose first entry is the default.
  size_t choice(std::string_view name, std::initializer_list<std::string_view> accepted);
  /// For an attribute of which only the default is supported.
  void require_default(std::string_view name, int64_t fallback);
  /// For attributes that have no effect on any type or mode that is accepted.
  void without_effect(std::initializer_list<std::string_view> names);

  /// The results of the body in that attribute, for one pass of a loop if it has several.
  std::vector<TensorId> run(std::string_view attribute, std::span<const TensorId> arguments,
                            std::optional<int64_t> pass = {});

  void set_result(TensorId id, size_t i = 0);
  /// Rounded to the type of the first input.
  void set_real_result(const Term& value, size_t i = 0) {
    const TensorId wide = value.in(*this);
    set_result(cast(wide, element(input(0))), i);
  }
  [[nodiscard]] TensorId result() const { return results_.at(0).value(); }

  void check_all_used() const;
  void name_results();

 private:
  const Attribute* find_attribute(std::string_view name);
  TensorId stored_input(size_t i);
  void check_inputs_used() const;

  Values& values_;
  const SourceNode& source_;
  std::string name_;
  Inliner inliner_;
  int64_t opset_;
  TensorId first_own_;  // the tensors from here on are this node's
  NodeInputs inputs_;
  NodeInputs results_;
  std::set<size_t> used_inputs_;
  std::set<std::string, std::less<>> used_attributes_;
};

}  // namespace tilesim::onnx
