// Layers that keep state in variable tensors. Each reads its state, and assigns it the new one.

#include "compiler/import/tflite/hybrid.h"
#include "compiler/ops/recurrent/lstm_layer.h"
#include "isa/types/type_set.h"

namespace tilesim::tflite {
namespace {

using enum DataType;

Term activated_by(tfl::Activation activation, const Term& sum) {
  return activation == tfl::Activation::TANH ? hyperbolic_tangent(sum)
                                             : limited(sum, activation_of(activation));
}

Term clipped(const Term& value, float limit) {
  return limit > 0 ? limited(value, {-limit, limit}) : value;
}

/// The input with an axis of steps, which a single step lacks.
struct Steps {
  Steps(Expansion& x, bool time_major)
      : is_single(x.op.input_shape(0).size() == 2),
        axis(is_single || time_major ? 0 : 1),
        input(x.reshaped(x.input(0), x.op.input_shape(0).widened(3, 1))),
        count(x.shape(input, 3, "input")[axis]),
        batch(x.shape(input)[1 - axis]) {}

  TensorId result(Expansion& x, const std::vector<TensorId>& all) const {
    return is_single ? all[0] : x.stacked(all, static_cast<int64_t>(axis));
  }

  bool is_single;
  size_t axis;
  TensorId input;
  int64_t count;
  int64_t batch;
};

/// An LSTM of floats that the operator of that name does not cover.
class ExpandedLstm {
 public:
  using enum LstmLayer::Gate;
  using enum LstmLayer::Input;

  template <class Options>
  ExpandedLstm(Expansion& x, std::type_identity<Options> /*kind*/, bool time_major)
      : x_(x),
        steps_(x, time_major),
        activation_(x.option(&Options::activation)),
        cell_clip_(x.option(&Options::cell_clip)),
        projection_clip_(x.option(&Options::projection_clip)),
        asymmetric_(x.option(&Options::asymmetric)) {}

  void run() {
    require_type("the input", x_.element(steps_.input), {float32});
    const Dims recurrent =
        x_.op.input_shape(LstmLayer::input_of(kRecurrentWeights, kOutputGate), 2);
    output_ = x_.reshaped(x_.read(x_.input(kOutputState)), {steps_.batch, recurrent[1]});
    cell_ = x_.reshaped(x_.read(x_.input(kCellState)), {steps_.batch, recurrent[0]});
    FloatRows sequence(x_, steps_.input, asymmetric_);
    for (const LstmLayer::Gate gate : {kInputGate, kForgetGate, kCellGate, kOutputGate}) {
      if (gate == kInputGate && !own(kInputWeights, gate)) continue;
      const TensorId weights = x_.input(LstmLayer::input_of(kInputWeights, gate));
      from_input_[gate] =
          sequence.times(weights, own(kNormWeights, gate) ? std::nullopt : own(kBiases, gate));
    }
    std::vector<TensorId> all;
    while (std::ssize(all) < steps_.count) all.push_back(step(std::ssize(all)));
    const TensorId result = steps_.result(x_, all);
    x_.assign(x_.input(kOutputState), output_);
    x_.assign(x_.input(kCellState), cell_);
    x_.set_result(result);
  }

 private:
  [[nodiscard]] std::optional<TensorId> own(LstmLayer::Input first, LstmLayer::Gate gate) const {
    return x_.optional_input(LstmLayer::input_of(first, gate));
  }

  Term sum_of(LstmLayer::Gate gate, int64_t time, FloatRows& previous) {
    Term sum = term(x_.at(from_input_.at(gate), steps_.axis, time));
    sum = sum + term(previous.times(x_.input(LstmLayer::input_of(kRecurrentWeights, gate))));
    if (const auto peephole = own(kPeepholes, gate); peephole && gate != kCellGate)
      sum = sum + term(x_.as_floats(*peephole)) * term(cell_);
    const std::optional<TensorId> gain = own(kNormWeights, gate);
    if (!gain) return sum;
    return term(x_.infer(OpKind::layer_normalization, {sum.in(x_), gain, own(kBiases, gate)},
                         {float32}, NormalizationAttributes{-1, 1e-8F}));
  }

  TensorId step(int64_t time) {
    FloatRows previous(x_, output_, asymmetric_);
    const Term forget = sigmoid(sum_of(kForgetGate, time, previous));
    const Term admit = from_input_.contains(kInputGate)
                           ? sigmoid(sum_of(kInputGate, time, previous))
                           : 1.0F - forget;
    const Term candidate = activated_by(activation_, sum_of(kCellGate, time, previous));
    cell_ = clipped(term(cell_) * forget + candidate * admit, cell_clip_).in(x_);
    const Term shown = sigmoid(sum_of(kOutputGate, time, previous));
    output_ = (shown * activated_by(activation_, term(cell_))).in(x_);
    if (!x_.op.has_input(kProjectionWeights)) return output_;
    const TensorId projected =
        FloatRows(x_, output_, asymmetric_)
            .times(x_.input(kProjectionWeights), x_.optional_input(kProjectionBias));
    return output_ = clipped(term(projected), projection_clip_).in(x_);
  }

  Expansion& x_;
  Steps steps_;
  tfl::Activation activation_;
  float cell_clip_;
  float projection_clip_;
  bool asymmetric_;
  std::map<LstmLayer::Gate, TensorId> from_input_;
  TensorId output_ = 0;
  TensorId cell_ = 0;
};

/// Empty if the operator of that name covers it.
std::string_view beyond_lstm_operator(const Expansion& x) {
  if (x.option(&tfl::Lstm::activation) != tfl::Activation::TANH) return "another activation";
  if (x.option(&tfl::Lstm::projection_clip) != 0) return "proj_clip";
  if (x.op.has_input(LstmLayer::input_of(LstmLayer::kNormWeights, LstmLayer::kOutputGate)))
    return "layer normalization";
  const DataType weights =
      x.op.input_type(LstmLayer::input_of(LstmLayer::kInputWeights, LstmLayer::kOutputGate))
          .element;
  return is_float(x.element(x.input(0))) && !is_float(weights) ? "quantized weights" : "";
}

void simple_rnn(Expansion& x, bool time_major, tfl::Activation activation, bool asymmetric) {
  constexpr size_t kState = 4;
  const Steps steps(x, time_major);
  const TensorId from_input = FloatRows(x, steps.input, asymmetric).times(x.input(1), x.input(3));
  TensorId state = x.reshaped(x.read(x.input(kState)), {steps.batch, x.shape(from_input)[2]});
  std::vector<TensorId> all;
  while (std::ssize(all) < steps.count) {
    const Term own = term(x.at(from_input, steps.axis, std::ssize(all)));
    const Term sum = own + term(FloatRows(x, state, asymmetric).times(x.input(2)));
    all.push_back(state = activated_by(activation, sum).in(x));
  }
  const TensorId result = steps.result(x, all);
  x.assign(x.input(kState), state);
  x.set_result(result);
}

/// A convolution of codes, whose factor TFLite works out in float32. So that is the weights' scale.
TensorId svdf_product(Expansion& x, OpKind kind, const NodeInputs& inputs, TensorType result) {
  const auto only_scale = [](const TensorType& type) {
    if (type.quantization.per_tensor()) return type.quantization.scale();
    throw InputError("an operand has {} scales; accepted: 1", type.quantization.scales.size());
  };
  const TensorType data = x.type(*inputs[0]);
  const float factor = only_scale(data) * only_scale(x.type(*inputs[1])) / only_scale(result);
  const Quantization wanted = result.quantization;
  result.quantization.scales = {1};
  const NodeInputs relabelled = {x.relabelled(*inputs[0], {{1}, data.quantization.zero_points}),
                                 x.relabelled(*inputs[1], {{factor}, {0}}), inputs[2]};
  return x.relabelled(x.infer(kind, relabelled, result, ConvAttributes{.int32_sums = true}),
                      wanted);
}

}  // namespace

void sequence_lstm(Expansion& x) {
  const bool time_major = x.option(&tfl::Lstm::time_major);
  static_cast<void>(x.op.input_shape(0, 3));
  if (const std::string_view feature = beyond_lstm_operator(x); !feature.empty()) {
    if (is_float(x.element(x.input(0))))
      return ExpandedLstm(x, std::type_identity<tfl::Lstm>(), time_major).run();
    throw InputError("it has integer data and {}; accepted for that: float data", feature);
  }
  NodeInputs inputs = x.source.inputs;
  for (const size_t state : {LstmLayer::kOutputState, LstmLayer::kCellState})
    inputs.at(state) = x.read(x.input(state));
  const std::vector<TensorId> results =
      x.infer(x.source.kind, inputs, {x.op.output_type(), x.type(x.input(LstmLayer::kCellState))},
              x.source.attributes);
  const Steps steps(x, time_major);
  x.assign(x.input(LstmLayer::kOutputState), x.at(results[0], steps.axis, steps.count - 1));
  x.assign(x.input(LstmLayer::kCellState), results[1]);
  x.set_result(results[0]);
}

void single_lstm(Expansion& x) {
  if (x.option(&tfl::LstmStep::kernel) != 0)
    throw InputError("its kernel_type is BASIC; accepted: FULL");
  ExpandedLstm(x, std::type_identity<tfl::LstmStep>(), /*time_major=*/true).run();
}

void sequence_rnn(Expansion& x) {
  simple_rnn(x, x.option(&tfl::Rnn::time_major), x.option(&tfl::Rnn::activation),
             x.option(&tfl::Rnn::asymmetric));
}

void single_rnn(Expansion& x) {
  simple_rnn(x, /*time_major=*/true, x.option(&tfl::RnnStep::activation),
             x.option(&tfl::RnnStep::asymmetric));
}

/// Each filter weighs the input, and keeps its latest results. A unit then weighs those of `rank`
/// filters over time, which is a depthwise convolution. Nothing else sees the state, so it lies
/// with the filters innermost. With codes, TFLite ignores the activation.
void svdf(Expansion& x) {
  constexpr size_t kState = 4;
  const int64_t batch = x.op.input_shape(0, 2)[0];
  const int64_t filters = x.op.input_shape(1, 2)[0];
  const int64_t depth = x.op.input_shape(1)[1];
  const int64_t memory = x.op.input_shape(2, 2)[1];
  const int64_t rank = x.option(&tfl::Svdf::rank);
  if (rank < 1 || filters % rank != 0 || memory < 1) {
    throw InputError("it has rank {} and a memory of {}; accepted: a divisor of {}, and from 1",
                     rank, memory, filters);
  }
  const int64_t units = filters / rank;
  const bool has_codes = !is_float(x.element(x.input(0)));
  const TensorType kept = x.type(x.input(kState));

  const TensorId latest =
      has_codes ? svdf_product(x, OpKind::conv_2d,
                               {x.reshaped(x.input(0), {1, 1, batch, depth}),
                                x.reshaped(x.input(1), {filters, 1, 1, depth}), std::nullopt},
                               kept)
                : FloatRows(x, x.input(0), x.option(&tfl::Svdf::asymmetric)).times(x.input(1));
  const TensorId before = x.reshaped(x.read(x.input(kState)), {batch, memory, filters});
  const TensorId state =
      x.joined({x.sliced(before, 1, 1, memory - 1), x.reshaped(latest, {batch, 1, filters})}, 1);
  x.assign(x.input(kState), state);

  const TensorId image =
      x.transposed(x.reshaped(x.relabelled(state, kept.quantization), {batch, memory, units, rank}),
                   Ints{0, 1, 3, 2});
  const TensorId over_time = has_codes ? x.input(2) : x.as_floats(x.input(2));
  const NodeInputs inputs = {
      image, x.transposed(x.reshaped(over_time, {1, units, rank, memory}), Ints{0, 3, 2, 1}),
      x.optional_input(3)};
  const TensorId sums =
      has_codes ? svdf_product(x, OpKind::depthwise_conv_2d, inputs, x.op.output_type())
                : activated_by(x.option(&tfl::Svdf::activation),
                               term(x.infer(OpKind::depthwise_conv_2d, inputs, {float32})))
                      .in(x);
  x.set_result(x.reshaped(sums, {batch, units}));
}

}  // namespace tilesim::tflite
