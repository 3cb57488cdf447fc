// Einsum as transpositions, sums and matrix products, from left to right.

#include <algorithm>
#include <cctype>
#include <map>

#include "compiler/import/onnx/translations.h"
#include "isa/layout/axis_order.h"

namespace tilesim::onnx {
namespace {

/// A tensor with a letter for each axis. Those that an ellipsis stands for have digits, the last
/// being 9.
struct Operand {
  TensorId id;
  std::string labels;
};

bool has(std::string_view labels, char label) { return labels.find(label) != std::string::npos; }

template <class Keep>
std::string filtered(std::string labels, Keep keep) {
  std::erase_if(labels, std::not_fn(keep));
  return labels;
}

/// The ellipsis, if there is one, stands for `extra` axes.
std::string labels_of(std::string_view text, size_t extra) {
  std::string labels(text);
  const size_t dots = labels.find("...");
  if (dots != std::string::npos) labels.erase(dots, 3);
  if (!std::ranges::all_of(labels, [](unsigned char letter) { return std::isalpha(letter); })) {
    throw InputError("the equation has '{}'; accepted: letters, and one ellipsis", printable(text));
  }
  if (dots != std::string::npos)
    labels.insert(dots, std::string_view("0123456789").substr(10 - extra));
  return labels;
}

class Contraction {
 public:
  explicit Contraction(Call& call) : call_(call) {}

  Operand operand(TensorId id, std::string_view text) {
    const Dims shape = call_.shape(id);
    Operand term{id,
                 labels_of(text, shape.size() - std::min(labels_of(text, 0).size(), shape.size()))};
    if (term.labels.size() != shape.size()) {
      throw InputError("an input has shape {}; accepted: the axes of '{}'", bracketed(shape),
                       printable(text));
    }
    for (size_t i = 0; i < shape.size(); ++i) {
      int64_t& size = sizes_.try_emplace(term.labels[i], 1).first->second;
      size = broadcast_shape({size}, {shape[i]})[0];
    }
    return term;
  }

  /// Takes the diagonal of a label that is repeated, and sums over those that are not `needed`.
  Operand simplified(Operand term, std::string_view needed) {
    for (size_t i = 0; i < term.labels.size(); ++i) {
      const size_t twin = term.labels.find(term.labels[i], i + 1);
      if (twin != std::string::npos) return simplified(diagonal(term, i, twin), needed);
    }
    Ints axes;
    for (int64_t axis = 0; axis < std::ssize(term.labels); ++axis) {
      if (!has(needed, term.labels[axis])) axes.push_back(axis);
    }
    if (axes.empty()) return term;
    const TensorId wide = call_.cast(term.id, working_type(call_.element(term.id)));
    return {call_.reduced(OpKind::sum, wide, axes, false),
            filtered(term.labels, [&](char one) { return has(needed, one); })};
  }

  /// Each has only labels that the other has too, or that are `needed` later.
  Operand product(const Operand& a, const Operand& b, std::string_view needed, DataType result) {
    const std::string shared = filtered(a.labels, [&](char one) { return has(b.labels, one); });
    const std::string batch = filtered(shared, [&](char one) { return has(needed, one); });
    const std::string depth = filtered(shared, [&](char one) { return !has(needed, one); });
    const std::string rows = filtered(a.labels, [&](char one) { return !has(shared, one); });
    const std::string columns = filtered(b.labels, [&](char one) { return !has(shared, one); });
    const TensorId left = matrices(a, batch, rows, depth);
    const TensorId right = matrices(b, batch, depth, columns);
    const std::string labels = batch + rows + columns;
    if (is_float(result) && !depth.empty()) {
      return {call_.reshaped(call_.infer(OpKind::batch_matmul, {left, right}, {result}),
                             sizes_of(labels)),
              labels};
    }
    // The matrix unit has no wide integers, and nothing to do in an outer product.
    const Dims shape = call_.shape(right);
    const TensorId terms = call_.infer(OpKind::mul,
                                       {call_.reshaped(left, call_.shape(left).followed_by({1})),
                                        call_.reshaped(right, {shape[0], 1, shape[1], shape[2]})},
                                       {result});
    const TensorId sums = depth.empty() ? terms : call_.reduced(OpKind::sum, terms, {2}, false);
    return {call_.reshaped(sums, sizes_of(labels)), labels};
  }

  TensorId arranged(const Operand& term, std::string_view labels) {
    Dims order;
    for (const char label : labels) order.push_back(static_cast<int64_t>(term.labels.find(label)));
    return order == plain_order(order.size()) ? term.id : call_.transposed(term.id, order);
  }

 private:
  [[nodiscard]] Ints sizes_of(std::string_view labels) const {
    Ints sizes;
    for (const char label : labels) sizes.push_back(sizes_.at(label));
    return sizes;
  }

  TensorId matrices(const Operand& term, const std::string& batch, const std::string& rows,
                    const std::string& columns) {
    const std::string all = batch + rows + columns;
    TensorId id = arranged(term, all);
    if (const Dims full(sizes_of(all)); call_.shape(id) != full) id = call_.broadcast(id, full);
    const auto count = [&](std::string_view labels) { return Dims(sizes_of(labels)).product(); };
    return call_.reshaped(id, {count(batch), count(rows), count(columns)});
  }

  Operand diagonal(const Operand& term, size_t first, size_t second) {
    const Dims shape = call_.shape(term.id);
    if (shape[first] != shape[second]) {
      throw InputError("an input has shape {}; accepted: equal sizes for '{}'", bracketed(shape),
                       term.labels[first]);
    }
    Dims order;
    std::string labels;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (axis == first || axis == second) continue;
      order.push_back(static_cast<int64_t>(axis));
      labels += term.labels[axis];
    }
    const int64_t side = shape[first];
    const Dims both = {static_cast<int64_t>(first), static_cast<int64_t>(second)};
    const TensorId flat = call_.reshaped(call_.transposed(term.id, order.followed_by(both)),
                                         in_order(shape, order).followed_by({side * side}));
    return {call_.sliced(flat, order.size(), 0, side, side + 1), labels + term.labels[first]};
  }

  Call& call_;
  std::map<char, int64_t> sizes_;
};

/// Without an arrow, the result has the ellipsis and then the letters that occur once, in order.
std::string result_labels(std::string_view equation, std::string all) {
  std::ranges::sort(all);
  const auto is_digit = [](unsigned char label) { return std::isdigit(label) != 0; };
  std::string digits = filtered(all, is_digit);
  digits.erase(std::ranges::unique(digits).begin(), digits.end());
  const size_t arrow = equation.find("->");
  if (arrow == std::string::npos) {
    return digits + filtered(all, [&](char one) {
             return !is_digit(one) && std::ranges::count(all, one) == 1;
           });
  }
  std::string labels = labels_of(equation.substr(arrow + 2), digits.size());
  for (const char label : labels) {
    if (has(all, label) && std::ranges::count(labels, label) == 1) continue;
    throw InputError(
        "the equation's result has '{}'; accepted: each letter of the inputs once at most", label);
  }
  return labels;
}

}  // namespace

void einsum(Call& call, const Translation& /*row*/) {
  std::string equation = call.attribute<std::string>("equation").value_or("");
  std::erase(equation, ' ');
  const std::vector<std::string_view> texts =
      pieces(std::string_view(equation).substr(0, equation.find("->")), ',');
  if (texts.size() != call.input_count() || texts.empty()) {
    throw InputError("the equation is '{}'; accepted: a term for each of {}", printable(equation),
                     counted(static_cast<int64_t>(call.input_count()), "input"));
  }
  Contraction contraction(call);
  std::vector<Operand> terms;
  terms.reserve(texts.size());
  for (const std::string_view text : texts)
    terms.push_back(contraction.operand(call.input(terms.size()), text));
  const auto labels_from = [&](size_t first) {
    return join(std::span(terms).subspan(first), "", &Operand::labels);
  };
  const std::string wanted = result_labels(equation, labels_from(0));
  const DataType element = call.element(terms[0].id);
  Operand result = contraction.simplified(terms[0], wanted + labels_from(1));
  for (size_t i = 1; i < terms.size(); ++i) {
    const std::string needed = wanted + labels_from(i + 1);
    const Operand next = contraction.simplified(terms[i], needed + result.labels);
    result = contraction.product(result, next, needed,
                                 i + 1 < terms.size() ? working_type(element) : element);
  }
  call.set_result(call.cast(contraction.arranged(result, wanted), element));
}

}  // namespace tilesim::onnx
