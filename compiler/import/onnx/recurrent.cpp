// RNN, GRU and LSTM, unrolled. The products with the input do not depend on earlier steps, so they
// are one matrix product. Each step then has one with the state, and the gates' arithmetic.

#include "compiler/import/onnx/formulas.h"
#include "compiler/import/onnx/translations.h"

namespace tilesim::onnx {
namespace {

using Texts = std::vector<std::string>;

enum RecurrentInput : uint8_t { kData, kWeights, kRecurrence, kBias, kLengths, kFirstState };
constexpr size_t kPeepholeInput = 7;

/// An activation with its parameters, after the layer's `clip`.
using GateFunction = std::function<Term(const Term&)>;

/// One direction of a layer.
struct Direction {
  Call& call;
  int64_t index;
  int64_t hidden;
  std::span<const GateFunction> functions;
  Activation clip;

  [[nodiscard]] TensorId own(size_t input) const {
    return call.at(call.cast(call.input(input), DataType::float32), 0, index);
  }
  /// Of the last axis, or of the first.
  [[nodiscard]] Term gate(TensorId all, int64_t which) const {
    return term(call.sliced(all, call.shape(all).size() - 1, which * hidden, hidden));
  }
  [[nodiscard]] TensorId rows(TensorId all, int64_t first, int64_t count) const {
    return call.sliced(all, 0, first * hidden, count * hidden);
  }
  [[nodiscard]] Term activated(size_t function, const Term& sum) const {
    return functions[function](limited(sum, clip));
  }
};

/// From the step's products with the input, and the state: the next state. Its first part is the
/// output.
using Cell = std::function<std::vector<Term>(TensorId, std::span<const TensorId>)>;
/// The bias of the products with the state may be absent.
using CellMaker = Cell(const Direction&, TensorId recurrence, std::optional<TensorId> bias);

Cell plain_cell(const Direction& way, TensorId recurrence, std::optional<TensorId> bias) {
  return [=](TensorId from_input, std::span<const TensorId> state) -> std::vector<Term> {
    return {
        way.activated(0, term(from_input) + term(way.call.weighed(state[0], recurrence, bias)))};
  };
}

/// The gates are update, reset and candidate.
Cell gru_cell(const Direction& way, TensorId recurrence, std::optional<TensorId> bias) {
  const bool resets_product = way.call.flag("linear_before_reset");
  const int64_t together = resets_product ? 3 : 2;
  const auto part = [&](int64_t first, int64_t count) {
    const TensorId weights = way.rows(recurrence, first, count);
    return std::pair(weights, bias ? std::optional(way.rows(*bias, first, count)) : bias);
  };
  const auto early = part(0, together);
  const auto late = resets_product ? early : part(2, 1);
  return [=](TensorId from_input, std::span<const TensorId> state) -> std::vector<Term> {
    Call& call = way.call;
    const TensorId from_state = call.weighed(state[0], early.first, early.second);
    const TensorId both =
        way.activated(0, Term(OpKind::add, {term(call.sliced(from_input, 1, 0, 2 * way.hidden)),
                                            term(call.sliced(from_state, 1, 0, 2 * way.hidden))}))
            .in(call);
    const Term update = way.gate(both, 0);
    const Term reset = way.gate(both, 1);
    const Term recalled =
        resets_product
            ? reset * way.gate(from_state, 2)
            : term(call.weighed((reset * term(state[0])).in(call), late.first, late.second));
    const Term candidate = way.activated(1, way.gate(from_input, 2) + recalled);
    return {(1.0F - update) * candidate + update * term(state[0])};
  };
}

/// The gates are input, output, forget and candidate.
Cell lstm_cell(const Direction& way, TensorId recurrence, std::optional<TensorId> bias) {
  const bool is_coupled = way.call.flag("input_forget");
  std::vector<Term> peepholes;
  for (int64_t gate = 0; gate < 3 && way.call.has_input(kPeepholeInput); ++gate)
    peepholes.push_back(way.gate(way.own(kPeepholeInput), gate));
  return [=](TensorId from_input, std::span<const TensorId> state) -> std::vector<Term> {
    Call& call = way.call;
    const TensorId sums =
        call.apply(OpKind::add, {from_input, call.weighed(state[0], recurrence, bias)});
    const auto opened = [&](int64_t gate, const Term& cell) {
      const Term sum = way.gate(sums, gate);
      return way.activated(0, peepholes.empty() ? sum : sum + peepholes[gate] * cell);
    };
    const Term before = term(state[1]);
    const Term admit = opened(0, before);
    const Term forget = is_coupled ? 1.0F - admit : opened(2, before);
    const Term cell = forget * before + admit * way.activated(1, way.gate(sums, 3));
    return {opened(1, cell) * way.functions[2](cell), cell};
  };
}

struct LayerKind {
  int64_t gates;
  size_t states;
  Texts activations;
  CellMaker* make_cell;
};

class RecurrentLayer {
 public:
  RecurrentLayer(Call& call, LayerKind kind)
      : call_(call),
        kind_(std::move(kind)),
        order_(call.choice("direction", {"forward", "reverse", "bidirectional"})),
        directions_(order_ == 2 ? 2 : 1),
        time_axis_(call.opset() >= 14 && call.flag("layout") ? 1 : 0),
        data_(call.real_input(kData).in(call)),
        steps_(call.shape(data_, 3, "input")[time_axis_]),
        batch_(call.shape(data_)[1 - time_axis_]),
        hidden_(call.shape(call.input(kRecurrence), 3, "recurrence")[2]) {}

  void run() {
    check_shapes();
    const std::vector<GateFunction> functions = activations();
    const float limit = call_.real("clip", Activation().max);
    // By output, and then by direction.
    std::vector<std::vector<TensorId>> results(1 + kind_.states);
    for (int64_t index = 0; index < directions_; ++index) {
      const size_t count = kind_.activations.size();
      const Direction way{call_,
                          index,
                          hidden_,
                          std::span(functions).subspan(index * count, count),
                          {-limit, limit}};
      for (size_t i = 0; const TensorId result : unrolled(way)) results[i++].push_back(result);
    }
    for (size_t i = 0; i < results.size(); ++i) {
      if (!call_.wants_output(i)) continue;
      const auto axis = static_cast<int64_t>(time_axis_) + (i == 0 ? 1 : 0);
      call_.set_real_result(term(call_.stacked(results[i], axis)), i);
    }
  }

 private:
  void check_shapes() {
    call_.require_default("hidden_size", hidden_);
    const int64_t rows = kind_.gates * hidden_;
    const auto require = [&](size_t input, const Dims& shape, std::string_view role) {
      if (call_.has_input(input)) call_.require_shape(call_.input(input), shape, role);
    };
    require(kWeights, {directions_, rows, call_.shape(data_)[2]}, "weights tensor");
    require(kRecurrence, {directions_, rows, hidden_}, "recurrence");
    require(kBias, {directions_, 2 * rows}, "bias");
    require(kLengths, {batch_}, "sequence_lens tensor");
    Dims state = {directions_, batch_, hidden_};
    std::swap(state[0], state[time_axis_]);
    for (size_t i = 0; i < kind_.states; ++i) require(kFirstState + i, state, "initial state");
    if (kind_.states == 2) require(kPeepholeInput, {directions_, 3 * hidden_}, "peepholes tensor");
  }

  /// Each takes the next of the parameters, if it has such a one.
  std::vector<GateFunction> activations() {
    Texts names;
    for (int64_t i = 0; i < directions_; ++i)
      names.insert(names.end(), kind_.activations.begin(), kind_.activations.end());
    const Texts given = call_.attribute<Texts>("activations").value_or(names);
    if (given.size() < names.size())
      throw InputError("it has {} activations; accepted: {}", given.size(), names.size());
    std::array<std::vector<float>, 2> lists = {
        call_.attribute<std::vector<float>>("activation_alpha").value_or(std::vector<float>()),
        call_.attribute<std::vector<float>>("activation_beta").value_or(std::vector<float>())};
    std::vector<GateFunction> functions;
    for (const std::string& name : given) {
      const Formula& own = formula_named(name);
      const auto next = [&](size_t i) {
        const auto [attribute, usual] = own.parameters.at(i);
        std::vector<float>& list = lists.at(i);
        if (attribute.empty() || list.empty()) return usual;
        const float value = list.front();
        list.erase(list.begin());
        return value;
      };
      functions.emplace_back(
          [&own, a = next(0), b = next(1)](const Term& x) { return own.of(x, a, b); });
    }
    return functions;
  }

  /// For each sequence, whether it has that step. Empty if all have.
  std::optional<Term> has_step(int64_t time) {
    if (!call_.has_input(kLengths)) return std::nullopt;
    const TensorId lengths = call_.input(kLengths);
    const auto is_longer = [&](int64_t length) { return length > time; };
    if (const std::optional<Ints> known = call_.known_integers(lengths);
        known && std::ranges::all_of(*known, is_longer)) {
      return std::nullopt;
    }
    const Term now = term(call_.counting(time, {}));
    return term(call_.reshaped(lengths, {batch_, 1})) > now;
  }

  /// The outputs of all steps, if they are wanted, and then the last state.
  std::vector<TensorId> unrolled(const Direction& way) {
    std::array<std::optional<TensorId>, 2> biases;
    for (size_t i = 0; i < 2 && call_.has_input(kBias); ++i)
      biases.at(i) = way.rows(way.own(kBias), static_cast<int64_t>(i) * kind_.gates, kind_.gates);
    const TensorId from_input = call_.weighed(data_, way.own(kWeights), biases[0]);
    const Cell cell = kind_.make_cell(way, way.own(kRecurrence), biases[1]);
    std::vector<TensorId> state;
    for (size_t input = kFirstState; state.size() < kind_.states; ++input) {
      state.push_back(call_.has_input(input)
                          ? call_.at(call_.real_input(input).in(call_), time_axis_, way.index)
                          : call_.filled(0, DataType::float32, {batch_, hidden_}));
    }
    std::vector<TensorId> outputs;
    const bool backwards = order_ == 1 || way.index == 1;
    for (int64_t step = 0; step < steps_; ++step) {
      const int64_t time = backwards ? steps_ - 1 - step : step;
      const std::vector<Term> next = cell(call_.at(from_input, time_axis_, time), state);
      const std::optional<Term> active = has_step(time);
      outputs.push_back((active ? choose(*active, next[0], 0.0F) : next[0]).in(call_));
      for (size_t i = 0; i < state.size(); ++i)
        state[i] = (active ? choose(*active, next[i], term(state[i])) : next[i]).in(call_);
    }
    if (backwards) std::ranges::reverse(outputs);
    state.insert(state.begin(), call_.wants_output(0)
                                    ? call_.stacked(outputs, static_cast<int64_t>(time_axis_))
                                    : state[0]);
    return state;
  }

  Call& call_;
  LayerKind kind_;
  size_t order_;
  int64_t directions_;
  size_t time_axis_;
  TensorId data_;
  int64_t steps_;
  int64_t batch_;
  int64_t hidden_;
};

}  // namespace

void rnn(Call& call, const Translation& /*row*/) {
  RecurrentLayer(call, {1, 1, {"Tanh"}, plain_cell}).run();
}

void gru(Call& call, const Translation& /*row*/) {
  RecurrentLayer(call, {3, 1, {"Sigmoid", "Tanh"}, gru_cell}).run();
}

void lstm(Call& call, const Translation& /*row*/) {
  RecurrentLayer(call, {4, 2, {"Sigmoid", "Tanh", "Tanh"}, lstm_cell}).run();
}

}  // namespace tilesim::onnx
